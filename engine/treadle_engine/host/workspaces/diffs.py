"""The difference between two snapshots. It is read from their trees, and needs no workspace."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.host import ChangedFile, Patch
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import Git
from treadle_engine.host.workspaces.snapshot_store import SKIPPED_MODE

_Status = Literal["added", "modified", "deleted", "renamed"]
_STATUSES: dict[bytes, _Status] = {b"A": "added", b"D": "deleted", b"R": "renamed"}
_HEADER_BYTES = 1024


@dataclass(frozen=True)
class _Entry:
    status: _Status
    old_path: bytes
    path: bytes
    skipped: bool
    added: int = 0
    removed: int = 0
    binary: bool = False


async def list_changes(git: Git, workspace: Path, before: str, after: str) -> list[ChangedFile]:
    compare = ["diff-tree", "-r", "-z", "--raw", "--numstat", "--ignore-submodules=none"]
    records = (await git.run(*compare, "--no-renames", before, after)).records()
    entries = await asyncio.to_thread(_parse, records)
    seen = await asyncio.to_thread(_without_skipped, entries)
    if {"added", "deleted"} <= {entry.status for entry in seen}:
        records = (await git.run(*compare, "--find-renames", "-l1000", before, after)).records()
        seen = await asyncio.to_thread(lambda: _with_renames(seen, _parse(records)))
    return await asyncio.to_thread(lambda: [_describe(entry, workspace) for entry in seen])


def _parse(records: list[bytes]) -> list[_Entry]:
    """Git gives the modes, status and paths of every file, and then their counts in that order."""
    fields = iter(records)
    entries: list[_Entry] = []
    counted: list[_Entry] = []
    for field in fields:
        if field.startswith(b":"):
            entries.append(_parse_entry(field, fields))
            continue
        added, removed, path = field.split(b"\t", 2)
        if not path:
            # A rename repeats its two paths.
            next(fields)
            next(fields)
        entry = entries[len(counted)]
        if added == b"-":
            counted.append(replace(entry, binary=True))
        else:
            counted.append(replace(entry, added=int(added), removed=int(removed)))
    return counted


def _parse_entry(facts: bytes, fields: Iterator[bytes]) -> _Entry:
    old_mode, mode, _, _, letter = facts[1:].split()
    status = _STATUSES.get(letter[:1], "modified")
    old_path = next(fields)
    path = next(fields) if status == "renamed" else old_path
    return _Entry(status, old_path, path, skipped=SKIPPED_MODE in (old_mode, mode))


def _without_skipped(entries: list[_Entry]) -> list[_Entry]:
    """Nothing is known of a path that either snapshot skipped, nor of what lies below it."""
    skipped = {entry.path for entry in entries if entry.skipped}
    if not skipped:
        return entries
    return [
        entry for entry in entries if skipped.isdisjoint([entry.path, *names.parents(entry.path)])
    ]


def _with_renames(seen: list[_Entry], paired: list[_Entry]) -> list[_Entry]:
    """Take over those of git's renames of which both ends were seen."""
    by_path = {entry.path: entry for entry in seen}
    for entry in paired:
        if entry.status == "renamed" and entry.old_path in by_path and entry.path in by_path:
            del by_path[entry.old_path]
            by_path[entry.path] = entry
    return list(by_path.values())


def _describe(entry: _Entry, workspace: Path) -> ChangedFile:
    change = Change(
        path=names.to_text(entry.path),
        old_path=names.to_text(entry.old_path) if entry.status == "renamed" else None,
        status=entry.status,
        added=entry.added,
        removed=entry.removed,
        binary=entry.binary,
    )
    return ChangedFile(change=change, modified_at=_modified_at(workspace, entry.path))


def _modified_at(workspace: Path, path: bytes) -> float | None:
    for nearest in (path, *names.parents(path), b""):
        with suppress(OSError):
            status = os.lstat(bytes(workspace) + b"/" + nearest)
            # Moving, unpacking and chmod leave the time of the content as it was.
            return max(status.st_mtime, status.st_ctime)
    return None


async def read_patch(git: Git, before: str, after: str, change: Change) -> Patch:
    old = await _blob(
        git, None if change.status == "added" else before, change.old_path or change.path
    )
    new = await _blob(git, None if change.status == "deleted" else after, change.path)
    output = await git.run("diff", old, new, "--", cap=_HEADER_BYTES + limits.DIFF_BYTES)
    _, start, hunks = output.data.partition(b"\n@@ ")
    text = (start[1:] + hunks).decode(errors="replace").encode()
    truncated = len(text) > limits.DIFF_BYTES
    if truncated:
        text = text[: text.rfind(b"\n", 0, limits.DIFF_BYTES) + 1]
    return Patch(text=text.decode(), truncated=truncated)


async def _blob(git: Git, tree: str | None, path: str) -> str:
    """The id of a file's content. With no tree, that of an empty file."""
    if tree is None:
        return (await git.run("hash-object", "-w", "--stdin")).line().decode()
    name = names.to_bytes(path)
    if names.is_inside(name):
        match (await git.run("ls-tree", "-z", tree, "--", name)).data.split(maxsplit=3):
            case [_, b"blob", blob, *_]:
                return blob.decode()
    raise TreadleError(Code.NOT_FOUND, f"The snapshot holds no file {path}.")
