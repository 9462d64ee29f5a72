"""Messages as JSON lines, with a heartbeat. Both ends of a link use it.

| From the engine | Meaning |
|---|---|
| `call` | Run the command with this id, unless it is known already |
| `taken` | Its reply has arrived, and need not be kept |
| `cancel` | Its caller gave up |
| `leave` | End the daemon and its processes |

| From the daemon | Meaning |
|---|---|
| `reply` | The `value` or the `error` of a call |
| `cancelled` | Nothing is left of a call that was cancelled |
| `end` | Why the link ends |
"""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Model
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_links import Pipe

Message = dict[str, Any]

LINE_BYTES = 128 * 1024
# Escaping can double a part.
_PART_CHARS = 48 * 1024
_BEATS_IN_SILENCE = 4


class Hello(Model):
    """The engine's answer to the greeting. The daemon answers it with `welcome` or `end`."""

    incarnation: int
    sender: str
    """Begins the id of each call."""
    connection: int
    """Counts the sender's connections, so that one which was held up replaces no newer one."""
    awaited: list[str]
    abandoned: list[str]
    """Calls that may have arrived, and that were refused for the loss of the link."""
    cancelled: list[str]


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()


class Wire:
    """Messages of one lane keep their order. Lanes take turns, so a big message stalls no other."""

    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self._lanes: dict[str, deque[bytes]] = {}
        self._due = asyncio.Event()
        self._parts: dict[str, list[str]] = {}

    def send(self, message: Message, lane: str = "") -> None:
        line = encode(message)
        lines = [line] if len(line) <= _PART_CHARS else _split(line.decode(), lane)
        self._lanes.setdefault(lane, deque()).extend(lines)
        self._due.set()

    async def run(self, take: Callable[[Message], None]) -> TreadleError:
        """Carry messages both ways until the link ends, and return why it did."""
        writing = asyncio.create_task(self._write())
        try:
            while True:
                async with asyncio.timeout(limits.LINK_SILENCE_SECONDS):
                    line = await self._pipe.receive()
                if message := self._joined(line):
                    take(message)
        except TreadleError as error:
            return error
        except TimeoutError:
            sentence = f"The link was silent for {limits.LINK_SILENCE_SECONDS} seconds."
            return TreadleError(Code.HOST_OFFLINE, sentence)
        except (ValueError, KeyError, TypeError):
            sentence = "The link broke off within a message, or another program wrote to it."
            return TreadleError(Code.HOST_OFFLINE, sentence)
        finally:
            writing.cancel()

    def _joined(self, line: bytes) -> Message | None:
        message: Message = json.loads(line)
        if message["kind"] == "part":
            self._parts.setdefault(message["lane"], []).append(message["text"])
            if message["more"]:
                return None
            message = json.loads("".join(self._parts.pop(message["lane"])))
        return None if message["kind"] == "beat" else message

    async def _write(self) -> None:
        # The reader learns the cause too, once it has read all that came before.
        with suppress(TreadleError):
            while True:
                await self._pipe.send(await self._next_line())

    async def _next_line(self) -> bytes:
        try:
            async with asyncio.timeout(limits.LINK_SILENCE_SECONDS / _BEATS_IN_SILENCE):
                await self._due.wait()
        except TimeoutError:
            return encode({"kind": "beat"})
        lane = next(iter(self._lanes))
        lines = self._lanes.pop(lane)
        line = lines.popleft()
        if lines:
            self._lanes[lane] = lines
        elif not self._lanes:
            self._due.clear()
        return line


def _split(text: str, lane: str) -> list[bytes]:
    return [
        encode(
            {
                "kind": "part",
                "lane": lane,
                "text": text[start : start + _PART_CHARS],
                "more": start + _PART_CHARS < len(text),
            }
        )
        for start in range(0, len(text), _PART_CHARS)
    ]
