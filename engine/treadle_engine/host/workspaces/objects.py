"""Reading the entries and contents that snapshots hold."""

import asyncio
from collections.abc import Collection, Iterable
from typing import NamedTuple

from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import Git, GitError

FILE_MODE = b"100644"
EXECUTABLE_MODE = b"100755"
LINK_MODE = b"120000"
SUBMODULE_MODE = b"160000"


class Entry(NamedTuple):
    mode: bytes
    blob: bytes


class Difference(NamedTuple):
    """None stands for a path that is absent."""

    path: bytes
    old: Entry | None
    new: Entry | None


def entry_of(mode: bytes, blob: bytes) -> Entry | None:
    return Entry(mode, blob) if int(mode) else None


def parse_differences(records: list[bytes]) -> list[Difference]:
    """Of `--raw -z --no-renames`."""
    found = []
    for facts, path in zip(records[::2], records[1::2], strict=True):
        old_mode, mode, old_blob, blob, _ = facts[1:].split()
        found.append(Difference(path, entry_of(old_mode, old_blob), entry_of(mode, blob)))
    return found


async def differences(git: Git, before: str, after: str) -> list[Difference]:
    compare = ["diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"]
    output = await git.run(*compare, before, after)
    return await asyncio.to_thread(parse_differences, output.records())


async def find_file(git: Git, tree: str, path: bytes) -> Entry | None:
    if names.is_inside(path):
        match (await git.run("ls-tree", "-z", tree, "--", path)).data.split(maxsplit=3):
            case [mode, b"blob", blob, *_]:
                return Entry(mode, blob)
    return None


async def read_sizes(git: Git, blobs: Collection[bytes]) -> dict[bytes, int]:
    if not blobs:
        return {}
    output = await git.run("cat-file", "--batch-check=%(objectsize)", feed=_lines(blobs))
    return dict(zip(blobs, map(_size, output.data.splitlines()), strict=True))


async def read_blobs(git: Git, blobs: Collection[bytes]) -> dict[bytes, bytes]:
    if not blobs:
        return {}
    data = (await git.run("cat-file", "--batch=%(objectsize)", feed=_lines(blobs))).data
    contents, offset = {}, 0
    for blob in blobs:
        start = data.index(b"\n", offset) + 1
        end = start + _size(data[offset:start])
        contents[blob], offset = data[start:end], end + 1
    return contents


async def write_blob(git: Git, content: bytes) -> bytes:
    return (await git.run("hash-object", "-w", "--stdin", feed=content)).line()


def _lines(blobs: Iterable[bytes]) -> bytes:
    return b"".join(blob + b"\n" for blob in blobs)


def _size(line: bytes) -> int:
    if not line.strip().isdigit():
        raise GitError(line.decode().strip())
    return int(line)
