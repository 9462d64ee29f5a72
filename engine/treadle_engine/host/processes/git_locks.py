"""The locks that Treadle's git commands take in the user's repository.

A git that is killed leaves its locks, and nothing in one says whose it is. So each command's locks
go on record first. One is removed only if it appeared during a command that was cut off, and
nobody shows any sign of holding it.
"""

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil
from pydantic import ValidationError

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Model
from treadle_engine.host.processes.registry import ProcessRegistry
from treadle_engine.host.processes.tree import MARKER_VARIABLE
from treadle_engine.host.workspaces.git import Git, GitError, GitKilledError, Output

log = logging.getLogger(__name__)

# An editor with a git library of its own holds a lock for less than this.
_BRIEF_SECONDS = 1
# The times of files and those of processes come from different clocks.
_SLACK_SECONDS = 2


class _Record(Model):
    """Paths are hexadecimal, since they need not be text."""

    began: float
    folder: str
    repository: str
    locks: list[str]
    """Those that were not there when the command began."""


class GitLocks:
    def __init__(self, folder: Path, registry: ProcessRegistry) -> None:
        self._folder = folder
        self._registry = registry
        self._under_way: dict[str, list[Path]] = {}

    async def run(
        self, git: Git, locked: Iterable[str | bytes], *arguments: str | bytes, feed: bytes = b""
    ) -> Output:
        async with self.taking(git, locked) as marked:
            return await marked.run(*arguments, feed=feed)

    @asynccontextmanager
    async def taking(self, git: Git, locked: Iterable[str | bytes]) -> AsyncIterator[Git]:
        """Around one command, which may lock these files of the git directory, such as "index".

        The next start ends the git that is given here, should it outlive this engine.
        """
        await self.clear_leftovers()
        repository, locks = await _paths_of(git, locked)
        tree, was_cut_off = self._registry.new_tree(), False
        record = self._folder / f"{tree.marker}.json"
        self._under_way[record.name] = locks
        try:
            await asyncio.to_thread(_write, record, git.folder, repository, locks)
            try:
                yield git.with_env(**{MARKER_VARIABLE: tree.marker})
            except BaseException as error:
                was_cut_off = isinstance(error, GitKilledError) or not isinstance(error, GitError)
                raise
        finally:
            del self._under_way[record.name]
            with suppress(OSError):
                self._registry.forget(tree)
                if not was_cut_off:
                    record.unlink(missing_ok=True)
            if was_cut_off:
                await self.clear_leftovers()

    async def clear_leftovers(self) -> None:
        """Those of an earlier engine too, once its processes have been ended."""
        records = [each for each in self._folder.glob("*.json") if each.name not in self._under_way]
        in_use = {lock for locks in self._under_way.values() for lock in locks}
        for record in records:
            try:
                await asyncio.to_thread(_clear, record, in_use)
            except OSError as error:
                log.warning("A lock that git left could not be removed: %s", error)


async def _paths_of(git: Git, locked: Iterable[str | bytes]) -> tuple[Path, list[Path]]:
    """The repository's common directory, and the lock files."""
    names = [os.fsdecode(name) for name in locked]
    listing = await git.run("rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir")
    # A line break in the repository's path is in both answers.
    lines = os.fsdecode(listing.line()).split("\n")
    middle = len(lines) // 2
    common, own = Path("\n".join(lines[:middle])), Path("\n".join(lines[middle:]))
    locks = [(common if _is_shared(name) else own) / f"{name}.lock" for name in names]
    # Git writes this one under the lock, and refuses to go on if it is there.
    return common, locks + ([common / "packed-refs.new"] if "packed-refs" in names else [])


def _is_shared(name: str) -> bool:
    return name.startswith("refs/") or name in ("packed-refs", "config")


def _write(path: Path, folder: Path, repository: Path, locks: list[Path]) -> None:
    free = [bytes(lock).hex() for lock in locks if not os.path.lexists(lock)]
    record = _Record(
        began=time.time(),
        folder=bytes(folder).hex(),
        repository=bytes(repository).hex(),
        locks=free,
    )
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.open("w") as file:
        file.write(record.model_dump_json())
        file.flush()
        # A lock can outlast a power cut.
        os.fsync(file.fileno())


def _clear(path: Path, in_use: set[Path]) -> None:
    """The record stays while one of its locks is in doubt."""
    try:
        record = _Record.model_validate_json(path.read_bytes())
    except (ValidationError, FileNotFoundError):
        # Cut short, so its command never began.
        path.unlink(missing_ok=True)
        return
    is_settled = True
    for lock in map(_decoded, record.locks):
        with suppress(FileNotFoundError, NotADirectoryError):
            seen = lock.stat()
            if not -_SLACK_SECONDS <= seen.st_mtime - record.began <= limits.GIT_SECONDS:
                continue
            time.sleep(min(max(0, seen.st_mtime + _BRIEF_SECONDS - time.time()), _BRIEF_SECONDS))
            if lock in in_use or _may_be_held(lock, seen.st_mtime, record):
                is_settled = False
            elif lock.stat().st_ctime_ns == seen.st_ctime_ns:
                lock.unlink()
    if is_settled:
        path.unlink(missing_ok=True)


def _may_be_held(lock: Path, made: float, record: _Record) -> bool:
    """Git closes a lock that it still holds, as while a commit's message is being edited."""
    folders = [_decoded(record.folder), *_checkouts_of(_decoded(record.repository))]
    for process in psutil.process_iter(["name", "cwd", "create_time", "open_files"]):
        info = process.info
        if any(file.path == str(lock) for file in info["open_files"] or ()):
            return True
        is_other_git = info["name"] == "git" and not _is_ours(process)
        works_there = info["cwd"] and any(map(Path(info["cwd"]).is_relative_to, folders))
        if is_other_git and works_there and info["create_time"] <= made + _SLACK_SECONDS:
            return True
    return False


def _is_ours(process: psutil.Process) -> bool:
    """Those only read, or have their locks on record."""
    try:
        return process.ppid() == os.getpid() and os.getsid(process.pid) == process.pid
    except (psutil.Error, OSError):
        return False


def _checkouts_of(repository: Path) -> list[Path]:
    links = repository.glob("worktrees/*/gitdir")
    others = [link.parent / os.fsdecode(link.read_bytes().rstrip(b"\n")) for link in links]
    return [each.parent.resolve() for each in (repository, *others)]


def _decoded(path: str) -> Path:
    return Path(os.fsdecode(bytes.fromhex(path)))
