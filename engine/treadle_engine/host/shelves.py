"""Copies of attachments, outside any workspace, in one folder for each thread's agent to read."""

import asyncio
import shutil
import tarfile
from pathlib import Path

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import Shelve


class Shelves:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    async def prepare(self, shelf: str) -> Path:
        """It must exist when its agent starts, since agents drop a folder that does not."""
        folder = self._folder / _component(shelf)
        try:
            await asyncio.to_thread(folder.mkdir, mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            message = f"The folder for attachments could not be made: {error}"
            raise TreadleError(Code.AGENT_FAILED, message) from error
        return folder

    async def shelve(self, request: Shelve) -> str:
        place = await self.prepare(request.shelf) / _component(request.attachment)
        target = place / _component(request.name)
        try:
            await asyncio.to_thread(_copy, request, target)
        except (OSError, tarfile.TarError) as error:
            await asyncio.to_thread(shutil.rmtree, place, ignore_errors=True)
            message = f"“{request.name}” could not be copied for the agent: {error}"
            raise TreadleError(Code.ATTACHMENT_UNAVAILABLE, message) from error
        return str(target)

    async def clear(self, shelf: str) -> None:
        await asyncio.to_thread(shutil.rmtree, self._folder / _component(shelf), ignore_errors=True)


def _component(name: str) -> str:
    if name in ("", "..") or Path(name).name != name:
        raise TreadleError(Code.INVALID, f"“{name}” is not a plain file name.")
    return name


def _copy(request: Shelve, target: Path) -> None:
    # An agent may have changed an earlier copy, or have put a link in its place.
    place = target.parent
    if place.is_symlink() or place.is_file():
        place.unlink()
    elif place.exists():
        shutil.rmtree(place)
    place.mkdir()
    if request.is_folder:
        _unpack(request.content, target)
    else:
        shutil.copyfile(request.content, target)


def _unpack(content: str, target: Path) -> None:
    target.mkdir()
    # By hand, because the first releases of Python 3.11 have no filter for `extractall`.
    with tarfile.open(content) as archive:
        for member in archive:
            path = target / member.name
            if not path.resolve().is_relative_to(target):
                raise tarfile.TarError(f"{member.name} lies outside the folder")
            if member.isdir():
                path.mkdir(parents=True, exist_ok=True)
            elif member.isfile() and (source := archive.extractfile(member)):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                path.chmod(0o600 | member.mode & 0o100)
