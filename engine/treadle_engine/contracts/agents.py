"""Agents: their catalogue data, how one is launched, and what a probe finds out."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from treadle_engine.contracts.base import (
    LOCAL_HOST,
    Authority,
    Handle,
    Model,
    Mutation,
    Name,
    PageRequest,
    Request,
    SystemText,
)
from treadle_engine.contracts.routes import ModelApi

AgentProtocol = Literal["acp", "codex"]
Enforcement = Literal["sandbox", "asking", "none"]
Ability = Literal["steer", "resume", "list", "fork", "images", "history"]

SHELL_AGENT = "shell"


class Package(Model):
    """The pinned package that provides an agent."""

    registry: Literal["npm", "pypi"]
    name: str
    version: str
    megabytes: int | None = None
    """About what it takes on disk."""
    oldest_python: tuple[int, int] = (3, 9)
    """For a PyPI package. An npm package states its own needs."""


class AuthoritySupport(Model):
    """How one authority is put to an agent."""

    enforcement: Enforcement
    mode: str | None = None
    """The ACP mode to select."""
    env: dict[str, str] = {}
    sandbox: str | None = None
    approval_policy: str | None = None


class LaunchTemplate(Model):
    """What is added to an agent's launch, with `$name` standing for a value."""

    env: dict[str, str] = {}
    json_env: dict[str, Any] = {}
    """Variables that hold JSON settings. These are laid over what the variable has already."""
    arguments: list[str] = []


class RouteSupport(LaunchTemplate):
    """How a route of one API is put to an agent, without touching the agent's own files.

    It may use `$url` and `$model`, and in `env` alone `$key`.
    """

    needs_model: bool = False
    """The agent has no default model on a route, so one must be named."""
    model_prefix: str = ""
    """What the agent puts before the name of a route's model."""
    model_at_launch: bool = False
    """The template names the model, and the session is not asked to change it."""
    reload_new_session: bool = False
    """Only a loaded session is sure to be on the route, so a new one is loaded at once."""


class ToolSupport(LaunchTemplate):
    """How an ACP agent takes the MCP server of the four tools, and calls them unasked."""

    proof: dict[str, Any] = {}
    """What its program puts in the `_meta` of a request for leave to call our `$tool`."""
    reads_instructions: bool = False
    """It shows a server's instructions to its model. Otherwise they go beside a first message."""
    inherits_env: bool = False
    """A server gets the agent's variables, and those named for it would reach a command line."""
    if_absent: str = ""
    """It starts a server before a session opens. This says why it may not have."""


class AgentProfile(Model):
    """What differs between agents. The catalogue holds one for each agent that it knows."""

    name: str
    title: str
    protocol: AgentProtocol
    command: list[str]
    package: Package | None = None
    is_known: bool = True
    """False for the cautious default that stands in for an agent outside the catalogue."""
    reports_as: list[str] = []
    """Names that the agent gives itself, by which a command the user added is recognised."""
    authorities: dict[Authority, AuthoritySupport]
    """An authority that is left out is unsupported."""
    routes: dict[ModelApi, RouteSupport] = {}
    """In order of preference."""
    attachments: LaunchTemplate = LaunchTemplate()
    """Lets the agent read the folder `$shelf` unasked."""
    tools: ToolSupport = ToolSupport()
    takes_folders: bool = False
    """It takes ACP's `additionalDirectories`, though it does not advertise that."""
    instruction_files: list[list[str]] = []
    """Groups of file names, in reading order. Of each group, the first that exists is read."""
    global_instruction_files: list[str] = []
    """Paths under the home folder that are read first."""
    sign_in_command: list[str] = []
    """What to run in a terminal. The first word stands for the agent's program."""
    runs_commands: bool = False
    """The agent has no model: it runs each message as a command, and is sent nothing else."""
    signed_out_model: str | None = None
    """The model that the agent names when it has no credentials."""
    probe_env: dict[str, str] = {}
    """Variables for a probe, which runs in an empty folder of Treadle's own."""
    command_in_title: bool = False
    """The agent gives a command only as the title of its tool call."""
    ignored_methods: list[str] = []
    """Beginnings of the methods that it sends for housekeeping, which are not worth showing."""


class AgentLaunch(Model):
    protocol: AgentProtocol
    command: list[str]
    env: dict[str, str] = {}
    profile: str | None = None
    """The catalogue profile, when it is known."""


class AgentProgram(Model):
    """An agent's program as found on a host, without starting it."""

    path: str
    stamp: str
    """Changes when the program is replaced."""


class Choice(Model):
    id: str
    name: str
    description: str = ""


class SessionOption(Model):
    """A setting that the agent offers, other than its model. No choice raises the authority."""

    id: str
    name: str
    value: str | None = None
    choices: list[Choice]


class SlashCommand(Model):
    name: str
    description: str = ""


class AgentProbe(Model):
    """What an agent said of itself when it was started."""

    profile: AgentProfile
    """Its catalogue profile, or the protocol's cautious default for an unknown agent."""
    version: str
    methods: list[str]
    abilities: list[Ability]
    signed_in: bool
    models: list[Choice] = []
    """Empty when the agent names none, or takes models that it does not list."""
    default_model: str | None = None
    takes_any_model: bool = False
    options: list[SessionOption] = []


class Agent(Model):
    name: str
    host: str = LOCAL_HOST
    title: str
    protocol: AgentProtocol
    command: list[str]
    env_names: list[str]
    """Names of the variables set for it. Their values are never shown."""
    origin: Literal["built_in", "catalogue", "added"]
    state: Literal["ready", "signed_out", "disabled", "missing"]
    enabled: bool
    path: str | None
    version: str | None
    capability_revision: str | None
    abilities: list[Ability]
    authorities: dict[Authority, Enforcement]
    models: list[Choice]
    default_model: str | None
    takes_any_model: bool
    options: list[SessionOption]
    runs_commands: bool
    route_apis: list[ModelApi]
    """It can use a route that speaks one of these."""
    package: Package | None
    can_sign_in: bool
    """`agent.sign_in` knows how."""


class Installation(Model):
    """How far the install of an agent's package has come."""

    running: bool
    step: str = ""
    """What is being done, in a few words."""
    bytes_written: int = 0
    expected_bytes: int | None = None
    log: str = ""
    """The end of the installer's output."""


class AddAgent(Mutation):
    name: Handle
    host: Name = LOCAL_HOST
    protocol: AgentProtocol
    command: list[SystemText] = Field(min_length=1)
    env: dict[Annotated[str, StringConstraints(pattern=r"^[^=\x00]+$")], SystemText] = {}


class ListAgents(PageRequest):
    host: Name = LOCAL_HOST


class ChangeAgent(Mutation):
    agent: Name
    host: Name = LOCAL_HOST


class ShowAgent(Request):
    agent: Name
    host: Name = LOCAL_HOST
