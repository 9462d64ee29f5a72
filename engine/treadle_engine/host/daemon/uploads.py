"""Files that come from the engine's machine in chunks, on their way to a shelf."""

import asyncio
import hashlib
import shutil
from base64 import b64decode
from pathlib import Path

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import Shelve
from treadle_engine.host.local import LocalHost


class Uploads:
    def __init__(self, folder: Path, host: LocalHost) -> None:
        self._folder = folder
        self._host = host

    async def upload(self, name: str, offset: int, base64: str) -> None:
        try:
            await asyncio.to_thread(self._write, self._path(name), offset, b64decode(base64))
        except OSError as error:
            message = f"An attachment could not be copied to the host: {error.strerror}."
            raise TreadleError(Code.ATTACHMENT_UNAVAILABLE, message) from error

    async def shelve_upload(self, request: Shelve, sha256: str) -> str:
        path = self._path(request.content)
        if await asyncio.to_thread(_digest, path) != sha256:
            message = f"“{request.name}” did not reach the host whole. Send it again."
            raise TreadleError(Code.ATTACHMENT_UNAVAILABLE, message)
        return await self._host.shelve(request.model_copy(update={"content": str(path)}))

    async def drop_upload(self, name: str) -> None:
        await asyncio.to_thread(self._path(name).unlink, missing_ok=True)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, name: str) -> Path:
        if not name.isalnum():
            raise TreadleError(Code.INVALID, f"“{name}” is not the name of an upload.")
        return self._folder / name

    def _write(self, path: Path, offset: int, chunk: bytes) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600)
        with path.open("r+b") as file:
            file.seek(offset)
            file.write(chunk)


def _digest(path: Path) -> str | None:
    if not path.exists():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
