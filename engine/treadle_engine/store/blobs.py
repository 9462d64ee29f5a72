"""Big bodies and attachments, kept as files that are named by their digest."""

import hashlib
from pathlib import Path

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.files import sync, writing

RELEASED = ""


class Blobs:
    def __init__(self, home: Path) -> None:
        self._folder = home / "blobs"

    def path(self, digest: str) -> Path:
        return self._folder / digest

    def write(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with writing(self.path(digest)) as partial:
            partial.write_bytes(content)
        return digest

    def read(self, digest: str) -> bytes:
        path = self.path(digest)
        content = path.read_bytes() if path.exists() else None
        if content is None or hashlib.sha256(content).hexdigest() != digest:
            message = f"{path} is missing or damaged. `treadle restore FILE` restores a backup."
            raise TreadleError(Code.STORE_DAMAGED, message)
        return content

    def is_sound(self, digest: str) -> bool:
        try:
            with self.path(digest).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == digest
        except OSError:
            return False

    def incoming(self, name: str) -> Path:
        """An empty file to fill and sync on a worker thread, and then to `adopt`."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        path = self._folder / f".{name}.incoming"
        path.touch(mode=0o600)
        return path

    def adopt(self, incoming: Path, digest: str) -> None:
        incoming.replace(self.path(digest))
        sync(self._folder)

    def drop_incoming(self) -> None:
        for abandoned in self._folder.glob(".*.incoming"):
            abandoned.unlink()
