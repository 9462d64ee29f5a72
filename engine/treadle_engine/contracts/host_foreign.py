"""Threads that were begun outside Treadle, as their agent's own protocol shows them.

Nothing that is read here is written anywhere. Each call may start the agent, and refuses with
`agent_missing`, `workspace_missing`, `sign_in_required`, `unsupported`, `agent_failed` or
`timeout`.
"""

from datetime import datetime
from typing import Literal, Protocol

from treadle_engine.contracts.agents import AgentLaunch
from treadle_engine.contracts.base import Model


class ForeignSource(Model):
    launch: AgentLaunch
    folders: list[str]
    """A project's own folder, and then its worktrees. Only a session within one is seen."""


class ForeignSession(Model):
    id: str
    folder: str
    """Canonical."""
    title: str
    created_at: datetime | None = None
    updated_at: datetime | None = None
    model: str | None = None


class ForeignMessage(Model):
    id: str
    role: Literal["user", "agent"]
    text: str
    """Its blocks, with an empty line between them. A long one stops at `RELAY_READ_CHARS`."""
    at: datetime | None = None
    sent_as: str | None = None
    """The id that its client gave it, where the agent keeps that."""
    place: str
    """Reading with this as `before` gives what came earlier."""


class ForeignPage(Model):
    messages: list[ForeignMessage]
    """Newest first, with no reasoning, tool call or context that the agent added."""
    has_older: bool


class HostForeign(Protocol):
    async def sessions(self, source: ForeignSource) -> list[ForeignSession]:
        """Newest first, without those that this host had the agent make."""

    async def find(self, source: ForeignSource, session: str) -> ForeignSession | None:
        """None for one that `sessions` would leave out, or that is gone."""

    async def read(
        self, source: ForeignSource, session: ForeignSession, before: str | None, limit: int
    ) -> ForeignPage:
        """It takes no lock of Codex's. Refuses a `before` that is no place with `invalid`."""

    async def is_open_elsewhere(self, source: ForeignSource, session: ForeignSession) -> bool:
        """For Codex, which tells only by refusing its lock. The lock is free again on return."""
