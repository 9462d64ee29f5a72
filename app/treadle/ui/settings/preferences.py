"""The pages of plain settings. Each change is saved as it is made."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QLineEdit, QWidget
from shiboken6 import isValid

from treadle.ui.desktop.services import missing_services
from treadle.ui.failures import explain
from treadle.ui.kit.segments import Segments
from treadle.ui.kit.stepper import Stepper
from treadle.ui.kit.switch import Switch
from treadle.ui.link import EngineLink
from treadle.ui.settings.page import Caution, card, page
from treadle_engine.contracts import operations
from treadle_engine.contracts.system import UpdateSettings

Setting = tuple[str, str, QWidget]


class Preferences(QObject):
    failed = Signal(str)

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self._link = link
        self._showers: dict[str, Callable[[Any], object]] = {}
        # What the user chose, until the feed says the same: an older echo must not undo it.
        self._unconfirmed: dict[str, object] = {}
        link.settings_changed.connect(self._show_settings)

    def appearance_page(self) -> QWidget:
        themes = {"system": "System", "light": "Light", "dark": "Dark"}
        size = Stepper("Text size", 80, 200, step=10, unit="%")
        settings = card(
            self._choice("theme", "Theme", "System follows your desktop.", themes),
            self._number("text_percent", "Relative to your system's font.", size),
        )
        return page("Appearance", "How Treadle looks, in every window.", settings)

    def sending_page(self) -> QWidget:
        keys = {"enter": "Enter", "ctrl_enter": "Ctrl+Enter"}
        runs = Stepper("Runs at work at once", 1, 1000)
        waiting = "More are queued. A run that waits for you does not count."
        settings = card(
            self._choice("send_key", "Send with", "Shift+Enter always breaks the line.", keys),
            self._number("working_runs", waiting, runs),
        )
        return page("Sending", "How a message leaves, and when its run starts.", settings)

    def editor_page(self) -> QWidget:
        command = QLineEdit(self._link.settings.editor, placeholderText="The first one found")
        command.setAccessibleName("Editor command")
        command.setMinimumWidth(240)
        command.textEdited.connect(lambda text: self._save("editor", text.strip()))
        meaning = "Such as “code --new-window”. The path is added at the end."
        return page("Editor", "What Open in editor starts.", card(("Command", meaning, command)))

    def notifications_page(self) -> QWidget:
        missing = Caution()

        async def read_missing() -> None:
            missing.say("\n".join(await missing_services()))

        self._link.spawn(read_missing(), missing)
        notices = card(
            self._switch("notify_needs_you", "A thread needs you", "An approval or a question."),
            self._switch("notify_failed", "A run failed", "With the reason."),
            self._switch("notify_finished", "A run finished", "Its answer is ready to read."),
        )
        closing = "Closing the window leaves the work running, when there is a tray."
        tray = card(self._switch("close_to_tray", "Close to the tray", closing))
        about = "Each is shown once, and never for the thread that you are looking at."
        return page("Notifications", about, missing, notices, tray)

    def _switch(self, field: str, name: str, meaning: str) -> Setting:
        switch = Switch(name)
        self._bind(field, switch.setChecked)
        switch.clicked.connect(lambda on: self._save(field, on))
        return name, meaning, switch

    def _choice(self, field: str, name: str, meaning: str, titles: Mapping[str, str]) -> Setting:
        segments = Segments(name, titles, "")
        self._bind(field, segments.show_value)
        segments.chosen.connect(lambda: self._save(field, segments.value))
        return name, meaning, segments

    def _number(self, field: str, meaning: str, stepper: Stepper) -> Setting:
        def show(value: int) -> None:
            with QSignalBlocker(stepper.number):
                stepper.number.setValue(value)

        self._bind(field, show)
        stepper.number.valueChanged.connect(lambda value: self._save(field, value))
        return stepper.number.accessibleName(), meaning, stepper

    def _bind(self, field: str, show: Callable[[Any], object]) -> None:
        self._showers[field] = show
        show(getattr(self._link.settings, field))

    def _show_settings(self) -> None:
        for field, show in self._showers.items():
            value = getattr(self._link.settings, field)
            if self._unconfirmed.get(field, value) == value:
                self._unconfirmed.pop(field, None)
                show(value)

    def _save(self, field: str, value: object) -> None:
        async def save() -> None:
            try:
                request = UpdateSettings.model_validate({field: value})
                await self._link.call(operations.SETTINGS_UPDATE, request)
            except Exception as error:
                if not isValid(self):
                    raise
                self._unconfirmed.pop(field, None)
                self._show_settings()
                self.failed.emit(explain(error))

        self._unconfirmed[field] = value
        self._link.spawn(save(), self._link)
