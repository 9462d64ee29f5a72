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
from treadle_engine.contracts.evidence import Change, FileDiff
from treadle_engine.contracts.host import ChangedFile, Patch
from treadle_engine.host.workspaces import names, objects
from treadle_engine.host.workspaces.git import Git
from treadle_engine.host.workspaces.objects import EXECUTABLE_MODE, Entry
from treadle_engine.host.workspaces.snapshot_store import SKIPPED_MODE

_Status = Literal["added", "modified", "deleted", "renamed"]

CONTEXT_LINES = 3
_HEADER_BYTES = 1024
# Git then takes a larger file for binary, and spends no time on its lines.
_COMPARED = ("-c", "core.bigFileThreshold=8m")
_LINE_ENDING_BYTES = 32 * 1024 * 1024
# Nobody reads a patch that is this long and has lines this wide on average.
_MINIFIED_BYTES = 64 * 1024
_MINIFIED_WIDTH = 2000


@dataclass(frozen=True)
class _File:
    old_path: bytes
    path: bytes
    old: Entry | None
    new: Entry | None
    added: int = 0
    removed: int = 0
    binary: bool = False

    @property
    def status(self) -> _Status:
        if self.old and self.new:
            return "modified" if self.old_path == self.path else "renamed"
        return "added" if self.new else "deleted"

    @property
    def sides(self) -> list[Entry]:
        return [side for side in (self.old, self.new) if side]

    def counted(self, added: bytes, removed: bytes) -> "_File":
        if added == b"-":
            return replace(self, binary=True)
        return replace(self, added=int(added), removed=int(removed))


async def list_changes(git: Git, workspace: Path, before: str, after: str) -> list[ChangedFile]:
    compare = [*_COMPARED, "diff-tree", "-r", "-z", "--raw", "--numstat"]
    compare.append("--ignore-submodules=none")
    records = (await git.run(*compare, "--no-renames", before, after)).records()
    seen = await asyncio.to_thread(lambda: _without_skipped(_parse(records)))
    if {"added", "deleted"} <= {file.status for file in seen}:
        records = (await git.run(*compare, "--find-renames", "-l1000", before, after)).records()
        seen = await asyncio.to_thread(lambda: _with_renames(seen, _parse(records)))
    changes = await _describe(git, seen)
    return await asyncio.to_thread(
        lambda: [
            ChangedFile(change=change, modified_at=_modified_at(workspace, file.path))
            for file, change in zip(seen, changes, strict=True)
        ]
    )


def _parse(records: list[bytes]) -> list[_File]:
    """Git gives the modes, status and paths of every file, and then their counts in that order."""
    fields = iter(records)
    files: list[_File] = []
    counted: list[_File] = []
    for field in fields:
        if field.startswith(b":"):
            files.append(_parse_file(field, fields))
            continue
        added, removed, path = field.split(b"\t", 2)
        if not path:
            # A rename repeats its two paths.
            next(fields)
            next(fields)
        counted.append(files[len(counted)].counted(added, removed))
    return counted


def _parse_file(facts: bytes, fields: Iterator[bytes]) -> _File:
    old_mode, mode, old_blob, blob, letter = facts[1:].split()
    old_path = next(fields)
    path = next(fields) if letter.startswith(b"R") else old_path
    return _File(old_path, path, objects.entry_of(old_mode, old_blob), objects.entry_of(mode, blob))


def _without_skipped(files: list[_File]) -> list[_File]:
    """Nothing is known of a path that either snapshot skipped, nor of what lies below it."""
    skipped = {file.path for file in files for side in file.sides if side.mode == SKIPPED_MODE}
    if not skipped:
        return files
    return [file for file in files if skipped.isdisjoint([file.path, *names.parents(file.path)])]


def _with_renames(seen: list[_File], paired: list[_File]) -> list[_File]:
    """Take over those of git's renames of which both ends were seen."""
    by_path = {file.path: file for file in seen}
    for file in paired:
        if file.status == "renamed" and file.old_path in by_path and file.path in by_path:
            del by_path[file.old_path]
            by_path[file.path] = file
    return list(by_path.values())


