"""The composer of a foreign thread that has no stand-in yet, and so no draft in the engine."""

import hashlib
import uuid
from pathlib import PurePath

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from treadle.ui.composer.editor import Editor
from treadle.ui.failures import explain
from treadle.ui.foreign.gate import Gate
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, frame, paragraph, restyle
from treadle.ui.kit.layouts import column, row
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.remote.absence import absence_of
from treadle.ui.saved_state import saved_state
from treadle_engine.contracts.relay import RelayThread, SendRelay


class Unsent(QObject):
    """The user's own words, kept with the window's state until the engine has them."""

    changed = Signal()
    sent = Signal()

    def __init__(self, link: EngineLink, locator: str, parent: QObject) -> None:
        super().__init__(parent)
        self._link = link
        self._locator = locator
        self._place = f"unsent/{hashlib.sha256(locator.encode()).hexdigest()}"
        self.text = str(saved_state().value(f"{self._place}/text", ""))
        self._key = str(saved_state().value(f"{self._place}/key", ""))
        self.sending = False
        self.refusal = ""

    def edit(self, text: str) -> None:
        """A key stands for one text, so a send that is repeated is known and a new one is not."""
        self.text, self._key, self.refusal = text, uuid.uuid4().hex, ""
        state = saved_state()
        state.remove(self._place)
        if text:
            state.setValue(f"{self._place}/text", text)
            state.setValue(f"{self._place}/key", self._key)
        self.changed.emit()

    def send(self, gate: Gate, *, allow_secret: bool = False) -> None:
        if self.text.strip() and not self.sending:
            self.sending, self.refusal = True, ""
            self._link.spawn(self._send(gate, allow_secret), self)
            self.changed.emit()

    async def _send(self, gate: Gate, allow_secret: bool) -> None:
        try:
            await gate.send(
                SendRelay(
                    key=self._key, target=self._locator, text=self.text, allow_secret=allow_secret
                )
            )
        except Exception as error:
            self.sending, self.refusal = False, f"Not sent. {explain(error)}"
            self.changed.emit()
        else:
            self.sending = False
            self.edit("")
            self.sent.emit()


class FirstMessage(QWidget):
    def __init__(
        self, link: EngineLink, overview: Overview, thread: RelayThread, unsent: Unsent
    ) -> None:
        super().__init__()
        self._link = link
        self._unsent = unsent
        can_continue = "follow_up" in thread.intents
        self.gate = Gate(link)
        self.editor = Editor(lambda _: False)
        self.editor.invite("Continue this thread" if can_continue else "")
        self.editor.show_text(unsent.text)
        self._problem = paragraph(tone="danger")
        self.send_button = Button("Send", self._send, "primary")
        agent = overview.foreign.agent_title(thread.agent)
        outlook = (
            f"{agent} goes on in {PurePath(thread.workspace).name}, with all that was said above."
        )
        if not can_continue:
            outlook = f"{agent} offers no way to continue a thread, so this one can only be read."
        self._usual_outlook = outlook
        self._outlook = ElidedLabel(outlook, "muted", scale=SMALL)
        controls = row(self._outlook, self.send_button)
        controls.setStretch(0, 1)
        controls.setContentsMargins(2, 0, 0, 0)
        self._box = frame("composer")
        parts = (self.editor, self._problem, controls)
        column(*parts, on=self._box, spacing=4, margins=(10, 10, 10, 10))
        column(self.gate, self._box, on=self, margins=(0, 8, 0, 16))
        self.gate.agent, self.gate.host = thread.agent, thread.host
        self.gate.closed.setVisible(thread.confirm_closed)
        self._box.setEnabled(can_continue)
        self.setFocusProxy(self.editor)
        self.editor.textChanged.connect(self._take_text)
        self.editor.submitted.connect(self._send)
        self.editor.focus_changed.connect(self._show_focus)
        self.gate.retry_requested.connect(self._send)
        self.gate.secret_allowed.connect(self._send_secret)
        unsent.changed.connect(self._show_state)
        enrolled(link).changed.connect(self._show_state)
        link.settings_changed.connect(self._show_state)
        self._show_state()

    def _send(self) -> None:
        if not absence_of(self._link, self.gate.host):
            self._unsent.send(self.gate)

    def _send_secret(self) -> None:
        self._unsent.send(self.gate, allow_secret=True)

    def _take_text(self) -> None:
        if self.editor.text() != self._unsent.text:
            self._unsent.edit(self.editor.text())

    def _show_focus(self, focused: bool) -> None:
        restyle(self._box, "focused", focused)

    def _show_state(self) -> None:
        unsent = self._unsent
        if self.editor.text() != unsent.text:
            self.editor.show_text(unsent.text)
        self.editor.send_key = self._link.settings.send_key
        self.editor.setReadOnly(unsent.sending)
        self.send_button.setText("Sending…" if unsent.sending else "Send")
        absence = absence_of(self._link, self.gate.host)
        held = absence.puts_off("You can send") if absence else ""
        self._outlook.setText(held or self._usual_outlook)
        self.send_button.setAccessibleDescription(held)
        self.send_button.setEnabled(bool(unsent.text.strip()) and not (unsent.sending or held))
        self._problem.setText(unsent.refusal)
        self._problem.setVisible(bool(unsent.refusal))
