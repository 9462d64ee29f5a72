"""The record on disk of every process tree, by which a start after a crash ends the leftovers.

A tree's marker is recorded before its first process starts, so none ever runs unrecorded. The files
need no fsync: whatever loses them has ended the processes too.
"""

import asyncio
import uuid
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from treadle_engine.contracts.base import Model
from treadle_engine.host.processes.tree import Identity, ProcessTree, identify


class _Record(Model):
    folder: str
    """A copy of the data folder must not end the processes of the original."""
    root: Identity | None


class ProcessRegistry:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def new_tree(self) -> ProcessTree:
        tree = ProcessTree(uuid.uuid4().hex)
        try:
            self._write(tree)
        except OSError as error:
            # A write to a full disk names no file, and the user must learn which disk it is.
            raise OSError(error.errno, error.strerror, str(self._folder)) from error
        return tree

    def record_root(self, tree: ProcessTree, pid: int) -> None:
        tree.root = identify(pid)
        # The marker is on record. A full disk is no reason to end a process part-way.
        with suppress(OSError):
            self._write(tree)

    def forget(self, tree: ProcessTree) -> None:
        self._path(tree).unlink(missing_ok=True)

    async def end_leftovers(self) -> None:
        paths = list(self._folder.glob("*.json"))
        await asyncio.gather(*(asyncio.to_thread(self._end_leftover, path) for path in paths))

    def _end_leftover(self, path: Path) -> None:
        try:
            record = _Record.model_validate_json(path.read_bytes())
        except ValidationError:
            # Cut short by the crash. Its name still gives the marker.
            record = _Record(folder=self._folder.as_uri(), root=None)
        if record.folder == self._folder.as_uri():
            ProcessTree(path.stem, record.root).end()
        path.unlink()

    def _write(self, tree: ProcessTree) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        record = _Record(folder=self._folder.as_uri(), root=tree.root)
        self._path(tree).write_text(record.model_dump_json())

    def _path(self, tree: ProcessTree) -> Path:
        return self._folder / f"{tree.marker}.json"
