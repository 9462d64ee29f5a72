"""An overview of the keys."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QWidget

from treadle.ui.commands.table import COMMANDS, Group
from treadle.ui.kit.controls import SMALL, label
from treadle.ui.kit.layouts import STRETCH, Scroller, column, row
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.wording import key_names
from treadle_engine.contracts.system import Settings

_AROUND_THE_LIST = 160


def show_shortcuts(link: EngineLink, parent: QWidget) -> None:
    def group(name: Group) -> QBoxLayout:
        commands = [each for each in COMMANDS[name] if each.shortcut]
        keys = {each.title.rstrip("…"): key_names(each.keys(link.settings)) for each in commands}
        return _section(name, keys)

    writing = _section("Message", _writing_keys(link.settings))
    left = column(writing, group("Work"), group("Thread"), STRETCH, spacing=16)
    right = column(
        group("Go"), group("Project"), group("View"), group("Treadle"), STRETCH, spacing=16
    )
    content = QWidget()
    columns = row(left, right, on=content, spacing=32, margins=(0, 0, 8, 0))
    columns.setStretch(0, 1)
    columns.setStretch(1, 1)
    scroller = Scroller(content, up_to=parent.window().height() - _AROUND_THE_LIST)
    scroller.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    scroller.setAccessibleName("Shortcuts")
    sheet = Sheet(link, parent, "Keyboard shortcuts", dismiss="Close", width=720)
    sheet.body.addWidget(scroller)
    sheet.open()


def _writing_keys(settings: Settings) -> dict[str, str]:
    enter_sends = settings.send_key == "enter"
    return {
        "Send or queue": "Enter" if enter_sends else "Ctrl+Enter",
        "New line": "Shift+Enter" if enter_sends else "Enter",
        "Recall an earlier message": "Up",
        "Mention a file or a thread": "@",
        "The agent’s commands": "/",
        "Paste as plain text": "Ctrl+Shift+V",
    }


def _section(name: str, keys_by_title: dict[str, str]) -> QBoxLayout:
    lines = column(label(name, "muted", scale=SMALL, strong=True), spacing=4)
    for title, keys in keys_by_title.items():
        cap = label(keys, "muted", scale=SMALL)
        cap.setProperty("role", "key")
        line = row(label(title, wrap=True), cap)
        line.setStretch(0, 1)
        lines.addLayout(line)
    return lines
