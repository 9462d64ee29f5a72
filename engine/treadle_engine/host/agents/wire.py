"""JSON messages, one a line, to and from an agent. Both protocols are framed this way."""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable, Callable
from typing import Any

from treadle_engine.contracts import limits
from treadle_engine.host.agents.redaction import Redactor
from treadle_engine.host.processes.child import ChildProcess, LineTooLongError

log = logging.getLogger(__name__)

Json = dict[str, Any]

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)
"""What reading a message of an unexpected shape raises. Pydantic's errors are ValueErrors."""

_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class RpcError(Exception):
    """An error reply from the agent."""

    def __init__(self, code: object, message: object, data: object = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = str(message)
        self.data = data


class Wire:
    """Also a transport for the `acp` library."""

    def __init__(
        self,
        process: ChildProcess,
        wait_for_room: Callable[[], Awaitable[None]],
        redactor: Redactor,
    ) -> None:
        self._process = process
        self._wait_for_room = wait_for_room
        self._redactor = redactor
        self.closed = asyncio.Event()
        self.overflowed = False

    def write(self, message: Json) -> None:
        self._process.write(json.dumps(message).encode() + b"\n")

    async def send(self, message: Json) -> None:
        self.write(message)

    async def receive(self) -> Json | None:
        """The next message, or None when no more can come."""
        while True:
            # The message before may have started or woken a task. One turn of the loop lets that
            # task act first, which keeps events in wire order, and a flood from starving others.
            await asyncio.sleep(0)
            await self._wait_for_room()
            try:
                line = await self._process.read_line(limits.AGENT_LINE_BYTES)
            except LineTooLongError:
                self.overflowed = True
                line = None
            if line is None:
                self.closed.set()
                return None
            if (message := _decode(line, self._redactor)) is not None:
                return message
            if line.lstrip().startswith(b"{"):
                # It may be a replay of a history that is not Treadle's to keep.
                log.warning(
                    "Skipped a line of %d bytes from an agent that is no message", len(line)
                )
            elif line.strip():
                text = self._redactor.text(line.decode(errors="replace"))
                log.warning("Skipped a line from an agent that is no message: %r", text[:200])

    async def close(self) -> None:
        """The carrier owns the pipes, and closes them with the process."""


def _decode(line: bytes, redactor: Redactor) -> Json | None:
    try:
        message = json.loads(line.decode(), parse_constant=lambda _nan_or_infinity: None)
        if _ESCAPED_SURROGATE.search(line):
            # JSON can spell half a character, which UTF-8 cannot store.
            message = json.loads(_SURROGATE.sub("\ufffd", json.dumps(message, ensure_ascii=False)))
        # Before anything cuts, quotes or logs it.
        message = redactor.json(message)
    except (ValueError, RecursionError):
        return None
    return message if _is_message(message) else None


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("id"), int | str | None):
        return False
    if "method" in value:
        return isinstance(value["method"], str)
    return "id" in value and ("result" in value or isinstance(value.get("error"), dict))
