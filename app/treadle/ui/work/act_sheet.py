"""What the sheets for commit, land, push and pull request share: the files they are bound to."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from treadle.ui.kit.controls import ElidedLabel, frame, label, paragraph
from treadle.ui.kit.layouts import STRETCH, Scroller, clear, column, row
from treadle.ui.kit.sheet import Sheet, captioned
from treadle.ui.link import EngineLink
from treadle.ui.wording import counted, line_counts
from treadle.ui.work.standing import read_standing
from treadle.ui.work.wording import path_name
from treadle_engine.contracts import operations
from treadle_engine.contracts.checks import ThreadChecks
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.landing import WorkState
from treadle_engine.contracts.review import ListChanges
from treadle_engine.contracts.threads import ShowThread, Thread

_FILES_LISTED = 100
_LIST_HEIGHT = 132
_MESSAGE_HEIGHT = 72
_CHANGED = "The files have changed since you looked. This is how they are now."


class Situation(NamedTuple):
    thread: Thread
    work: WorkState
    checks: ThreadChecks | None
    titles: Mapping[str, str]
    changes: Mapping[str, Change]
    """All of the thread's, by path."""


async def read_situation(link: EngineLink, thread_id: str) -> Situation:
    request = ShowThread(thread=thread_id)
    thread = await link.call(operations.THREAD_SHOW, request)
    # The snapshot is read before the list, so an edit in between is refused and never taken unseen.
    standing = await read_standing(link, thread_id)
    work = standing.work or await link.call(operations.THREAD_WORK, request)
    changes = await link.call(operations.DIFF_LIST, ListChanges(thread=thread_id, scope="all"))
    by_path = {change.path: change for change in changes.items}
    return Situation(thread, work, standing.checks, standing.titles, by_path)


class ActSheet(Sheet):
    """Begins a job on the snapshot that it shows. If that has changed, it shows the new one."""

    begun = Signal(object)
    """The job."""

    verb: ClassVar[str]

    def __init__(
        self, link: EngineLink, parent: QWidget, situation: Situation, seen: str | None
    ) -> None:
        self.situation = situation
        super().__init__(link, parent, self.heading(), self.explanation(), width=560, snug=True)
        self._changed = paragraph(_CHANGED, "warning")
        self._summary = row()
        files = QWidget()
        self._files = column(on=files, spacing=4)
        self._list = Scroller(files, up_to=_LIST_HEIGHT)
        card = frame("card")
        column(self._summary, self._list, on=card, margins=(12, 8, 12, 8))
        self.notes = column(spacing=4)
        self.body.addWidget(self._changed)
        self.body.addWidget(card)
        self.body.addLayout(self.notes)
        self._changed.setVisible(seen not in (None, situation.work.tree))
        self.add_fields()
        self._message = QPlainTextEdit(situation.work.message, tabChangesFocus=True)
        self._message.setAccessibleName("Commit message")
        self._message.setFixedHeight(_MESSAGE_HEIGHT)
        self._message_field = QWidget()
        captioned("Commit message", self._message, on=self._message_field)
        self.body.addWidget(self._message_field)
        self._submit = self.add_submit(self.verb, self._begin)
        self.present()
        if self.focusWidget() is None:
            (self._message if self.makes_a_commit() else self._submit).setFocus()

    def heading(self) -> str:
        raise NotImplementedError

    def explanation(self) -> str:
        raise NotImplementedError

    async def start(self) -> Job:
        raise NotImplementedError

    def add_fields(self) -> None:
        """Those above the commit message."""

    def add_notes(self) -> None:
        """What the user should know first."""

    def paths(self) -> list[str]:
        return [path for path, change in self.situation.changes.items() if not change.meanwhile]

    def makes_a_commit(self) -> bool:
        return bool(self.situation.work.uncommitted)

    def message(self) -> str | None:
        typed = self._message.toPlainText().strip()
        return typed if typed and self.makes_a_commit() else None

    def present(self) -> None:
        for layout in (self._summary, self._files, self.notes):
            clear(layout)
        paths = self.paths()
        self._summary.addWidget(label(counted(len(paths), "file"), strong=True))
        self._summary.addStretch(1)
        for path in paths[:_FILES_LISTED]:
            name = ElidedLabel(path_name(path), "muted", elide=Qt.TextElideMode.ElideMiddle)
            self._files.addLayout(row(name, STRETCH, *self._remarks(path)))
        if (rest := len(paths) - _FILES_LISTED) > 0:
            self._files.addWidget(label(f"and {rest:,} more", "muted"))
        self._list.setVisible(bool(paths))
        self._message_field.setVisible(self.makes_a_commit())
        self.add_notes()

    def _remarks(self, path: str) -> list[QWidget]:
        remarks: list[QWidget] = []
        if path in self.situation.work.with_your_edits:
            remarks.append(label("with your own edits", "warning"))
        if (change := self.situation.changes.get(path)) is None:
            return remarks
        status = {"added": "new", "deleted": "deleted", "renamed": "renamed"}.get(change.status)
        remarks += [label(status, "muted")] if status else []
        return remarks + [label(*count) for count in line_counts(change.added, change.removed)]

    async def _begin(self) -> None:
        try:
            job = await self.start()
        except TreadleError as error:
            if error.code != Code.STALE:
                raise
            self.situation = await read_situation(self._link, self.situation.thread.id)
            self._changed.hide()
            self.present()
            again = f"{_CHANGED} Nothing was done: choose {self.verb} again to go on."
            raise TreadleError(Code.STALE, again) from error
        self.accept()
        self.begun.emit(job)
