"""Engine to host: commands go down, and numbered event batches come up.

A *carrier* is one agent process with its session. The engine names it, and it carries the attempts
of one thread, one after another. Every value here is a model or plain data, so the same contract
can cross a link. A command that cannot be done raises `TreadleError`.
"""

from typing import Protocol

from pydantic import Field

from treadle_engine.contracts.agents import (
    AgentLaunch,
    AgentProbe,
    AgentProfile,
    AgentProgram,
    Installation,
)
from treadle_engine.contracts.attachments import PromptAttachment
from treadle_engine.contracts.base import Authority, Model
from treadle_engine.contracts.events import AgentEvent
from treadle_engine.contracts.evidence import Change, Skipped
from treadle_engine.contracts.host_checks import HostChecks
from treadle_engine.contracts.host_foreign import HostForeign
from treadle_engine.contracts.host_landing import HostLanding
from treadle_engine.contracts.host_review import HostReview
from treadle_engine.contracts.host_terminals import HostTerminals
from treadle_engine.contracts.host_tools import HostTools, ToolOffer
from treadle_engine.contracts.host_worktrees import HostWorktrees
from treadle_engine.contracts.hosts import Folders
from treadle_engine.contracts.preflight import Instruction
from treadle_engine.contracts.routes import ModelApi


class RouteAccess(Model):
    api: ModelApi
    url: str
    """The base, without a closing `/v1`."""
    secret: str | None = Field(default=None, repr=False)
    """It must reach no command line, file, log, event or refusal."""


class OpenSession(Model):
    carrier: str
    shelf: str
    """Names the place of the attachments that this agent must be able to read."""
    launch: AgentLaunch
    workspace: str
    folder: str | None = None
    """For a foreign session, where in the workspace it began. It goes on there, never as a copy."""
    authority: Authority
    model: str | None = None
    route: RouteAccess | None = None
    options: dict[str, str] = {}
    env: dict[str, str] = Field(default={}, repr=False)
    """For this process alone, such as its token. The values are kept out of its events."""
    tools: ToolOffer | None = None
    resume: str | None = None
    """The agent's session id, to go on with."""


class Session(Model):
    id: str
    """After a change of route it may be that of a copy of the resumed session."""
    model: str | None = None


class Shelve(Model):
    shelf: str
    attachment: str
    name: str
    """One safe path component."""
    content: str
    """A file on the engine's machine. For a folder it is a tar file of plain files and folders."""
    is_folder: bool = False


class Prompt(Model):
    message: str
    """The id that `MessageArrived` gives back."""
    text: str
    beside: list[str] = []
    """Instructions or a recap, sent as blocks of their own before the text."""
    attachments: list[PromptAttachment] = []


class Answer(Model):
    request: str
    allow: bool
    """For a question, false skips it."""
    answers: dict[str, str] = {}


class EventBatch(Model):
    carrier: str
    number: int
    """From 1 for each carrier, with no gap."""
    events: list[AgentEvent]


class WorkspaceFacts(Model):
    exists: bool
    branch: str | None = None
    dirty: bool = False
    instructions: list[Instruction] = []


class Snapshot(Model):
    tree: str | None
    """None when no snapshot could be taken. `skipped` then says why, under the path `.`."""
    skipped: list[Skipped] = []


class ChangedFile(Model):
    change: Change
    modified_at: float | None
    """Of the file, or of the nearest folder that remains when it was deleted."""


class Patch(Model):
    text: str
    """Unified diff hunks, without file headers."""
    truncated: bool