async def _describe(git: Git, files: list[_File]) -> list[Change]:
    sizes = await objects.read_sizes(git, {side.blob for file in files for side in file.sides})
    contents = await objects.read_blobs(git, _edited_texts(files, sizes))

    def describe(file: _File) -> Change:
        old, new = file.old, file.new
        endings = {_line_endings(contents.get(side.blob, b"")) for side in file.sides}
        executable = [side.mode == EXECUTABLE_MODE for side in file.sides]
        return Change(
            path=names.to_text(file.path),
            old_path=names.to_text(file.old_path) if file.status == "renamed" else None,
            status=file.status,
            added=file.added,
            removed=file.removed,
            binary=file.binary,
            line_endings=len(endings - {None}) > 1,
            executable=executable[-1] if len(set(executable)) > 1 else None,
            old_size=sizes[old.blob] if old else None,
            size=sizes[new.blob] if new else None,
        )

    return await asyncio.to_thread(lambda: list(map(describe, files)))


def _edited_texts(files: list[_File], sizes: dict[bytes, int]) -> set[bytes]:
    """Both sides of each, the smallest first, for as many as are quick to read."""
    edited = [file for file in files if file.old and file.new and (file.added or file.removed)]
    blobs: set[bytes] = set()
    room = _LINE_ENDING_BYTES
    for pair in sorted(
        ([side.blob for side in file.sides] for file in edited), key=lambda pair: sizes[pair[1]]
    ):
        room -= sum(sizes[blob] for blob in pair)
        if room < 0:
            break
        blobs.update(pair)
    return blobs


def _line_endings(content: bytes) -> Literal["lf", "crlf", "mixed"] | None:
    lines, returns = content.count(b"\n"), content.count(b"\r\n")
    if not lines:
        return None
    return "crlf" if returns == lines else "mixed" if returns else "lf"


def _modified_at(workspace: Path, path: bytes) -> float | None:
    for nearest in (path, *names.parents(path), b""):
        with suppress(OSError):
            status = os.lstat(bytes(workspace) + b"/" + nearest)
            # Moving, unpacking and chmod leave the time of the content as it was.
            return max(status.st_mtime, status.st_ctime)
    return None


async def read_patch(git: Git, before: str, after: str, change: Change) -> Patch:
    file = await _find(git, before, after, change.path, change.old_path)
    return (await _compare(git, file, CONTEXT_LINES))[1]


async def read_file_diff(
    git: Git, before: str, after: str, path: str, old_path: str | None, context: int
) -> FileDiff:
    file, patch = await _compare(git, await _find(git, before, after, path, old_path), context)
    [change] = await _describe(git, [file])
    return FileDiff(**change.model_dump(), patch=patch.text, truncated=patch.truncated)


async def _find(git: Git, before: str, after: str, path: str, old_path: str | None) -> _File:
    old_name, name = names.to_bytes(old_path or path), names.to_bytes(path)
    old = await objects.find_file(git, before, old_name)
    new = await objects.find_file(git, after, name)
    if not (old or new):
        raise TreadleError(Code.NOT_FOUND, f"The snapshots hold no file “{path}”.")
    return _File(old_name, name, old, new)


async def _compare(git: Git, file: _File, context: int) -> tuple[_File, Patch]:
    blobs = [
        side.blob if side else await objects.write_blob(git, b"") for side in (file.old, file.new)
    ]
    compare = [*_COMPARED, "diff", "--numstat", "--patch", f"--unified={context}"]
    output = await git.run(*compare, *blobs, "--", cap=_HEADER_BYTES + limits.DIFF_BYTES)
    header, start, hunks = output.data.partition(b"\n@@ ")
    if header:
        file = file.counted(*header.split(b"\t")[:2])
    text = (start[1:] + hunks).decode(errors="replace").encode()
    if len(text) > max(_MINIFIED_BYTES, _MINIFIED_WIDTH * text.count(b"\n")):
        return file, Patch(text="", truncated=True)
    truncated = len(text) > limits.DIFF_BYTES
    if truncated:
        text = text[: text.rfind(b"\n", 0, limits.DIFF_BYTES) + 1]
    return file, Patch(text=text.decode(), truncated=truncated)
