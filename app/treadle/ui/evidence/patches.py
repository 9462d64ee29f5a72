"""Reads the patches between two snapshots, a file at a time."""

from dataclasses import dataclass, replace

from treadle.ui.evidence.patch import CONTEXT, Fold, Line, Part, folded_lines, lines_of, read_patch
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.review import ReadFileDiff

_WHOLE_FILE = 1_000_000
_READ_WHOLE_BYTES = 100_000


@dataclass
class Patch:
    parts: list[Part]
    truncated: bool = False
    whole: list[Line] | None = None
    """Every line, of a small file in which some are folded."""


@dataclass(frozen=True)
class Patches:
    link: EngineLink
    thread: str
    before: str
    after: str

    async def read(self, change: Change) -> Patch:
        parts, truncated = await self._read(change, CONTEXT)
        folded = any(isinstance(part, Fold) for part in parts)
        if truncated or not folded or (change.size or 0) > _READ_WHOLE_BYTES:
            return Patch(parts, truncated)
        # A hunk may begin inside a string or a comment, which only the whole file shows.
        everything, cut = await self._read(change, _WHOLE_FILE)
        if cut:
            return Patch(parts)
        whole = lines_of(everything)
        if isinstance(rest := parts[-1], Fold):
            count = len(folded_lines(rest, whole))
            parts[-1:] = [replace(rest, count=count)] if count else []
        return Patch(parts, whole=whole)

    async def unfold(self, change: Change, patch: Patch, fold: Fold) -> None:
        whole, cut = patch.whole, False
        if whole is None:
            everything, cut = await self._read(change, _WHOLE_FILE)
            whole = lines_of(everything)
        lines = folded_lines(fold, whole)
        if cut and len(lines) != fold.count:
            raise TreadleError(Code.LIMIT, "This file is too large to unfold. Open it instead.")
        if fold in patch.parts:
            place = patch.parts.index(fold)
            patch.parts[place : place + 1] = lines

    async def _read(self, change: Change, context: int) -> tuple[list[Part], bool]:
        request = ReadFileDiff(
            thread=self.thread,
            before=self.before,
            after=self.after,
            path=change.path,
            old_path=change.old_path,
            context=context,
        )
        diff = await self.link.call(operations.DIFF_FILE, request)
        return read_patch(diff.patch), diff.truncated