class Host(Protocol):
    @property
    def terminals(self) -> HostTerminals: ...

    @property
    def worktrees(self) -> HostWorktrees: ...

    @property
    def checks(self) -> HostChecks: ...

    @property
    def review(self) -> HostReview: ...

    @property
    def landing(self) -> HostLanding: ...

    @property
    def foreign(self) -> HostForeign: ...

    @property
    def tools(self) -> HostTools: ...

    async def start(self) -> None:
        """End the recorded leftovers of an earlier engine. Does not wait for the login shell."""

    async def close(self) -> None:
        """End every process that this host started. `receive` then gives their last events."""

    # Agents.

    async def catalogue(self) -> list[AgentProfile]:
        """The known agents in order of preference, with `shell` last."""

    async def find_program(self, launch: AgentLaunch) -> AgentProgram | None:
        """Look on the login shell's PATH, then among those installed here. Starts nothing."""

    async def install(self, profile: str) -> None:
        """Put a catalogue agent's pinned package into the host's own folder, whole or not at all.

        Refuses with `install_failed` and the cause. Cancelling the call ends the installer.
        """

    async def installation(self, profile: str) -> Installation: ...

    async def read_variable(self, name: str) -> str | None:
        """Of the login shell's environment."""

    async def reload_environment(self) -> None:
        """Read the login shell's environment again, as after an install or a sign-in."""

    async def probe(self, launch: AgentLaunch) -> AgentProbe:
        """Start the agent, ask it about itself, and end it.

        Refuses with `agent_missing`, or `agent_failed` with the end of its stderr.
        """

    async def find_message(self, launch: AgentLaunch, session: str, message: str) -> bool:
        """Whether the agent's history holds a message. False proves nothing."""

    # Carriers.

    async def open_session(self, request: OpenSession) -> Session:
        """Start the agent, open or resume its session, and state authority, model and options.

        Replayed history gives no event. On a refusal or cancellation no process is left and no
        batch is sent. Refuses with `agent_missing`, `workspace_missing`, `sign_in_required`,
        `model_unsupported`, `route_unsupported`, `authority_unsupported`, `context_lost`,
        `open_elsewhere` or `agent_failed`.
        """

    async def fork_session(self, request: OpenSession) -> str:
        """Have the agent copy the session `resume` as it is now, and return the copy's id.

        It takes a process of its own, which is gone afterwards, so a carrier of that session goes
        on undisturbed. The copy belongs to `workspace`. Refuses as `open_session` does.
        """

    async def prompt(self, carrier: str, prompt: Prompt) -> None:
        """Begin a turn, without waiting for the agent. All that follows arrives as events.

        Refuses with `not_found` only when the carrier is gone and no byte has left.
        """

    async def steer(self, carrier: str, prompt: Prompt) -> None:
        """Add a message to the live turn. Never begins one.

        A refusal means that the agent did not take it.
        """

    async def answer(self, carrier: str, answer: Answer) -> None:
        """Reply to an approval or a question. Does nothing when it is no longer open."""

    async def stop_turn(self, carrier: str) -> None:
        """End the turn and the commands it started, or kill the carrier if it will not stop.

        Returns at once. `TurnEnded` or `AgentExited` follows within the stop limit.
        """

    async def close_session(self, carrier: str) -> None:
        """End the carrier's whole process tree, and wait for that. It may be gone already."""

    async def receive(self) -> list[EventBatch]:
        """Wait for events, and return all batches that are ready, in order for each carrier.

        Text is coalesced for no longer than the limit. Returns an empty list once the host has
        closed and nothing is left.
        """

    async def keep_awake(self, wanted: bool) -> None:
        """Ask the system not to idle-sleep, or stop asking."""

    # Attachments.

    async def shelve(self, request: Shelve) -> str:
        """Put a fresh copy where the shelf's agents can read it, and return its path."""

    async def clear_shelf(self, shelf: str) -> None: ...

    # Workspaces.

    async def resolve_folder(self, path: str) -> str:
        """The folder's canonical path. Refuses with `not_found` or `invalid`."""

    async def list_folders(self, path: str, *, hidden: bool) -> Folders:
        """Those in a folder, by name. The path may start with `~`."""

    async def folders_exist(self, paths: list[str]) -> list[bool]: ...

    async def inspect_workspace(
        self, path: str, profile: AgentProfile, *, ask_git: bool
    ) -> WorkspaceFacts:
        """The branch and whether it is dirty are read only with `ask_git`."""

    async def find_files(self, workspace: str, query: str, limit: int) -> list[str]:
        """Files and folders that are not ignored, by a loose match of their paths, best first."""

    async def snapshot(self, workspace: str) -> Snapshot:
        """Record the workspace's bytes. A failure is told in the reply and never raised."""

    async def changes(self, workspace: str, before: str, after: str) -> list[ChangedFile]: ...

    async def patch(self, workspace: str, before: str, after: str, change: Change) -> Patch: ...
