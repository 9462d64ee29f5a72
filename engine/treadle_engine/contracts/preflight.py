"""Preflight: what would happen on Send."""

from typing import Any, Literal

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import Agent, Choice, Enforcement
from treadle_engine.contracts.base import LOCAL_HOST, Authority, Model, Ref, Request

FixKind = Literal[
    "call",
    "recheck",
    "install",
    "sign_in",
    "choose_model",
    "choose_authority",
    "choose_folder",
    "choose_route",
    "enter_key",
    "choose_workspace",
    "trust",
    "show_job",
    "fresh_session",
    "remove_attachment",
    "allow_secret",
    "open_host",
]


HostState = Literal["online", "connecting", "offline", "blocked", "revoked"]
"""`offline` is tried again by itself. `blocked` needs the user, as for a changed host key."""

WorkspaceState = Literal["provisioning", "ready", "retired", "missing"]


class Fix(Model):
    """A way out. `call` runs `operation` with `request`; the other kinds need the user's input."""

    kind: FixKind
    label: str
    command: str | None = None
    """The same fix as a command for a terminal."""
    operation: str | None = None
    request: dict[str, Any] = {}
    subject: str | None = None
    """The agent of `install` and `sign_in`, the route of `enter_key`, the project of `trust`, the
    host of `open_host`, the job or the attachment."""
    host: str = LOCAL_HOST
    """Where `install`, `sign_in` and `choose_folder` are to be done."""


class Finding(Model):
    """A blocker or a warning."""

    code: str
    message: str
    fix: Fix | None = None
    other_fixes: list[Fix] = []


class Instruction(Model):
    """One source of instructions. The list is in reading order."""

    name: str
    path: str | None
    """None for Treadle's own project instructions."""
    read: bool
    """False for a file that this agent ignores."""
    size: int
    digest: str
    text: str
    change: Literal["new", "changed", "removed"] | None = None
    """Since the thread's last run."""


class Workspace(Model):
    host: str
    host_state: HostState = "online"
    path: str
    state: WorkspaceState
    managed: bool = False
    branch: str | None = None
    base: str | None = None


class RouteChoice(Model):
    name: str
    works: bool
    """With this thread's agent."""
    note: str


class Preflight(Model):
    ready: bool
    blockers: list[Finding]
    warnings: list[Finding]
    project: str
    thread: str
    agent: Agent
    model: str | None
    """The model that would be used, where it is known."""
    models: list[Choice] = []
    """Those that work with this agent and route."""
    takes_any_model: bool = False
    route: str | None = None
    """None when the agent uses its own sign-in."""
    routes: list[RouteChoice] = []
    workspace: Workspace
    instructions: list[Instruction]
    instructions_assumed: bool = False
    """Treadle does not know which files this agent reads, and assumes `AGENTS.md`."""
    authority: Authority
    enforcement: Enforcement | None
    enforcement_note: str
    """How the authority is held, in words."""


class RunPreflight(Request):
    thread: Ref
    recheck: bool = True
    """Ask a signed-out agent again, which starts it. Pass false for a quick refresh."""
    text: str = ""
    attachments: list[Ref] = Field(default=[], max_length=limits.ATTACHMENTS)
    """The message that would be sent, which can be blocked too."""
