"""Finish a fast-forward that was cut off.

It began only once every file that it changes was clean. So such a file that is now the old one,
the new one or gone is git's doing, and can be written again. Any other may be the user's.
"""

import asyncio
import itertools
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from treadle_engine.contracts.host_landing import Move
from treadle_engine.host.landing.repository import Repository, scratch_folder
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import listed
from treadle_engine.host.workspaces.objects import SUBMODULE_MODE

_ABSENT = b"000000"
_NOT_FILES = (_ABSENT, SUBMODULE_MODE)
_COPY_SUFFIX = b".before-landing"


class Entry(NamedTuple):
    old_mode: bytes
    new_mode: bytes
    old_object: bytes
    new_object: bytes

    @property
    def in_old(self) -> bool:
        return self.old_mode != _ABSENT


class Survey(NamedTuple):
    entries: dict[bytes, Entry]
    foreign: set[bytes]
    has_begun: bool


async def read_entries(checkout: Repository, move: Move) -> dict[bytes, Entry]:
    records = (await checkout.git.run("diff-tree", "-r", "-z", move.old, move.new, "--")).records()
    pairs = zip(records[::2], records[1::2], strict=True)
    return {path: Entry(*facts[1:].split()[:4]) for facts, path in pairs}


async def survey(checkout: Repository, move: Move) -> Survey:
    entries, top = await read_entries(checkout, move), bytes(checkout.root) + b"/"
    present = await asyncio.to_thread(lambda: {path for path in entries if _has_file(top, path)})
    old = {path: (entry.old_mode, entry.old_object) for path, entry in entries.items()}
    new = {path: (entry.new_mode, entry.new_object) for path, entry in entries.items()}
    as_old, as_new = await _matching(checkout, old), await _matching(checkout, new)
    status = await checkout.status()
    # Git deletes a file, makes it anew and then fills it.
    gone = any(b"D" in status.get(path, b"") for path in entries)
    foreign = present - as_old - as_new
    empty = await asyncio.to_thread(lambda: {p for p in foreign if not os.lstat(top + p).st_size})
    return Survey(
        entries, foreign - empty, has_begun=bool(gone or empty or present & as_new - as_old)
    )


async def finish_files(checkout: Repository, found: Survey) -> list[str]:
    """Returns the names of the copies that were kept."""
    copies = await asyncio.to_thread(_clear, bytes(checkout.root) + b"/", found)
    # Deletions go first, where a folder takes the place of a file.
    entries = sorted(found.entries.items(), key=lambda item: item[1].new_mode)
    lines = [b"%b %b\t%b" % (entry.new_mode, entry.new_object, path) for path, entry in entries]
    await checkout.change_index("update-index", "-z", "--index-info", feed=listed(lines))
    files = [path for path, entry in entries if entry.new_mode not in _NOT_FILES]
    await checkout.change_index("checkout-index", "--index", "-z", "--stdin", feed=listed(files))
    return sorted(map(names.to_text, copies))


def is_file(path: bytes) -> bool:
    """A link counts, wherever it points."""
    try:
        return not stat.S_ISDIR(os.lstat(path).st_mode)
    except OSError:
        return False


def _has_file(top: bytes, path: bytes) -> bool:
    """Not one that is reached through a link."""
    return is_file(top + path) and not any(is_file(top + each) for each in names.parents(path))


async def _matching(checkout: Repository, wanted: dict[bytes, tuple[bytes, bytes]]) -> set[bytes]:
    """Git compares, since it knows the user's line endings and filters."""
    files = {path: facts for path, facts in wanted.items() if facts[0] not in _NOT_FILES}
    async with scratch_folder() as scratch:
        git = checkout.git.with_env(GIT_INDEX_FILE=str(scratch / "index"))
        update = ("-c", "core.splitIndex=false", "update-index")
        lines = [b"%b %b\t%b" % (*facts, path) for path, facts in files.items()]
        await git.run(*update, "-z", "--index-info", feed=listed(lines))
        await git.run(*update, "-q", "--refresh")
        return files.keys() - set((await git.run("diff-files", "-z", "--name-only")).records())


def _clear(top: bytes, found: Survey) -> list[bytes]:
    copies = []
    for path in found.entries:
        if not _has_file(top, path):
            continue
        if path in found.foreign:
            spare = (path + _COPY_SUFFIX * count for count in itertools.count(1))
            copies.append(next(each for each in spare if not os.path.lexists(top + each)))
            _path(top + path).rename(_path(top + copies[-1]))
            continue
        _path(top + path).unlink()
        with suppress(OSError):
            for folder in names.parents(path):
                _path(top + folder).rmdir()
    return copies


def _path(name: bytes) -> Path:
    return Path(os.fsdecode(name))
