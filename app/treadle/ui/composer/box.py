"""The composer: the message, its attachments, and Send, Steer and Stop."""

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtWidgets import QFrame

from treadle.ui.attachments.chips import Chips
from treadle.ui.attachments.unsent import Slot
from treadle.ui.composer.attaching import Attaching
from treadle.ui.composer.completion import Completion
from treadle.ui.composer.drafts import Draft
from treadle.ui.composer.editor import Editor
from treadle.ui.composer.history import History
from treadle.ui.composer.message_check import MessageCheck
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.kit.controls import SMALL, Button, label, paragraph, restyle, tooltip
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.overview import Overview
from treadle.ui.remote.absence import absence_of
from treadle.ui.theme import theme
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.preflight import Fix
from treadle_engine.contracts.runs import Run
from treadle_engine.contracts.threads import StopThread

_KEY_NAMES = {"enter": "Enter", "ctrl_enter": "Ctrl+Enter"}
_REFUSALS_SHOWN = 3
_NO_ENGINE = "Treadle's engine is not running."
_ABOUT_RACES = "Send this to several agents or models, and compare"


class Composer(QFrame):
    sent = Signal()
    """The user sent or steered from this composer. The engine may still refuse."""

    def __init__(self, watch: ThreadWatch, overview: Overview, draft: Draft) -> None:
        super().__init__()
        self.draft = draft
        self._watch = watch
        self._steered_text: str | None = None
        self.setProperty("role", "composer")
        self.editor = Editor(self.take)
        self.chips = Chips(watch.link, self.editor)
        self.problem = paragraph(tone="danger")
        self.status = label(tone="muted", scale=SMALL)
        self.attach_button = Button("+ Attach", self._offer_pickers, "quiet", name="Attach")
        self.race_button = Button("Race…", variant="quiet")
        self.stop_button = Button("Stop", self.stop)
        self.steer_button = Button("Steer", self.steer)
        self.steer_button.setToolTip("Add this to the turn that is running")
        self.send_button = Button("Send", self.send, "primary")
        buttons = (self.stop_button, self.steer_button, self.send_button)
        controls = row(self.attach_button, self.race_button, STRETCH, self.status, *buttons)
        parts = (self.chips, self.editor, self.problem, controls)
        column(*parts, on=self, spacing=4, margins=(10, 10, 10, 10))
        self.setFocusProxy(self.editor)

        self._attaching = Attaching(watch, draft.attachments, self.editor)
        self._check = MessageCheck(watch, draft, self)
        # The later of the two sees a key first.
        self._history = History(watch, self.editor)
        self.completion = Completion(watch, overview, self.editor, self)
        self.completion.thread_chosen.connect(draft.attachments.add_excerpt)
        self._show_text()
        self._connect()
        self._show_attachments()
        self._show_state()

    def _connect(self) -> None:
        self.editor.textChanged.connect(self._take_text)
        self.editor.submitted.connect(self.send)
        self.editor.focus_changed.connect(self._show_focus)
        self.editor.paste_refused.connect(self._show_refusal)
        self.chips.remove_requested.connect(self._remove)
        self.draft.edited.connect(self._show_text)
        self.draft.changed.connect(self._show_state)
        self.draft.attachments.changed.connect(self._show_attachments)
        self._watch.activity_changed.connect(self._show_state)
        self._watch.preflight_changed.connect(self._show_state)
        self._watch.message_fix_requested.connect(self._apply_fix)
        self._watch.link.settings_changed.connect(self._show_state)
        enrolled(self._watch.link).changed.connect(self._show_state)
        theme().changed.connect(self._show_state)

    @property
    def runs_commands(self) -> bool:
        return self._watch.runs_commands

    @property
    def _live(self) -> Run | None:
        return self._watch.activity.live if self._watch.activity else None

    @property
    def _is_side_chat(self) -> bool:
        return self._watch.activity is not None and self._watch.activity.thread.side_chat

    @property
    def _is_manager(self) -> bool:
        return self._watch.activity is not None and self._watch.activity.thread.manager

    @property
    def can_stop(self) -> bool:
        is_going = self._live is not None and self._live.status != "stopping"
        return is_going and not self._watch.link.is_lost

    @property
    def can_steer(self) -> bool:
        return self._watch.activity is not None and self._watch.activity.can_steer

    def send(self) -> None:
        if not self._check.surely_blocks:
            self._send(steer=False)

    def steer(self) -> None:
        if self.can_steer:
            self._send(steer=True)

    def stop(self) -> None:
        link, live = self._watch.link, self._live
        request = StopThread(thread=self._watch.thread_id, run=live.id if live else None)
        link.spawn(link.call(operations.THREAD_STOP, request), link)

    def take(self, offer: QMimeData) -> bool:
        """Attach what was dropped or pasted. False when it is simply text."""
        return self._attaching.take(offer)

    def choose_files(self) -> None:
        self._attaching.choose_files()

    def _offer_pickers(self) -> None:
        self._attaching.offer_pickers(self.attach_button)

    def _send(self, *, steer: bool, allow_secret: bool = False) -> None:
        if self._watch.link.is_lost:
            self._show_refusal(f"Not sent. {_NO_ENGINE}")
        elif self.draft.can_send:
            self._steered_text = self.draft.text if steer else None
            self.draft.send(steer=steer, allow_secret=allow_secret)
            self.sent.emit()

    def _remove(self, slot: Slot) -> None:
        self.editor.setFocus()
        self.draft.remove(slot)

    def _apply_fix(self, fix: Fix) -> None:
        if fix.kind == "allow_secret":
            was_steer = self.can_steer and self._steered_text == self.draft.text
            self._send(steer=was_steer, allow_secret=True)
            self.editor.setFocus()
            return
        for slot in self.draft.attachments.slots:
            if slot.attachment and slot.attachment.id == fix.subject:
                self._remove(slot)

    def _take_text(self) -> None:
        if (text := self.editor.text()) != self.draft.text:
            self.draft.edit(text)

    def _show_text(self) -> None:
        if self.editor.text() != self.draft.text:
            self.completion.close()
            self.editor.blockSignals(True)
            self.editor.show_text(self.draft.text)
            self.editor.blockSignals(False)

    def _show_attachments(self) -> None:
        self.chips.show_slots(self.draft.attachments.slots)

    def _show_refusal(self, reason: str) -> None:
        self.draft.refusal = reason
        self._show_state()

    def _show_focus(self, focused: bool) -> None:
        restyle(self, "focused", focused)

    def _show_state(self) -> None:
        blockers = self._watch.preflight.blockers if self._watch.preflight else []
        self.chips.mark(blockers)
        self.attach_button.setVisible(not self.runs_commands)
        self._show_editor()
        self._show_race()
        blocker = blockers[0].message if blockers else ""
        self._show_sending(_NO_ENGINE if self._watch.link.is_lost else blocker)
        self._show_draft()

    def _show_editor(self) -> None:
        self.editor.send_key = self._watch.link.settings.send_key
        self.editor.invite(self._invitation())
        font = theme().mono_font() if self.runs_commands else theme().ui_font()
        if font != self.editor.font():
            self.editor.setFont(font)

    def _show_race(self) -> None:
        cannot_race = self.runs_commands or self._live or self._is_side_chat or self._is_manager
        absence = absence_of(self._watch.link, self._watch.host)
        not_now = absence.puts_off("You can start a race") if absence else ""
        if self._watch.link.is_lost:
            not_now = _NO_ENGINE
        self.race_button.setVisible(not cannot_race)
        self.race_button.setEnabled(not not_now)
        self.race_button.setToolTip(tooltip(not_now or _ABOUT_RACES))
        self.race_button.setAccessibleDescription(not_now)

    def _show_sending(self, blocker: str) -> None:
        live = self._live
        self.stop_button.setVisible(live is not None)
        self.stop_button.setEnabled(self.can_stop)
        self.stop_button.setText("Stopping…" if live and live.status == "stopping" else "Stop")
        self.steer_button.setVisible(self.can_steer)
        self.steer_button.setEnabled(self.draft.can_send and not self._watch.link.is_lost)
        self.send_button.setText("Queue" if live else "Send")
        self.send_button.setEnabled(self.draft.can_send and not blocker)
        self.send_button.setToolTip(tooltip(blocker or _KEY_NAMES[self.editor.send_key]))
        self.send_button.setAccessibleDescription(blocker)

    def _show_draft(self) -> None:
        self.problem.setText(self._problems())
        self.problem.setVisible(bool(self.problem.text()))
        if self.draft.sending:
            self.status.setText("Sending…")
        elif self.draft.save_problem or not self.draft.can_send:
            self.status.setText("")
        elif self.draft.saved:
            self.status.setText("Draft saved")

    def _problems(self) -> str:
        refusals = self.draft.attachments.refusals
        lines = [self.draft.refusal or self.draft.save_problem, *refusals[:_REFUSALS_SHOWN]]
        if more := len(refusals[_REFUSALS_SHOWN:]):
            lines.append(f"{more} more could not be attached.")
        return "\n".join(filter(None, lines))

    def _invitation(self) -> str:
        activity = self._watch.activity
        if self.runs_commands:
            return "Run a command"
        if self._live and self.can_steer:
            return "Queue a follow-up, or steer this turn"
        if self._live:
            return "Queue a follow-up"
        if self._is_side_chat:
            return "Ask a quick question"
        if self._is_manager:
            return "Describe work for this manager to split among child threads"
        if activity and activity.thread.runs:
            return "Describe the next outcome"
        return "Describe the outcome"
