"""Environments: the project's own folder, and the worktrees that Treadle manages."""

from datetime import datetime

from treadle_engine.contracts.base import Model, Mutation, Name, PageRequest, Ref, Request
from treadle_engine.contracts.preflight import WorkspaceState
from treadle_engine.contracts.threads import ChangedThreads, WorkspaceChoice


class Environment(Model):
    id: str
    project: str
    host: str
    path: str
    managed: bool
    state: WorkspaceState
    branch: str | None
    base: str | None
    threads: list[str]
    """Archived ones too."""
    size: int | None
    """Bytes on the disk, of a managed one, when they were asked for."""
    remove_at: datetime | None
    """When a retired worktree's folder goes."""
    removed: bool = False
    """It is retired, and only its save is left."""


class ShowSource(Request):
    project: Ref
    host: Name | None = None
    """By default that of the project's first source."""


class ChangeSource(Mutation):
    project: Ref
    host: Name | None = None
    """By default that of the project's first source. Distrust then takes every source."""


class ListEnvironments(PageRequest):
    project: Ref | None = None
    managed: bool = False
    """Leave out the projects' own folders."""
    sizes: bool = False
    """Measure the worktrees, which takes a while."""


class RemoveEnvironment(Mutation):
    environment: Ref
    discard: bool = False
    """Also when it holds work that no save can."""


class SetWorkspace(Mutation, WorkspaceChoice):
    """A worktree for a thread whose own has vanished makes that one again, after any run too.

    With no `host`, the thread stays on its own.
    """

    thread: Ref
    skip_setup: bool = False


class Branches(Model):
    is_repository: bool
    current: str | None
    items: list[str]
    """Those that a worktree can start from, the likeliest first. None without a commit."""


class Losses(Model):
    """What archiving or deleting would cost, to be shown before it is done."""

    threads: list[str]
    worktree: str | None
    """The folder that would be retired or removed. The user's own folder never is."""
    uncommitted: list[str] = []
    unlanded_commits: int = 0
    ignored: list[str] = []
    """Ignored files and folders, which no save holds."""
    unsaveable: list[str] = []
    """Work that keeps the folder of an archived thread from being removed."""
    sentences: list[str]
    """All of this in words."""


class Deleted(ChangedThreads):
    remarks: list[str] = []
    """What is still owed to a host that is out of reach, and what stays on a revoked one."""


class ShowLosses(Request):
    thread: Ref
    delete: bool = False
