"""The way that an agent's tool calls take: up from its host, and the result down again.

They are not events. They are never stored or spooled, and nobody waits for an absent engine.
"""

from typing import Any, Protocol

from treadle_engine.contracts.base import Model


class ToolOffer(Model):
    """Gives a session the four tools."""

    guide: str
    """A few lines that tell the agent of them."""
    token_variable: str
    """Names the variable of the session's `env` by whose value its tool server is known."""


class ToolCall(Model):
    id: str
    carrier: str
    """The host tells it from the connection, never from what the agent says."""
    after_batch: int
    """The carrier's events up to this batch came first, so they are committed first."""
    tool: str
    arguments: Any


class CallWithdrawn(Model):
    """The agent no longer waits: it gave up, its turn is over, or its process has ended."""

    call: str


class ToolResult(Model):
    call: str
    text: str
    """The reply or the refusal, as JSON."""
    failed: bool = False


class HostTools(Protocol):
    async def calls(self) -> list[ToolCall | CallWithdrawn]:
        """Wait for calls. Returns an empty list once the host has closed."""

    async def answer(self, result: ToolResult) -> None:
        """Does nothing when the agent no longer waits."""
