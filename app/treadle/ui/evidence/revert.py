"""The sheet that shows what a revert would do, and then asks for exactly that."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from treadle.ui import wording
from treadle.ui.evidence.diff_view import DiffView
from treadle.ui.evidence.patch import visible
from treadle.ui.evidence.patches import Patches
from treadle.ui.failures import explain
from treadle.ui.kit.controls import Button, label, paragraph
from treadle.ui.kit.layouts import column, row
from treadle.ui.kit.sheet import Sheet
from treadle.ui.kit.toast import Toast
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.work.wording import file_names
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import SHELL_AGENT
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.review import ListChanges, PreviewRevert, Revert, RevertPreview
from treadle_engine.contracts.runs import ShowRun
from treadle_engine.contracts.threads import ShowThread

_CONFLICTS_NAMED = 8
_ROWS_SHOWN = 4
_PATH = Qt.ItemDataRole.UserRole
_EXPLANATION = "Later work stays as it is, and you can undo this afterwards."
_MOVED = "The files changed while this was open, so nothing was reverted. Look again."


def ask_to_revert(
    link: EngineLink,
    parent: QWidget,
    thread_id: str,
    run_id: str,
    paths: list[str] | None = None,
    hunk: int | None = None,
) -> None:
    RevertSheet(link, parent, thread_id, PreviewRevert(run=run_id, paths=paths, hunk=hunk)).open()


class RevertSheet(Sheet):
    def __init__(
        self, link: EngineLink, parent: QWidget, thread_id: str, choice: PreviewRevert
    ) -> None:
        super().__init__(link, parent, _title(choice), _EXPLANATION, width=680)
        self.preview: RevertPreview | None = None
        self._thread = thread_id
        self._asked = self._choice = choice
        self._previewer = Refresher(link, self, self._read_preview)
        self._effect = label("Working out what would change…", strong=True, wrap=True)
        self._conflicts = paragraph(tone="danger")
        self.view = DiffView(link, margin=0)
        self.view.setMinimumHeight(140)
        self.others = QListWidget()
        self.others.setProperty("role", "choices")
        self.others.setAccessibleName("Also changed meanwhile")
        self.others.itemChanged.connect(self._choose_again)
        self._meanwhile = QWidget()
        why = "Also changed meanwhile. These stay, unless you tick them."
        column(label(why, "muted", wrap=True), self.others, on=self._meanwhile, spacing=4)
        self._unreported: list[str] = []
        self._doubt = paragraph(tone="warning")
        self._doubts = QWidget()
        self._spare = Button("", self._leave_unreported_out)
        row(self._doubt, self._spare, on=self._doubts).setStretch(0, 1)
        parts = (self._conflicts, self._doubts, self._effect, self.view)
        self.body.addLayout(column(*parts, spacing=4), 1)
        self.body.addWidget(self._meanwhile)
        self._leave_out = Button("", self._leave_conflicts_out)
        self._confirm = Button("Revert", self._confirmed, "primary")
        self.add_button(self._leave_out)
        self.add_button(self._confirm)
        for widget in (self._conflicts, self._doubts, self._meanwhile, self._leave_out):
            widget.hide()
        self._left_out: set[str] = set()
        self._choose_again()

    def open(self) -> None:
        super().open()
        room = self.parentWidget()
        self.resize(self.width(), min(560, room.height() - 40) if room else 560)

    def _choose_again(self) -> None:
        self.preview = None
        self._confirm.setEnabled(False)
        self._previewer.request()

    def _ticked(self) -> list[str]:
        items = map(self.others.item, range(self.others.count()))
        return [item.data(_PATH) for item in items if item.checkState() == Qt.CheckState.Checked]

    def _leave_conflicts_out(self) -> None:
        if self.preview:
            self._left_out.update(self.preview.conflicts)
            self._choose_again()

    def _leave_unreported_out(self) -> None:
        self._left_out.update(self._unreported)
        self._choose_again()

    async def _read_unreported(self) -> set[str]:
        """Shell reports no files, so its silence says nothing."""
        thread = await self._link.call(operations.THREAD_SHOW, ShowThread(thread=self._thread))
        if thread.agent == SHELL_AGENT:
            return set()
        run = await self._link.call(operations.RUN_SHOW, ShowRun(run=self._asked.run))
        return {each.path for each in run.changes if not (each.reported or each.meanwhile)}

    async def _current_choice(self) -> PreviewRevert:
        if not self._ticked() and not self._left_out:
            return self._asked
        paths = self._asked.paths
        if paths is None:
            request = ListChanges(thread=self._thread, scope="run", run=self._asked.run)
            changes = (await self._link.call(operations.DIFF_LIST, request)).items
            paths = [change.path for change in changes if not change.meanwhile]
        chosen = [path for path in paths + self._ticked() if path not in self._left_out]
        return self._asked.model_copy(update={"paths": chosen})

    async def _read_preview(self) -> None:
        wishes = (self._ticked(), set(self._left_out))
        try:
            choice = await self._current_choice()
            preview = await self._link.call(operations.RUN_PREVIEW_REVERT, choice)
            unreported = await self._read_unreported()
        except TreadleError as error:
            self._effect.setText("This cannot be reverted now.")
            self.view.clear()
            self.show_problem(explain(error))
            return
        if wishes == (self._ticked(), self._left_out):
            self._choice, self.preview = choice, preview
            self._unreported = [each.path for each in preview.items if each.path in unreported]
            self._present(preview)

    def _present(self, preview: RevertPreview) -> None:
        patches = Patches(self._link, self._thread, preview.before, preview.after)
        changes = [each.model_copy(update={"meanwhile": False}) for each in preview.items]
        self.view.show_changes(patches, changes, [])
        files = wording.counted(len(changes), "file")
        self._effect.setText(
            f"The revert would change {files}" if changes else "There is nothing to revert."
        )
        self._effect.setVisible(not preview.conflicts)
        self._doubt.setText(
            f"The agent did not report changing {file_names(self._unreported)}. "
            "Only the timing points to this run, so the edits may be your own."
        )
        self._spare.setText("Leave it out" if len(self._unreported) == 1 else "Leave them out")
        self._doubts.setVisible(bool(self._unreported))
        self._conflicts.setText(_in_the_way(preview.conflicts))
        self._conflicts.setVisible(bool(preview.conflicts))
        which = "that file" if len(preview.conflicts) == 1 else "those files"
        self._leave_out.setText(f"Leave {which} out")
        self._leave_out.setVisible(bool(preview.conflicts and changes))
        self._confirm.setEnabled(bool(changes) and not preview.conflicts)
        if preview.left and self._asked.paths is None and not self.others.count():
            self._offer(preview.left)

    def _offer(self, paths: list[str]) -> None:
        for path in paths:
            item = QListWidgetItem(visible(path))
            item.setData(_PATH, path)
            item.setCheckState(Qt.CheckState.Unchecked)
            self.others.addItem(item)
        self.others.setFixedHeight(min(len(paths), _ROWS_SHOWN) * self.others.sizeHintForRow(0) + 8)
        self._meanwhile.show()

    def _confirmed(self) -> None:
        if self.preview:
            self.problem.hide()
            self._confirm.setEnabled(False)
            self._link.spawn(self._revert(self.preview), self)

    async def _revert(self, preview: RevertPreview) -> None:
        choice = self._choice
        request = Revert(run=choice.run, paths=choice.paths, hunk=choice.hunk, tree=preview.before)
        try:
            job = await self._link.call(operations.RUN_REVERT, request)
        except TreadleError as error:
            problem = _MOVED if error.code == Code.STALE else explain(error)
        else:
            if job.status == "succeeded":
                Toast(self.parentWidget() or self, job.summary)
                self.accept()
                return
            problem = job.error.message if job.error else job.summary
        self.show_problem(problem)
        self._choose_again()


def _title(choice: PreviewRevert) -> str:
    if choice.paths is None:
        return "Revert this run?"
    if len(choice.paths) != 1:
        return f"Revert {wording.counted(len(choice.paths), 'file')}?"
    path = visible(choice.paths[0])
    return f"Revert {path}?" if choice.hunk is None else f"Revert this hunk of {path}?"


def _in_the_way(paths: list[str]) -> str:
    named = ", ".join(map(visible, paths[:_CONFLICTS_NAMED]))
    if len(paths) > _CONFLICTS_NAMED:
        named += f" and {len(paths) - _CONFLICTS_NAMED:,} more"
    return (
        f"Later work is in the way in {named}, and reverting would destroy it. "
        "Revert the later change first, or ask the agent to take this one out."
    )
