"""Make a snapshot from the last one and a few changed files, with no git process.

Git would read and write its whole index twice for that, while a prompt waits.
"""

import asyncio
import hashlib
import os
import re
import stat
from collections import defaultdict
from pathlib import Path

from treadle_engine.host.workspaces.objects import EXECUTABLE_MODE, FILE_MODE, Entry
from treadle_engine.host.workspaces.plan import Plan
from treadle_engine.host.workspaces.snapshot_store import SnapshotStore

_MOST_FILES = 20
_MOST_BYTES = 1024 * 1024
_FOLDER_MODE = b"40000"
_TREE_ENTRY = re.compile(rb"\d+ ([^\0]+)\0.{20}", re.S)

_Changes = dict[bytes, Entry | None]
"""By path. None removes it."""


class _UnusualError(Exception):
    """A case that is left to git."""


async def amend(store: SnapshotStore, workspace: Path, tree: str, plan: Plan) -> str | None:
    """`tree` with the files that the plan reads and drops, on disk. None if git has to do it."""
    if len(plan.read) + len(plan.drop) > _MOST_FILES or sum(plan.read.values()) > _MOST_BYTES:
        return None
    amendment = _Amendment(store)
    try:
        amended = await asyncio.to_thread(amendment.make, workspace, tree, plan)
        # Side by side, their syncs share the file system's commits.
        await asyncio.gather(
            *(asyncio.to_thread(store.write_object, *each) for each in amendment.objects.items())
        )
        store.keep_tree(amended)
    except (OSError, _UnusualError):
        return None
    return amended


class _Amendment:
    """This blocks."""

    def __init__(self, store: SnapshotStore) -> None:
        self._store = store
        self.objects: dict[str, bytes] = {}
        """Those that the store lacks, by id."""

    def make(self, workspace: Path, tree: str, plan: Plan) -> str:
        changes: _Changes = dict.fromkeys(plan.drop)
        for path, size in plan.read.items():
            changes[path] = self._read(workspace / os.fsdecode(path), size)
        return self._add(b"tree", self._changed_tree(tree, changes)).decode()

    def _read(self, path: Path, size: int) -> Entry:
        # A link or a pipe may have taken its place since the plan was made.
        with open(path, "rb", opener=_open_plainly) as file:
            mode = os.fstat(file.fileno()).st_mode
            if not stat.S_ISREG(mode) or len(content := file.read(size + 1)) != size:
                raise _UnusualError
        blob = self._add(b"blob", content)
        return Entry(EXECUTABLE_MODE if mode & stat.S_IXUSR else FILE_MODE, blob)

    def _changed_tree(self, tree: str | None, changes: _Changes) -> bytes:
        records = self._records_of(tree) if tree else {}
        below: defaultdict[bytes, _Changes] = defaultdict(dict)
        for path, entry in changes.items():
            name, slash, rest = path.partition(b"/")
            if slash:
                below[name][rest] = entry
            elif entry:
                records[name] = _record(name, *entry)
            else:
                records.pop(name, None)
        for name, inner in below.items():
            old = records.pop(name + b"/", None)
            if content := self._changed_tree(old[-20:].hex() if old else None, inner):
                records[name + b"/"] = _record(name, _FOLDER_MODE, self._add(b"tree", content))
        if any(name in records and name + b"/" in records for name in [*changes, *below]):
            raise _UnusualError
        return b"".join(records[key] for key in sorted(records))

    def _records_of(self, tree: str) -> dict[bytes, bytes]:
        """By the key that git sorts them with: the name, and a slash after a folder's."""
        if (stored := self._store.read_object(tree)) is None:
            raise _UnusualError
        return {
            match[1] + (b"/" if match[0].startswith(_FOLDER_MODE) else b""): match[0]
            for match in _TREE_ENTRY.finditer(stored.partition(b"\0")[2])
        }

    def _add(self, kind: bytes, content: bytes) -> bytes:
        stored = b"%b %d\0%b" % (kind, len(content), content)
        name = hashlib.sha1(stored, usedforsecurity=False).hexdigest()
        if not self._store.has_object(name):
            self.objects[name] = stored
        return name.encode()


def _open_plainly(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def _record(name: bytes, mode: bytes, target: bytes) -> bytes:
    return b"%b %b\0%b" % (mode, name, bytes.fromhex(target.decode()))
