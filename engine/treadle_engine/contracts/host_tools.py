"""The way that an agent's tool calls take: up from its host, and the result down again.

They are not events. They are never stored or spooled, and nobody waits for an absent engine.
"""

from typing import Any, Protocol

from treadle_engine.contracts.base import Model


class ToolCall(Model):
    id: str
    carrier: str
    """The host tells it from the connection, never from what the agent says."""
    tool: str
    arguments: dict[str, Any]


class ToolResult(Model):
    call: str
    text: str
    """The reply or the refusal, as JSON."""
    failed: bool = False


class HostTools(Protocol):
    async def calls(self) -> list[ToolCall]:
        """Wait for calls. Returns an empty list once the host has closed."""

    async def answer(self, result: ToolResult) -> None:
        """Does nothing when the agent no longer waits."""
