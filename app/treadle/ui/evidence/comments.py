"""Writing a line comment, and sending all of them to the agent as one review."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from treadle.ui.anyway_button import AnywayButton
from treadle.ui.evidence.files import QUOTE_CHARS
from treadle.ui.evidence.patch import Line
from treadle.ui.failures import explain
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, label, paragraph
from treadle.ui.kit.layouts import STRETCH, Scroller, column, row
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.review import (
    AddComment,
    Comment,
    EditComment,
    RemoveComment,
    SendReview,
)


@dataclass(frozen=True)
class _Draft:
    comment: Comment
    """With no id while it is new."""
    text: str


class _Text(QPlainTextEdit):
    submitted = Signal()
    dismissed = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.submitted.emit()
        elif enter:
            self.insertPlainText("\n")
        elif event.key() == Qt.Key.Key_Escape:
            self.dismissed.emit()
        else:
            super().keyPressEvent(event)


class CommentEditor(QWidget):
    """It lies below the diff, so that no change to the diff can take away what was typed."""

    toggled = Signal(bool)
    finished = Signal()

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._thread = ""
        self._drafts: dict[str, _Draft] = {}
        self._saving = False
        self._where = ElidedLabel(tone="muted", scale=SMALL)
        self._text = _Text(tabChangesFocus=True, placeholderText="What should change here?")
        self._text.setAccessibleName("Comment")
        self._text.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 8)
        self._text.textChanged.connect(self._keep_text)
        self._text.submitted.connect(self._submit)
        self._text.dismissed.connect(self._step_out)
        self._problem = paragraph(tone="danger")
        save = Button("Save comment", self._submit)
        buttons = row(STRETCH, Button("Cancel", self._cancel, "quiet"), save)
        column(self._where, self._text, self._problem, buttons, on=self, spacing=6)
        self.hide()

    def show_thread(self, thread_id: str) -> None:
        self._thread = thread_id
        self._show_draft()

    def begin(self, path: str, line: Line) -> None:
        quote = line.text[:QUOTE_CHARS]
        self.edit(Comment(id="", path=path, side=line.side, line=line.number, quote=quote, text=""))

    def edit(self, comment: Comment) -> None:
        """What was being written for another line is saved first."""
        self._link.spawn(self._turn_to(self._thread, comment), self)

    async def _turn_to(self, thread: str, comment: Comment) -> None:
        draft = self._drafts.get(thread)
        if (draft is None or draft.comment != comment) and await self._save(thread):
            self._drafts[thread] = _Draft(comment, comment.text)
            self._show_draft()
        self._text.setFocus()

    def _show_draft(self) -> None:
        self._problem.hide()
        if draft := self._drafts.get(self._thread):
            self._where.setText(f"Comment on {_place(draft.comment, short=True)}")
            self._text.setPlainText(draft.text)
            self._text.moveCursor(QTextCursor.MoveOperation.End)
        self.setVisible(draft is not None)
        self.toggled.emit(draft is not None)

    def _keep_text(self) -> None:
        if draft := self._drafts.get(self._thread):
            self._drafts[self._thread] = replace(draft, text=self._text.toPlainText())

    def _step_out(self) -> None:
        """A stray Esc throws away nothing that was typed."""
        draft = self._drafts.get(self._thread)
        if draft and draft.text.strip() not in ("", draft.comment.text):
            self.finished.emit()
        else:
            self._cancel()

    def _cancel(self) -> None:
        self._drafts.pop(self._thread, None)
        self.finished.emit()
        self._show_draft()

    def _submit(self) -> None:
        async def submit(thread: str) -> None:
            if await self._save(thread) and thread == self._thread:
                self._cancel()

        self._link.spawn(submit(self._thread), self)

    async def _save(self, thread: str) -> bool:
        if self._saving:
            return False
        draft = self._drafts.get(thread)
        self._saving = True
        self._text.setReadOnly(True)
        try:
            if draft and draft.text.strip():
                await self._store(thread, draft)
        except Exception as error:
            self._problem.setText(explain(error))
            self._problem.show()
            return False
        finally:
            self._saving = False
            self._text.setReadOnly(False)
        self._drafts.pop(thread, None)
        return True

    async def _store(self, thread: str, draft: _Draft) -> None:
        if draft.comment.id:
            change = EditComment(comment=draft.comment.id, text=draft.text)
            await self._link.call(operations.COMMENT_EDIT, change)
        else:
            place = draft.comment.model_dump(exclude={"id", "text"})
            request = AddComment(thread=thread, text=draft.text, **place)
            await self._link.call(operations.COMMENT_ADD, request)


class ReviewSheet(Sheet):
    """Every comment is listed, also those on files that the chosen scope does not show."""

    def __init__(
        self,
        link: EngineLink,
        parent: QWidget,
        thread_id: str,
        comments: list[Comment],
        reviewed: str | None,
    ) -> None:
        super().__init__(link, parent, "Send review", "The agent gets these as one message.")
        self._thread = thread_id
        self._reviewed = reviewed
        listed = QWidget()
        column(*map(self._entry, comments), STRETCH, on=listed)
        self.body.addWidget(Scroller(listed, up_to=240))
        self._message = self.add_text("Message", "")
        self._message.setPlaceholderText("Anything to say first? This can stay empty.")
        self._message.setFixedHeight(4 * self.fontMetrics().lineSpacing() + 8)
        send_anyway = partial(self._send, allow_secret=True)
        self._anyway = AnywayButton(self, "Send anyway", self._message, send_anyway)
        self.add_submit("Send", self._send)

    def _entry(self, comment: Comment) -> QWidget:
        entry = QWidget()

        async def remove() -> None:
            await self._link.call(operations.COMMENT_REMOVE, RemoveComment(comment=comment.id))
            entry.hide()

        button = Button("Remove", None, "quiet", name=f"Remove the comment on {_place(comment)}")
        button.clicked.connect(lambda: self.attempt(remove, button))
        where = ElidedLabel(_place(comment), "muted", scale=SMALL, elide=Qt.TextElideMode.ElideLeft)
        words = column(where, label(comment.text, wrap=True), spacing=2)
        row(words, button, on=entry).setStretch(0, 1)
        return entry

    async def _send(self, *, allow_secret: bool = False) -> None:
        request = SendReview(
            thread=self._thread,
            text=self._message.toPlainText(),
            tree=self._reviewed,
            allow_secret=allow_secret,
        )
        with self._anyway.offered_if_refused():
            await self._link.call(operations.COMMENT_SEND, request)


def _place(comment: Comment, *, short: bool = False) -> str:
    path = PurePosixPath(comment.path).name if short else comment.path
    return f"{path}, {'removed ' if comment.side == 'old' else ''}line {comment.line}"
