"""Threads, their drafts and what they are doing now."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.actions import Action
from treadle_engine.contracts.agents import SessionOption, SlashCommand
from treadle_engine.contracts.attachments import Attachment
from treadle_engine.contracts.base import (
    LOCAL_HOST,
    Authority,
    Model,
    Mutation,
    Name,
    PageRequest,
    Ref,
    Request,
)
from treadle_engine.contracts.evidence import Usage
from treadle_engine.contracts.preflight import WorkspaceState
from treadle_engine.contracts.relay_models import Intent
from treadle_engine.contracts.runs import Run

ThreadStatus = Literal["idle", "queued", "working", "needs_you", "failed"]

UNTITLED = "New thread"
STARTED_ELSEWHERE = "started elsewhere"
"""How a stand-in's title ends, until the user gives it another."""


class Thread(Model):
    id: str
    project: str
    title: str
    status: ThreadStatus
    revision: int
    """Moves when a user message is admitted or a setting changes, and not with streamed output."""
    archived: bool
    archived_at: datetime | None
    pinned: bool
    unread: bool
    """A run has ended since the user last looked."""
    parent: str | None
    agent: str
    model: str | None
    route: str | None
    authority: Authority
    options: dict[str, str]
    host: str = LOCAL_HOST
    workspace: str
    workspace_state: WorkspaceState
    environment: str
    worktree: bool
    collides: bool
    """Its worktree is in true conflict with another, or with its base."""
    race: str | None
    owner: str | None
    """The thread that takes it along when it is archived or deleted."""
    source: str | None
    """The thread that it was forked or continued from."""
    side_chat: bool
    manager: bool = False
    """It may propose children, and coordinates them."""
    foreign: str | None = None
    """The locator of the foreign thread that it stands in for. It holds only Treadle's runs."""
    carried_by: str | None
    """The client that carries its runs, in place of an agent that Treadle starts."""
    runs: int
    """How many runs have started. The agent can be changed until the first has."""
    added: int
    removed: int
    """Lines, of all its changes that remain."""
    usage: Usage | None
    created_at: datetime
    updated_at: datetime


class Activity(Model):
    """All that the composer and its surroundings show, read at one moment."""

    thread: Thread
    live: Run | None
    queue: list[Run]
    last: Run | None
    """The run that ended last."""
    actions: list[Action]
    can_steer: bool
    intents: list[Intent]
    """What can be relayed to it now."""
    commands: list[SlashCommand]
    options: list[SessionOption]


class Draft(Model):
    text: str
    attachments: list[Attachment]
    """Those added with `draft`, in order."""
    send_key: str
    """Send the draft under this key. Admission then clears it in the same transaction."""


class Recap(Model):
    """Where a thread stands, told from its records with no model."""

    text: str
    runs: dict[str, int]
    deliveries: dict[str, int]
    open_actions: int
    last_outcome: str | None
    changed_files: list[str]


class WorkspaceChoice(Model):
    """By default the project's own folder."""

    host: Name | None = None
    """By default that of the thread it shares with, else of the project's first source."""
    worktree: bool = False
    base: Name | None = None
    """The branch that the worktree starts from and lands on. By default the one checked out."""
    on_send: bool = False
    """Make the worktree only when the first message is sent."""
    share: Ref | None = None
    """Work where that thread does."""


class NewThread(Mutation, WorkspaceChoice):
    project: Ref
    agent: Name | None = None
    """By default the agent used last, else one that was found, else `shell`."""
    title: Name | None = None
    """By default the start of its first message."""
    authority: Authority = "ask"
    model: Name | None = None
    route: Name | None = None
    parent: Ref | None = None
    owner: Ref | None = None
    """A thread of any project that takes this one along when it is archived or deleted."""
    manager: bool = False


class UpdateThread(Mutation):
    thread: Ref
    title: Name | None = None
    pinned: bool | None = None
    agent: Name | None = None
    authority: Authority | None = None
    model: str | None = Field(default=None, max_length=limits.NAME_CHARS)
    """An empty text selects the agent's default."""
    route: str | None = Field(default=None, max_length=limits.NAME_CHARS)
    """An empty text selects the agent's own sign-in. A new route resets the model."""
    options: dict[Name, Name] | None = None
    """Merged into the thread's options."""
    expected_revision: int | None = None


class ChangeThread(Mutation):
    thread: Ref


class UnarchiveThread(Mutation):
    thread: Ref
    undo: bool = False
    """Bring back every thread that was archived with it."""


class ChangedThreads(Model):
    threads: list[str]


class StopThread(Mutation):
    thread: Ref
    run: Ref | None = None
    """The run that the caller saw at work. If it has ended, no queued one is cancelled for it."""


class StartFreshSession(Mutation):
    thread: Ref
    recap: str
    """Sent beside the next prompt. It may be empty."""


class SaveDraft(Mutation):
    thread: Ref
    text: str
    send_key: Name


class ShowThread(Request):
    thread: Ref


class ListThreads(PageRequest):
    project: Ref | None = None
    archived: bool = False
