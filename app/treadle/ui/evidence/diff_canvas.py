"""Many files' diffs in one scrolling surface, which reads and draws only what is in view."""

from bisect import bisect_right
from itertools import accumulate, groupby

from PySide6.QtCore import QPoint, QRect, QRectF
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from treadle.ui.evidence.files import DiffFile, Row
from treadle.ui.evidence.patch import Fold, lines_of, visible
from treadle.ui.evidence.patches import Patch, Patches
from treadle.ui.evidence.row_painter import GAP, RowPainter
from treadle.ui.evidence.selection import Selection
from treadle.ui.failures import explain
from treadle.ui.kit.lexers import lexers
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.theme import theme
from treadle.ui.wording import counted
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.evidence import Change, Skipped
from treadle_engine.contracts.review import Comment

MOST_FILES_OPEN = 30
_MOST_LINES_OPEN = 1500
_SKIPPED_NAMED = 20
_SCROLL_BAR = 12
_INSIDE = (0.5, 0.5, -0.5, -0.5)
_MEANWHILE = "The agent did not report these. You or another program may have changed them."
_WRAPPING = ("note", "comment", "title", "aside")


class DiffCanvas(QAbstractScrollArea):
    def __init__(self, link: EngineLink, *, margin: int = 12) -> None:
        super().__init__()
        self.files: dict[str, DiffFile] = {}
        self.rows: list[Row] = []
        self.cursor_row: Row | None = None
        self.side = -1
        """Of a split row: 0 for the old, and -1 for the new. A unified row has only the latter."""
        self.selection: Selection | None = None
        self.pointer: QPoint | None = None
        self.commenting = False
        self.looks = RowPainter()
        self.split = False
        self._link = link
        self._margin = margin
        self._patches: Patches | None = None
        self._skipped: list[Skipped] = []
        self._tops = [0]
        self._widest = 0
        self._reader = Refresher(link, self, self._read_what_is_in_view)
        self.setFrameShape(QFrame.Shape.NoFrame)
        theme().changed.connect(self._restyle)
        lexers().made.connect(self.viewport().update)

    def clear(self) -> None:
        self.files, self.rows, self._tops, self._skipped = {}, [], [0], []
        self.cursor_row = self.selection = self._patches = None
        self._widest, self.looks.digits = 0, 2
        self.lay_out()

    def show_changes(
        self, patches: Patches | None, changes: list[Change], skipped: list[Skipped]
    ) -> None:
        """Files that were listed before stay open or closed, and the view keeps its place."""
        moved = patches != self._patches
        self._patches, self._skipped = patches, skipped
        known, self.files = self.files, {}
        for change in sorted(changes, key=lambda change: change.meanwhile):
            short = change.added + change.removed <= _MOST_LINES_OPEN
            opens = not self.files or (len(changes) <= MOST_FILES_OPEN and short)
            file = known.get(change.path) or DiffFile(change, opens)
            if moved or file.change != change:
                file.change, file.outdated, file.problem, file.rows = change, True, "", []
            self.files[change.path] = file
        self.lay_out()

    def show_comments(self, comments: list[Comment]) -> None:
        by_path: dict[str, list[Comment]] = {}
        for comment in comments:
            by_path.setdefault(comment.path, []).append(comment)
        for path, file in self.files.items():
            if file.comments != by_path.get(path, []):
                file.comments, file.rows = by_path.get(path, []), []
        self.lay_out()

    def set_split(self, split: bool) -> None:
        self.split, self.side = split, -1
        self._remake(*self.files.values())

    def set_open(self, opened: bool, *files: DiffFile) -> None:
        for file in files:
            file.open, file.problem = opened, ""
        self._remake(*files)

    def go_to_file(self, path: str) -> None:
        if file := self.files.get(path):
            self.set_open(True, file)
            self.cursor_row = file.rows[0]
            self.verticalScrollBar().setValue(self._tops[file.rows[0].index])

    async def unfold(self, file: DiffFile, fold: Fold) -> None:
        if self._patches and (patch := file.patch) and not file.outdated:
            try:
                await self._patches.unfold(file.change, patch, fold)
            except TreadleError as error:
                file.problem = explain(error)
            self._make_room_for(patch)
            self._remake(file)

    def visible_rows(self) -> list[Row]:
        top = self.verticalScrollBar().value()
        first = max(bisect_right(self._tops, top) - 1, 0)
        return self.rows[first : bisect_right(self._tops, top + self.viewport().height())]

    def rect_of(self, row: Row) -> QRect:
        scrolled = self.verticalScrollBar().value()
        rect = QRect(self._margin, self._tops[row.index] - scrolled, self._row_width(), row.height)
        if row.kind == "heading" and row.file:
            rect.adjust(0, GAP, 0, 0)
            # A heading stays at the top for as long as its file is in view.
            end = self._tops[row.file.rows[-1].index + 1] - scrolled
            rect.moveTop(min(max(rect.top(), 0), end - rect.height()))
        return rect

    def row_at(self, point: QPoint) -> Row | None:
        rows = self.visible_rows()
        if rows and rows[0].file:
            rows.insert(0, rows[0].file.rows[0])
        return next((row for row in rows if self.rect_of(row).contains(point)), None)

    def row_near(self, y: int) -> Row:
        index = bisect_right(self._tops, y + self.verticalScrollBar().value()) - 1
        return self.rows[min(max(index, 0), len(self.rows) - 1)]

    def reveal(self, row: Row) -> None:
        bar = self.verticalScrollBar()
        top = self._tops[row.index] - (0 if row.kind == "heading" else self.looks.heading_height)
        bottom = self._tops[row.index + 1] - self.viewport().height()
        bar.setValue(min(max(bar.value(), bottom), top))
        self.viewport().update()

    def lay_out(self) -> None:
        bar = self.verticalScrollBar()
        steady = (row for row in self.visible_rows() if row.kind != "loading")
        anchor = next(steady, None) if bar.value() else None
        offset = bar.value() - self._tops[anchor.index] if anchor else 0
        self.rows = self._all_rows()
        width = self._row_width()
        for index, row in enumerate(self.rows):
            row.index = index
            row.height = row.height or self.looks.height(row, width)
        self._tops = list(accumulate((row.height for row in self.rows), initial=0))
        self._fit_bars()
        if anchor and (kept := self._successor(anchor)):
            bar.setValue(self._tops[kept.index] + (offset if offset < kept.height else 0))
        self.cursor_row = self.cursor_row and self._successor(self.cursor_row)
        if self.selection and not self._is_current(self.selection.anchor.row):
            self.selection = None
        self.scrollContentsBy(0, 0)

    def _all_rows(self) -> list[Row]:
        rows: list[Row] = []
        revertible = "revert_hunk" in self.looks.acts
        for meanwhile, files in groupby(self.files.values(), lambda file: file.change.meanwhile):
            if meanwhile:
                rows += [Row("title", text="Also changed meanwhile"), Row("aside", text=_MEANWHILE)]
            for file in files:
                file.rows = file.rows or file.make_rows(split=self.split, revertible=revertible)
                rows += file.rows
        if self._skipped:
            rows.append(Row("title", text="Skipped, so changes here are not seen"))
        for skipped in self._skipped[:_SKIPPED_NAMED]:
            rows.append(Row("aside", text=f"{visible(skipped.path)}: {skipped.reason}"))
        if (more := len(self._skipped) - _SKIPPED_NAMED) > 0:
            rows.append(Row("aside", text=f"and {counted(more, 'more path')}"))
        return rows

    def _is_current(self, row: Row) -> bool:
        return row.index < len(self.rows) and self.rows[row.index] is row

    def _successor(self, row: Row) -> Row | None:
        if self._is_current(row):
            return row
        file = row.file and self.files.get(row.file.change.path)
        if file is None:
            return self.rows[min(row.index, len(self.rows) - 1)] if self.rows else None
        keys = row.keys
        if row.kind == "heading":
            return file.rows[0]
        same = (each for each in file.rows if keys & each.keys)
        nearest = min(max(row.index - file.rows[0].index, 0), len(file.rows) - 1)
        return next(same, file.rows[nearest])

    def _remake(self, *files: DiffFile) -> None:
        for file in files:
            file.rows = []
        self.lay_out()

    def _restyle(self) -> None:
        self.looks.take_fonts()
        self._remake(*self.files.values())

    def _row_width(self) -> int:
        return self.width() - self._margin - _SCROLL_BAR

    def _fit_bars(self) -> None:
        down, across = self.verticalScrollBar(), self.horizontalScrollBar()
        room = self._row_width() // (2 if self.split else 1) - self.looks.gutter
        across.setRange(0, max(0, self._widest + self.looks.digit - room))
        across.setPageStep(room)
        across.setSingleStep(4 * self.looks.digit)
        down.setRange(0, max(0, self._tops[-1] + GAP - self.viewport().height()))
        down.setPageStep(self.viewport().height())
        down.setSingleStep(self.looks.line_height)

    def _make_room_for(self, patch: Patch) -> None:
        last = lines_of(patch.parts)[-1:]
        highest = max((max(line.old or 0, line.new or 0) for line in last), default=0)
        self.looks.digits = max(self.looks.digits, len(str(highest)))

    def _first_unread(self) -> DiffFile | None:
        files = (row.file for row in self.visible_rows())
        return next((file for file in files if file and file.needs_reading), None)

    async def _read_what_is_in_view(self) -> None:
        while (patches := self._patches) and (file := self._first_unread()):
            try:
                patch = await patches.read(file.change)
            except TreadleError as error:
                file.patch, file.problem = None, f"{explain(error)} Open it again to retry."
            else:
                if patches != self._patches:
                    continue
                file.patch, file.outdated = patch, False
                self._make_room_for(patch)
            self._remake(file)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.looks.scrolled = self.horizontalScrollBar().value()
        lines = (line for row in self.visible_rows() for line in row.cells if line)
        if (widest := max(map(self.looks.width_of, lines), default=0)) > self._widest:
            self._widest = widest
            self._fit_bars()
        self.viewport().update()
        if self._first_unread():
            self._reader.request()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for row in self.rows:
            if row.kind in _WRAPPING:
                row.height = 0
        self.lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            pointed = self.row_at(self.pointer) if self.pointer else None
            for file, group in groupby(self.visible_rows(), lambda row: row.file):
                if file:
                    self._paint_file(painter, file, list(group), pointed)
                else:
                    for row in group:
                        self._paint_row(painter, row, pointed)

    def _paint_file(
        self, painter: QPainter, file: DiffFile, rows: list[Row], pointed: Row | None
    ) -> None:
        heading = file.rows[0]
        card = QRectF(self.rect_of(heading).united(self.rect_of(file.rows[-1])))
        card.setBottom(min(card.bottom(), self.viewport().height() + 2 * GAP))
        outline = QPainterPath()
        outline.addRoundedRect(card.adjusted(*_INSIDE), 8, 8)
        for row in [*(row for row in rows if row is not heading), heading]:
            # Clipping to a path is slow, and only the rows at the corners need it.
            if row is heading or row is file.rows[-1]:
                painter.setClipPath(outline)
            self._paint_row(painter, row, pointed)
            painter.setClipping(False)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.strokePath(outline, theme().color("border"))
        if heading is self.cursor_row and self.hasFocus():
            painter.setPen(theme().color("accent"))
            painter.drawRoundedRect(QRectF(self.rect_of(heading)).adjusted(*_INSIDE), 8, 8)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _paint_row(self, painter: QPainter, row: Row, pointed: Row | None) -> None:
        rect = self.rect_of(row)
        pointer = self.pointer if row is pointed and self.pointer else QPoint(-1, -1)
        for side in (0, -1)[2 - len(row.cells) :]:
            selected = self.selection.columns(row, side) if self.selection else range(0)
            under = self.looks.cell_rect(row, rect, side).contains(pointer)
            offers = under and "edit" in self.looks.acts
            self.looks.paint_line(painter, row, side, rect, selected, offers)
        if not row.cells:
            spots = (spot for spot in self.looks.spots(row, rect) if spot.rect.contains(pointer))
            self.looks.paint(painter, row, rect, next((spot.act for spot in spots), None))
        marked = self.hasFocus() or self.commenting
        if row is self.cursor_row and marked and row.kind != "heading":
            painter.setPen(theme().color("accent"))
            painter.drawRect(self.looks.cell_rect(row, rect, self.side).adjusted(1, 0, -2, -1))
