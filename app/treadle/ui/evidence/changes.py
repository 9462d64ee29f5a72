"""The Changes tab: a scope, its diffs, and the review that is being written."""

from functools import partial
from pathlib import PurePath

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.evidence.comments import CommentEditor, ReviewSheet
from treadle.ui.evidence.diff_view import DiffView
from treadle.ui.evidence.patches import Patches
from treadle.ui.evidence.revert import ask_to_revert
from treadle.ui.failures import explain
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, font, frame, label, paragraph
from treadle.ui.kit.layouts import STRETCH, clear, column, row
from treadle.ui.kit.popover import Popover
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.saved_state import saved_state
from treadle.ui.worktrees.opening import open_in_editor
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.review import (
    Changes,
    Comment,
    ListChanges,
    MarkReviewed,
    RemoveComment,
    Scope,
)
from treadle_engine.contracts.runs import ShowRun
from treadle_engine.contracts.threads import ShowThread

_TITLES: dict[Scope, str] = {"run": "This run", "unreviewed": "Unreviewed", "all": "All changes"}
_MEANINGS: dict[Scope, str] = {
    "run": "What the last run changed. Files and hunks can be reverted here.",
    "unreviewed": "What changed since you last marked it reviewed.",
    "all": "All that remains of this thread's work.",
}
_NOTHING: dict[Scope, str] = {
    "run": "This run changed no files.",
    "unreviewed": "Nothing is left to review.",
    "all": "This thread has no changes.",
}
_SPLIT = "evidence/split"


