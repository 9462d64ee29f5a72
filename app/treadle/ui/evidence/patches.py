"""Reads the patches between two snapshots, a file at a time."""

from dataclasses import dataclass

from treadle.ui.evidence.files import DiffFile
from treadle.ui.evidence.patch import CONTEXT, Fold, Part, folded_lines, read_patch
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.review import ReadFileDiff

_WHOLE_FILE = 1_000_000


@dataclass(frozen=True)
class Patches:
    link: EngineLink
    thread: str
    before: str
    after: str

    async def read(self, file: DiffFile, context: int = CONTEXT) -> tuple[list[Part], bool]:
        """Its parts, and whether some are missing because it is too large."""
        request = ReadFileDiff(
            thread=self.thread,
            before=self.before,
            after=self.after,
            path=file.change.path,
            old_path=file.change.old_path,
            context=context,
        )
        diff = await self.link.call(operations.DIFF_FILE, request)
        return read_patch(diff.patch), diff.truncated

    async def unfold(self, file: DiffFile, fold: Fold) -> None:
        whole, truncated = await self.read(file, _WHOLE_FILE)
        lines = folded_lines(fold, whole)
        if truncated and len(lines) != fold.count:
            raise TreadleError(Code.LIMIT, "This file is too large to unfold. Open it instead.")
        if file.parts and fold in file.parts:
            place = file.parts.index(fold)
            file.parts[place : place + 1] = lines
