"""The composer: the message, and Send, Steer and Stop."""

from PySide6.QtWidgets import QFrame

from treadle.ui.composer.drafts import Draft
from treadle.ui.composer.editor import Editor
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, paragraph, restyle, tooltip
from treadle.ui.kit.layouts import column, row
from treadle.ui.theme import theme
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.threads import StopThread


class Composer(QFrame):
    def __init__(self, watch: ThreadWatch, draft: Draft) -> None:
        super().__init__()
        self.draft = draft
        self._watch = watch
        self.setProperty("role", "composer")
        self.editor = Editor()
        self.problem = paragraph(tone="danger")
        self.status = ElidedLabel(tone="muted", scale=SMALL)
        self.stop_button = Button("Stop", self.stop)
        self.steer_button = Button("Steer", self.steer)
        self.steer_button.setToolTip("Add this to the turn that is running")
        self.send_button = Button("Send", self.send, "primary")
        controls = row(
            self.status, self.stop_button, self.steer_button, self.send_button, margins=(2, 0, 0, 0)
        )
        controls.setStretch(0, 1)
        column(self.editor, self.problem, controls, on=self, spacing=4, margins=(10, 10, 10, 10))
        self.setFocusProxy(self.editor)

        self._show_draft()
        self.editor.textChanged.connect(self._take_text)
        self.editor.submitted.connect(self.send)
        self.editor.focus_changed.connect(self._show_focus)
        draft.replaced.connect(self._show_draft)
        draft.changed.connect(self._show_state)
        draft.refused.connect(watch.refresh)
        watch.activity_changed.connect(self._show_state)
        watch.preflight_changed.connect(self._show_state)
        self._show_state()

    @property
    def can_stop(self) -> bool:
        live = self._watch.activity.live if self._watch.activity else None
        return live is not None and live.status != "stopping"

    @property
    def can_steer(self) -> bool:
        return self._watch.activity is not None and self._watch.activity.can_steer

    def send(self) -> None:
        if self.send_button.isEnabled():
            self.draft.send()

    def steer(self) -> None:
        if self.can_steer:
            self.draft.send(steer=True)

    def stop(self) -> None:
        link = self._watch.link
        live = self._watch.activity.live if self._watch.activity else None
        request = StopThread(thread=self._watch.thread_id, run=live.id if live else None)
        link.spawn(link.call(operations.THREAD_STOP, request), link)

    def _take_text(self) -> None:
        if (text := self.editor.text()) != self.draft.text:
            self.draft.edit(text)

    def _show_draft(self) -> None:
        self.editor.blockSignals(True)
        self.editor.show_text(self.draft.text)
        self.editor.blockSignals(False)

    def _show_focus(self, focused: bool) -> None:
        restyle(self, "focused", focused)

    def _show_state(self) -> None:
        activity, preflight, draft = self._watch.activity, self._watch.preflight, self.draft
        live = activity and activity.live
        blocker = preflight.blockers[0].message if preflight and preflight.blockers else ""
        has_message = bool(draft.text.strip()) and not draft.sending
        commands = bool(preflight and preflight.agent.runs_commands)

        self.editor.setPlaceholderText(self._invitation(commands))
        self.editor.setFont(theme().mono_font() if commands else theme().ui_font())
        self.stop_button.setVisible(live is not None)
        self.stop_button.setEnabled(self.can_stop)
        self.stop_button.setText("Stopping…" if live and live.status == "stopping" else "Stop")
        self.steer_button.setVisible(self.can_steer)
        self.steer_button.setEnabled(has_message)
        self.send_button.setText("Queue" if live else "Send")
        self.send_button.setEnabled(has_message and not blocker)
        self.send_button.setToolTip(tooltip(blocker))
        self.send_button.setAccessibleDescription(blocker)
        self.problem.setText(draft.refusal or draft.save_problem)
        self.problem.setVisible(bool(self.problem.text()))
        if draft.sending:
            self.status.setText("Sending…")
        elif draft.text and draft.saved:
            self.status.setText(
                "Draft saved. Clear the blocker to send." if blocker else "Draft saved"
            )
        elif not draft.text:
            self.status.setText("")

    def _invitation(self, commands: bool) -> str:
        activity = self._watch.activity
        if commands:
            return "Run a command"
        if activity and activity.live:
            return (
                "Queue a follow-up, or steer this turn" if self.can_steer else "Queue a follow-up"
            )
        if activity and activity.thread.runs:
            return "Describe the next outcome"
        return "Describe the outcome"
