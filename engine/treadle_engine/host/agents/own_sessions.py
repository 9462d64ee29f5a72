"""The ids of the sessions that Treadle had its agents make, which outlive their threads."""

import logging
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)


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
