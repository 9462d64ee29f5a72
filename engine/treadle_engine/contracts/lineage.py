"""Threads that start from another thread."""

from typing import Literal

from treadle_engine.contracts.base import Authority, Mutation, Name, Ref
from treadle_engine.contracts.threads import Thread

Memory = Literal["session", "recap", "nothing"]


class ForkThread(Mutation):
    thread: Ref
    side_chat: bool = False
    """A read-only fork for a quick question. It is archived and deleted with its source."""
    worktree: bool = False
    """Work in a new worktree. By default it works where its source does."""
    title: Name | None = None
    owner: Ref | None = None


class ContinueThread(Mutation):
    thread: Ref
    agent: Name
    recap: str | None = None
    """All that the new agent is told. By default the text of `thread.recap`. It may be empty."""
    title: Name | None = None
    authority: Authority | None = None
    """By default that of the source."""
    model: Name | None = None
    route: Name | None = None
    owner: Ref | None = None


class BranchedThread(Thread):
    memory: Memory
    """What its agent has of the source: its own copy of the session, a recap, or nothing."""
    explanation: str
    """Where it came from and what its agent knows. Its narrative begins with this."""
