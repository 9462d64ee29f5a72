"""One changed file as the viewer holds it, and the rows that it takes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from treadle.ui import wording
from treadle.ui.evidence.colouring import Colouring
from treadle.ui.evidence.patch import Fold, Line, lines_of, side_by_side, visible
from treadle.ui.evidence.patches import Patch
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.review import Comment

QUOTE_CHARS = 1000
_STATUSES = {"added": "new", "deleted": "deleted", "renamed": "renamed", "modified": ""}


@dataclass(eq=False, slots=True)
class Row:
    kind: Literal["heading", "lines", "fold", "note", "comment", "loading", "title", "aside"]
    file: "DiffFile | None" = None
    """None for a title or an aside, which stand between the files."""
    text: str = ""
    cells: tuple[Line | None, ...] = ()
    """One line, or the old and the new side by side."""
    colouring: Colouring | None = None
    fold: Fold | None = None
    hunk: int | None = None
    """On a fold: the hunk below it, where that can be reverted by itself."""
    comment: Comment | None = None
    height: int = 0
    index: int = 0

    def line(self, side: int) -> Line | None:
        """The one on that side, or else the one beside it."""
        return (self.cells[side] or self.cells[0] or self.cells[-1]) if self.cells else None

    @property
    def keys(self) -> set[object]:
        """What a row shares with the one that takes its place when its file is laid out again."""
        if self.comment:
            return {self.comment.id}
        return {self.fold.new} if self.fold else {cell.key for cell in self.cells if cell}


@dataclass(eq=False)
class DiffFile:
    change: Change
    open: bool = False
    patch: Patch | None = None
    outdated: bool = False
    """The patch is of an earlier snapshot, and stays only until the new one comes."""
    problem: str = ""
    comments: list[Comment] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    """Empty when they have to be made again."""

    @property
    def needs_reading(self) -> bool:
        unread = self.patch is None or self.outdated
        return self.open and unread and not self.problem and not self.change.binary

    @property
    def flags(self) -> list[str]:
        change = self.change
        flags = [
            _STATUSES[change.status],
            "binary" if change.binary else "",
            "line endings" if change.line_endings else "",
            "executable" if change.executable else "",
            wording.counted(len(self.comments), "comment") if self.comments else "",
        ]
        return [flag for flag in flags if flag]

    @property
    def summary(self) -> str:
        """All that its heading says."""
        counts = wording.line_counts(self.change.added, self.change.removed)
        return ", ".join([visible(self.change.path), *self.flags, *(text for text, _ in counts)])

    def make_rows(self, *, split: bool, revertible: bool) -> list[Row]:
        rows = [Row("heading", self, visible(self.change.path))]
        if not self.open:
            return rows
        rows += [Row("note", self, text) for text in self._notes()]
        if self.needs_reading and self.patch is None:
            return [*rows, Row("loading", self, "Loading…")]
        waiting: dict[tuple[str, int], list[Comment]] = {}
        for comment in self.comments:
            waiting.setdefault((comment.side, comment.line), []).append(comment)
        body: list[Row] = []
        placed: set[str] = set()
        # A new or a deleted file has only one side to show.
        for row in self._body(split and self.change.status not in ("added", "deleted"), revertible):
            body.append(row)
            for comment in _comments_on(row, waiting) if waiting else ():
                placed.add(comment.id)
                body.append(Row("comment", self, comment.text, comment=comment))
        for comment in self.comments:
            if comment.id not in placed:
                where = f"Line {comment.line}: {visible(comment.quote.strip()[:80])}"
                rows.append(Row("comment", self, f"{where}\n{comment.text}", comment=comment))
        return rows + body

    def _body(self, split: bool, revertible: bool) -> Iterator[Row]:
        if self.patch is None:
            return
        parts = self.patch.parts
        whole = Colouring(self.change.path, self.patch.whole) if self.patch.whole else None
        by_hunk = revertible and any(isinstance(part, Line) and part.hunk for part in parts)
        fold: Fold | None = None
        for folded, group in groupby(parts, key=lambda part: isinstance(part, Fold)):
            if folded:
                fold = next(part for part in group if isinstance(part, Fold))
                continue
            lines = lines_of(group)
            colouring = whole or Colouring(self.change.path, lines)
            for hunk, members in groupby(lines, key=lambda line: line.hunk):
                if fold or (by_hunk and hunk is not None):
                    yield self._fold_row(fold, hunk if by_hunk else None)
                    fold = None
                for cells in side_by_side(list(members)) if split else zip(members):
                    yield Row("lines", self, cells=cells, colouring=colouring)
        if fold and not self.patch.truncated:
            yield self._fold_row(fold, None)

    def _fold_row(self, fold: Fold | None, hunk: int | None) -> Row:
        text = ""
        if fold:
            text = wording.counted(fold.count, "unchanged line") if fold.count else "Rest of file"
        return Row("fold", self, text, fold=fold, hunk=hunk)

    def _notes(self) -> list[str]:
        change = self.change
        notes = [f"Renamed from {visible(change.old_path)}"] if change.old_path else []
        if change.line_endings:
            notes.append("Its line endings changed.")
        if change.executable is not None:
            notes.append(f"It is {'now' if change.executable else 'no longer'} executable.")
        sizes = " → ".join(
            wording.size(size) for size in (change.old_size, change.size) if size is not None
        )
        measured = f" ({sizes})." if sizes else "."
        if self.problem:
            notes.append(self.problem)
        elif change.binary:
            notes.append(f"A binary file, with no lines to show{measured}")
        elif self.patch and self.patch.truncated:
            notes.append(f"Too large to show{' in full' if self.patch.parts else ''}{measured}")
        elif self.patch and not self.patch.parts and not notes:
            notes.append("No lines changed." if change.status == "modified" else "An empty file.")
        return notes


def _comments_on(row: Row, waiting: dict[tuple[str, int], list[Comment]]) -> Iterator[Comment]:
    """A comment stays under its line only while that line reads as it did."""
    for line in filter(None, row.cells):
        for place in (("old", line.old or 0), ("new", line.new or 0)):
            for comment in waiting.pop(place, []):
                if comment.quote in ("", line.text[:QUOTE_CHARS]):
                    yield comment