class ChangesTab(QWidget):
    """It reads nothing while it is out of view."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self.scope: Scope = "run"
        self.listed: Changes | None = None
        self.comments: list[Comment] = []
        self._link = link
        self._thread: str | None = None
        self._run: str | None = None
        """The run that was asked for. Without one, the scope `run` follows the last."""
        self._wanted_path: str | None = None
        self._thread_state: object = None
        self._run_numbers: dict[str, int | None] = {}
        self._reader = Refresher(link, self, self._read)
        self._watcher = Refresher(link, self, self._watch_thread)
        self.view = DiffView(link)
        self.view.set_split(bool(saved_state().value(_SPLIT, False, bool)))
        self.editor = CommentEditor(link)
        self._build()
        self.view.open_requested.connect(self._open_file)
        self.view.revert_requested.connect(self._revert)
        self.view.comment_requested.connect(self.editor.begin)
        self.view.edit_requested.connect(self.editor.edit)
        self.view.remove_requested.connect(self._remove_comment)
        self.editor.toggled.connect(self._show_footer)
        self.editor.finished.connect(self.view.setFocus)
        link.changed.connect(self._note_change)
        link.resumed.connect(self._refresh)

    def _build(self) -> None:
        self._scope_button = Button("", self._offer_scopes, name="Scope")
        self._summary = row(spacing=6)
        self._layouts = {
            split: Button(title, partial(self._set_split, split), "quiet")
            for split, title in ((False, "Unified"), (True, "Split"))
        }
        for split, button in self._layouts.items():
            button.setProperty("role", "layout")
            button.setFont(font(SMALL))
            button.setCheckable(True)
            button.setChecked(split == self.view.split)
        layouts = row(*self._layouts.values(), spacing=0)
        bar = row(self._scope_button, self._summary, STRETCH, layouts, margins=(12, 12, 10, 4))

        self._word = paragraph(tone="muted")
        self._word.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._retry = Button("Try again", self._refresh)
        self._notice = QWidget()
        retry = row(STRETCH, self._retry, STRETCH)
        column(self._word, retry, on=self._notice, margins=(20, 32, 20, 8))
        self._notice.hide()

        self._count = ElidedLabel(tone="muted")
        self._mark = Button("Mark reviewed", self._mark_reviewed)
        self._send = Button("Send review", self._send_review)
        self._review = QWidget()
        row(self._count, self._mark, self._send, on=self._review).setStretch(0, 1)
        self._footer = frame("review")
        column(self.editor, self._review, on=self._footer, margins=(12, 8, 12, 8))
        column(bar, self._notice, self.view, self._footer, on=self, spacing=0).setStretch(2, 1)
        self.setFocusProxy(self.view)

    def show_thread(self, thread_id: str | None) -> None:
        self._thread, self._wanted_path, self.comments = thread_id, None, []
        self.editor.show_thread(thread_id or "")
        self._start_over(self.scope, None)

    def go_to(self, run_id: str | None, path: str | None) -> None:
        self._wanted_path = path
        if run_id and (self.scope, self._run) != ("run", run_id):
            self._start_over("run", run_id)
        else:
            self._refresh()

    def event(self, event: QEvent) -> bool:
        # The user may be back from editing files.
        if event.type() in (QEvent.Type.Show, QEvent.Type.WindowActivate):
            self._refresh()
        return super().event(event)

    def _start_over(self, scope: Scope, run_id: str | None) -> None:
        self.scope, self._run, self.listed = scope, run_id, None
        self._scope_button.setText(f"{_TITLES[scope]} ▾")
        self._scope_button.setAccessibleDescription(_TITLES[scope])
        self.view.looks.acts = {"open", "edit", "remove"}
        if scope == "run":
            self.view.looks.acts |= {"revert", "revert_hunk"}
        self.view.clear()
        clear(self._summary)
        self._say("Loading…")
        self._show_footer()
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            self._reader.request()

    def _note_change(self, topic: str, subject: str) -> None:
        if topic == "hosts" and any(file.problem for file in self.view.files.values()):
            self._start_over(self.scope, self._run)
        elif topic == "hosts":
            self._refresh()
        elif subject == self._thread and self.isVisible():
            if topic == "review":
                self._reader.request()
            elif topic == "thread":
                self._watcher.request()

    async def _watch_thread(self) -> None:
        """A thread changes often while it works, and listing its changes takes a snapshot."""
        if self._thread is None:
            return
        try:
            thread = await self._link.call(operations.THREAD_SHOW, ShowThread(thread=self._thread))
        except TreadleError:
            self._refresh()
            return
        state = (thread.id, thread.runs, thread.status, thread.added, thread.removed)
        if state != self._thread_state:
            self._thread_state = state
            self._refresh()

    async def _read(self) -> None:
        asked = thread, scope, run = self._thread, self.scope, self._run
        if thread is None:
            return
        try:
            comments = await self._link.call(operations.COMMENT_LIST, ShowThread(thread=thread))
            request = ListChanges(thread=thread, scope=scope, run=run)
            listed = await self._link.call(operations.DIFF_LIST, request)
            if scope == "run" and listed.run and listed.run not in self._run_numbers:
                shown = await self._link.call(operations.RUN_SHOW, ShowRun(run=listed.run))
                self._run_numbers[listed.run] = shown.number
        except TreadleError as error:
            if asked == (self._thread, self.scope, self._run):
                self._say(explain(error), retry=True)
            return
        if asked == (self._thread, self.scope, self._run):
            self.comments = comments.items
            self._present(thread, listed)

    def _present(self, thread: str, listed: Changes) -> None:
        if self.scope == "run" and self.listed and listed.run != self.listed.run:
            self.view.clear()
        if listed != self.listed:
            self.listed = listed
            patches = None
            if listed.before and listed.after:
                patches = Patches(self._link, thread, listed.before, listed.after)
            self.view.show_changes(patches, listed.items, listed.skipped)
            self._summarise(listed)
        self.view.show_comments(self.comments)
        if self._wanted_path:
            self.view.go_to_file(self._wanted_path)
            self._wanted_path = None
        no_run = self.scope == "run" and listed.run is None
        nothing = "Changes appear here when a run ends." if no_run else _NOTHING[self.scope]
        self._say("" if listed.items else nothing)
        self._show_footer()

    def _summarise(self, listed: Changes) -> None:
        """Only the thread's own work is counted, as in the sidebar."""
        clear(self._summary)
        own = [change for change in listed.items if not change.meanwhile]
        if self.scope == "run" and listed.run and self._run_numbers[listed.run]:
            self._scope_button.setText(f"Run {self._run_numbers[listed.run]} ▾")
        if own:
            self._summary.addWidget(ElidedLabel(wording.counted(len(own), "file"), "muted"))
        added, removed = sum(each.added for each in own), sum(each.removed for each in own)
        for text, tone in wording.line_counts(added, removed):
            self._summary.addWidget(label(text, tone))

    def _say(self, text: str, *, retry: bool = False) -> None:
        self._word.setText(text)
        self._retry.setVisible(retry)
        self._notice.setVisible(bool(text))

    def _show_footer(self) -> None:
        writing = not self.editor.isHidden()
        count = len(self.comments)
        any_changes = bool(self.listed and self.listed.items)
        hint = "Click a line number to comment"
        self._count.setText(wording.counted(count, "comment") if count else hint)
        self._mark.setVisible(any_changes and self._reviewed_tree is not None)
        self._send.setVisible(count > 0)
        self._review.setVisible(not writing)
        self._footer.setVisible(writing or any_changes or count > 0)
        self.view.commenting = writing
        self.view.viewport().update()

    @property
    def _reviewed_tree(self) -> str | None:
        """One run's diff does not show the runs before it, so it cannot vouch for them."""
        if self.listed is None:
            return None
        whole = self.scope != "run" or self._run_numbers.get(self.listed.run or "") == 1
        return self.listed.after if whole else None

    def _offer_scopes(self) -> None:
        popover = Popover(self._scope_button, "Scope", width=300)
        for scope, title in _TITLES.items():
            choose = partial(self._start_over, scope, None)
            popover.add_option(title, choose, detail=_MEANINGS[scope], chosen=scope == self.scope)
        popover.open()

    def _set_split(self, split: bool) -> None:
        for each, button in self._layouts.items():
            button.setChecked(each == split)
        saved_state().setValue(_SPLIT, split)
        self.view.set_split(split)

    def _mark_reviewed(self) -> None:
        async def mark(request: MarkReviewed) -> None:
            await self._link.call(operations.DIFF_MARK_REVIEWED, request)
            self._show_what_is_new(request.thread)

        if self._thread and (tree := self._reviewed_tree):
            self._link.spawn(mark(MarkReviewed(thread=self._thread, tree=tree)), self)

    def _send_review(self) -> None:
        if self._thread:
            sheet = ReviewSheet(self._link, self, self._thread, self.comments, self._reviewed_tree)
            sheet.accepted.connect(partial(self._show_what_is_new, self._thread))
            sheet.open()

    def _show_what_is_new(self, thread: str) -> None:
        if thread == self._thread:
            self._start_over("unreviewed", None)

    def _remove_comment(self, comment: Comment) -> None:
        request = RemoveComment(comment=comment.id)
        self._link.spawn(self._link.call(operations.COMMENT_REMOVE, request), self)

    def _revert(self, path: str, hunk: int | None) -> None:
        if self._thread and self.listed and self.listed.run:
            ask_to_revert(self._link, self, self._thread, self.listed.run, [path], hunk)

    def _open_file(self, path: str) -> None:
        async def open_file(request: ShowThread) -> None:
            thread = await self._link.call(operations.THREAD_SHOW, request)
            file = str(PurePath(thread.workspace, path))
            await open_in_editor(self._link, thread.host, file, is_file=True)

        if self._thread:
            self._link.spawn(open_file(ShowThread(thread=self._thread)), self)
