"""The files that a run changed. Each loads its diff when it is opened."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from treadle.ui import wording
from treadle.ui.evidence.diff_view import DiffView
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, frame, label, restyle
from treadle.ui.kit.layouts import STRETCH, Scroller, clear, column, row
from treadle.ui.link import EngineLink, explain
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.evidence import Change, FileDiff
from treadle_engine.contracts.runs import DiffRun, Run, ShowRun

FILES_AT_ONCE = 50
_SKIPPED_NAMED = 20
_STATUSES = {"added": "new", "deleted": "deleted", "renamed": "renamed", "modified": ""}


class ChangesTab(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._body = column(on=self)

    def show_thread(self, thread_id: str | None) -> None:
        clear(self._body)

    def go_to(self, run_id: str | None, path: str | None) -> None:
        if run_id:
            self._link.spawn(self._read(run_id), self)

    async def _read(self, run_id: str) -> None:
        run = await self._link.call(operations.RUN_SHOW, ShowRun(run=run_id))
        clear(self._body)
        self._body.addWidget(Scroller(Changes(self._link, run)))


class Changes(QWidget):
    def __init__(self, link: EngineLink, run: Run) -> None:
        super().__init__()
        self.cards: list[FileCard] = []
        self._link = link
        self._run = run
        self._changes = sorted(run.changes, key=lambda change: change.meanwhile)
        self._files = column()
        self._more = Button("", self._list_more)
        page = column(self._summary(), self._files, self._more, on=self, margins=(12, 12, 12, 12))
        if run.skipped:
            page.addWidget(label("Skipped, so changes here are not seen", strong=True, wrap=True))
        for skipped in run.skipped[:_SKIPPED_NAMED]:
            page.addWidget(_note(f"{skipped.path}: {skipped.reason}"))
        if len(run.skipped) > _SKIPPED_NAMED:
            page.addWidget(_note(f"and {len(run.skipped) - _SKIPPED_NAMED:,} more"))
        page.addStretch(1)
        self._list_more()
        if self.cards:
            self.cards[0].toggle()

    def _summary(self) -> QWidget:
        changes = self._changes
        files = wording.counted(len(changes), "file") if changes else "no files changed"
        added, removed = sum(each.added for each in changes), sum(each.removed for each in changes)
        summary = QWidget()
        row(
            label(f"Run {self._run.number}", strong=True),
            label(files, "muted"),
            *_count_labels(added, removed),
            STRETCH,
            on=summary,
            margins=(2, 0, 0, 4),
        )
        return summary

    def _list_more(self) -> None:
        for change in self._changes[len(self.cards) : len(self.cards) + FILES_AT_ONCE]:
            if change.meanwhile and not (self.cards and self.cards[-1].change.meanwhile):
                heading = label("Also changed meanwhile", strong=True)
                why = _note("The agent did not report these. You or another program may have.")
                self._files.addLayout(column(heading, why, spacing=2, margins=(2, 8, 0, 0)))
            self.cards.append(FileCard(self._link, self._run.id, change))
            self._files.addWidget(self.cards[-1])
        left = len(self._changes) - len(self.cards)
        self._more.setText(f"Show more ({left:,} left)")
        self._more.setVisible(left > 0)


class FileCard(QFrame):
    def __init__(self, link: EngineLink, run_id: str, change: Change) -> None:
        super().__init__()
        self.change = change
        self._link = link
        self._run_id = run_id
        self._loaded = False
        self.setProperty("role", "file")
        self._arrow = label("›", "muted")
        self._heading = Button("", self.toggle, name=change.path)
        self._heading.setProperty("role", "file-heading")
        row(
            ElidedLabel(change.path, strong=True, elide=Qt.TextElideMode.ElideLeft),
            label(_STATUSES[change.status], "muted", scale=SMALL),
            STRETCH,
            *_count_labels(change.added, change.removed),
            self._arrow,
            on=self._heading,
            margins=(12, 0, 12, 0),
        )
        self._body = QWidget()
        self._content = column(spacing=0)
        column(frame("divider"), self._content, on=self._body, spacing=0)
        column(self._heading, self._body, on=self, spacing=0)
        self._body.hide()

    def toggle(self) -> None:
        opening = self._body.isHidden()
        self._body.setVisible(opening)
        self._arrow.setText("⌄" if opening else "›")
        self._heading.setAccessibleDescription("Expanded" if opening else "Collapsed")
        restyle(self._heading, "open", opening)
        if opening and not self._loaded:
            self._loaded = True
            clear(self._content)
            self._say("Loading…")
            self._link.spawn(self._load(), self)

    async def _load(self) -> None:
        try:
            request = DiffRun(run=self._run_id, path=self.change.path)
            diffs = (await self._link.call(operations.RUN_DIFF, request)).items
        except TreadleError as error:
            self._loaded = False
            clear(self._content)
            self._say(f"{explain(error)} Open the file again to retry.")
            return
        clear(self._content)
        for diff in diffs:
            self._show(diff)

    def _show(self, diff: FileDiff) -> None:
        if diff.old_path:
            self._say(f"Renamed from {diff.old_path}")
        if diff.patch:
            self._content.addWidget(DiffView(diff.path, diff.patch))
        if diff.binary:
            self._say("A binary file, with no lines to show.")
        elif diff.truncated:
            self._say("This diff is too large to show in full.")
        elif not diff.patch and not diff.old_path:
            self._say("No lines changed.")

    def _say(self, text: str) -> None:
        self._content.addLayout(row(_note(text), margins=(12, 8, 12, 8)))


def _note(text: str) -> QLabel:
    return label(text, "muted", scale=SMALL, wrap=True)


def _count_labels(added: int, removed: int) -> list[QLabel]:
    return [label(text, tone) for text, tone in wording.line_counts(added, removed)]
