"""The ids of the sessions that Treadle had its agents make, which outlive their threads."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from treadle_engine.host.agents.redaction import Redactor
from treadle_engine.host.agents.wire import MALFORMED, Json, Wire
from treadle_engine.host.processes.child import ChildProcess

log = logging.getLogger(__name__)

_MAKING = ("session/new", "session/fork", "thread/start", "thread/fork")


class OwnSessions:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "sessions"

    def add(self, session: str) -> None:
        try:
            with self._path.open("a", encoding="utf-8") as file:
                # The break comes first, so that a line which a crash cut short spoils no other.
                file.write(f"\n{session}")
        except OSError as error:
            log.warning("A session could not be noted as Treadle's own: %s", error)

    def read(self) -> set[str]:
        with suppress(FileNotFoundError):
            return set(self._path.read_text("utf-8", errors="replace").splitlines())
        return set()


class NotingWire(Wire):
    """Tells of a session as soon as it is made, since its opening may yet fail."""

    def __init__(
        self,
        process: ChildProcess,
        wait_for_room: Callable[[], Awaitable[None]],
        redactor: Redactor,
        on_made: Callable[[str], None],
    ) -> None:
        super().__init__(process, wait_for_room, redactor)
        self._on_made = on_made
        self._making: set[object] = set()

    def write(self, message: Json) -> None:
        if message.get("method") in _MAKING:
            self._making.add(message["id"])
        super().write(message)

    async def receive(self) -> Json | None:
        message = await super().receive()
        if message and "method" not in message and message["id"] in self._making:
            self._making.remove(message["id"])
            with suppress(*MALFORMED):
                result = message["result"]
                self._on_made(str(result.get("sessionId") or result["thread"]["id"]))
        return message
