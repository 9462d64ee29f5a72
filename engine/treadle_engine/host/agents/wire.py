"""JSON messages, one a line, to and from an agent. Both protocols are framed this way."""

import asyncio
import json
import logging
import re
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from types import NoneType
from typing import Any

from pydantic_core import from_json

from treadle_engine.contracts import limits
from treadle_engine.host.agents.pace import Pace
from treadle_engine.host.agents.redaction import Redactor
from treadle_engine.host.processes.child import ChildProcess, LineTooLongError

log = logging.getLogger(__name__)

Json = dict[str, Any]
OnNotification = Callable[[str, Any], None]

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)
"""What reading a message of an unexpected shape raises. Pydantic's errors are ValueErrors."""

_MAKES_A_SESSION = ("session/new", "session/fork", "thread/start", "thread/fork")
_SURROGATE = re.compile("[\ud800-\udfff]")


class RpcError(Exception):
    """An error reply from the agent."""

    def __init__(self, code: object, message: object, data: object = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = str(message)
        self.data = data


class Wire:
    def __init__(
        self,
        process: ChildProcess,
        pace: Pace,
        wait_for_room: Callable[[], Awaitable[None]],
        redactor: Redactor,
        on_made: Callable[[str], None],
    ) -> None:
        """`on_made` hears of a session as soon as it is made, since its opening may yet fail."""
        self._process = process
        self._pace = pace
        self._wait_for_room = wait_for_room
        self._redactor = redactor
        self._on_made = on_made
        self._unanswered: set[object] = set()
        self._making: set[object] = set()
        self._lines: deque[bytes] = deque()
        self._gave_call = False
        self.closed = asyncio.Event()
        self.overflowed = False

    def write(self, message: Json) -> None:
        if "method" not in message:
            self._unanswered.discard(message["id"])
        elif message["method"] in _MAKES_A_SESSION:
            self._making.add(message["id"])
        self._process.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Json | None:
        """The next message, or None when no more can come."""
        if self._gave_call:
            # A request or a reply starts or wakes a task. One turn of the loop lets that task act
            # first, which keeps events in wire order.
            await asyncio.sleep(0)
            self._gave_call = False
        while True:
            if not self._lines:
                await self._read_lines()
            if not self._lines:
                self.closed.set()
                return None
            line = self._lines.popleft()
            if (message := _decode(line, self._redactor)) is None:
                self._skip(line)
            elif "id" not in message:
                return message
            elif "method" not in message:
                self._gave_call = True
                return self._take_reply(message)
            # A request that is repeated while it waits is still one request, with one answer.
            elif message["id"] not in self._unanswered:
                self._unanswered.add(message["id"])
                self._gave_call = True
                return message

    def _take_reply(self, reply: Json) -> Json:
        """However it is spoilt, it comes out with a result or an error, since its caller waits."""
        if reply["id"] in self._making:
            self._making.remove(reply["id"])
            with suppress(*MALFORMED):
                result = reply["result"]
                self._on_made(str(result.get("sessionId") or result["thread"]["id"]))
        if reply.get("error") is None:
            return {"id": reply["id"], "result": reply.get("result")}
        return {"id": reply["id"], "error": error_object(reply["error"])}

    async def _read_lines(self) -> None:
        await self._pace.rest()
        await self._wait_for_room()
        try:
            self._lines.extend(await self._process.read_lines(limits.AGENT_LINE_BYTES))
        except LineTooLongError:
            self.overflowed = True

    def _skip(self, line: bytes) -> None:
        if line.lstrip().startswith(b"{"):
            # It may be a replay of a history that is not Treadle's to keep.
            log.warning("Skipped a line of %d bytes from an agent that is no message", len(line))
        elif line.strip():
            text = self._redactor.text(line.decode(errors="replace"))
            log.warning("Skipped a line from an agent that is no message: %r", text[:200])


def error_object(error: object) -> Json:
    """Some agents give an error as bare text."""
    return error if isinstance(error, dict) else {"message": str(error)}


def _decode(line: bytes, redactor: Redactor) -> Json | None:
    try:
        message = _parse(line)
        if redactor.may_be_in(line):
            # Before anything cuts, quotes or logs it.
            message = redactor.json(message)
    except (ValueError, RecursionError):
        return None
    return message if _is_message(message) else None


def _parse(line: bytes) -> Any:
    try:
        return from_json(line, allow_inf_nan=False, cache_strings="keys")
    except ValueError:
        # JSON can spell half a character, which UTF-8 cannot store, and Python agents write NaN.
        lenient = json.loads(line.decode(), parse_constant=lambda _nan_or_infinity: None)
        return from_json(_SURROGATE.sub("\ufffd", json.dumps(lenient, ensure_ascii=False)))


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or type(value.get("id", 0)) not in (int, str, NoneType):
        return False
    if "method" in value:
        return isinstance(value["method"], str)
    return "id" in value and ("result" in value or "error" in value or "params" not in value)
