"""Big bodies, kept as files that are named by their digest."""

import hashlib
from pathlib import Path

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.files import writing


class Blobs:
    def __init__(self, home: Path) -> None:
        self._folder = home / "blobs"

    def write(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with writing(self._folder / digest) as partial:
            partial.write_bytes(content)
        return digest

    def read(self, digest: str) -> bytes:
        path = self._folder / digest
        content = path.read_bytes() if path.exists() else None
        if content is None or hashlib.sha256(content).hexdigest() != digest:
            message = f"{path} is missing or damaged. `treadle restore FILE` restores a backup."
            raise TreadleError(Code.STORE_DAMAGED, message)
        return content
