"""The engine itself: its status, settings, capabilities and feed."""

from typing import Literal

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import (
    AbsolutePath,
    Model,
    Mutation,
    Request,
    SystemText,
    Timeout,
)

CONTRACT_VERSION = 1

Topic = Literal[
    "project",
    "thread",
    "narrative",
    "attachments",
    "jobs",
    "review",
    "environments",
    "clients",
    "mail",
    "inbox",
    "relay",
    "pairs",
    "actions",
    "agents",
    "routes",
    "hosts",
    "nodes",
    "rules",
    "notices",
    "terminals",
    "settings",
]
ThemeMode = Literal["system", "light", "dark"]
SendKey = Literal["enter", "ctrl_enter"]


class EngineStatus(Model):
    running: bool = True
    pid: int
    url: str | None
    version: str
    home: str
    incarnation: int
    started_runs: int
    queued_runs: int


class Settings(Model):
    working_runs: int = limits.DEFAULT_WORKING_RUNS
    """How many runs may work at once on a host. A run that waits for the user does not count."""
    theme: ThemeMode = "system"
    text_percent: int = 100
    send_key: SendKey = "enter"
    notify_finished: bool = True
    notify_failed: bool = True
    notify_needs_you: bool = True
    close_to_tray: bool = True
    editor: str = ""
    """The command that opens a folder. By default one that is found."""


class UpdateSettings(Mutation):
    working_runs: int | None = Field(default=None, ge=1, le=1000)
    theme: ThemeMode | None = None
    text_percent: int | None = Field(default=None, ge=80, le=200)
    send_key: SendKey | None = None
    notify_finished: bool | None = None
    notify_failed: bool | None = None
    notify_needs_you: bool | None = None
    close_to_tray: bool | None = None
    editor: SystemText | None = Field(default=None, max_length=1000)


class Capabilities(Model):
    version: str
    contract_version: int
    schema_version: int
    migrations: list[str]
    operations: dict[str, str]
    """Each operation, with what it needs of its caller. The report itself grants nothing."""
    limits: dict[str, float]


class MakeBackup(Mutation):
    path: AbsolutePath


class FeedEntry(Model):
    """Says what to read again."""

    cursor: int
    topic: Topic
    id: str
    """A project, thread, node or address, which may be gone since. Empty for a whole list."""


class ReadFeed(Request):
    cursor: int | None = Field(default=None, ge=0, lt=2**63)
    """Read what was committed after this. Without one, the reply is just the present cursor."""
    timeout: Timeout = 0
    """Seconds to wait for an entry when there is none."""


class FeedPage(Model):
    """Entries in commit order. Only the latest entry for each subject is kept."""

    items: list[FeedEntry]
    cursor: int
