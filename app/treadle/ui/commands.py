"""Every command of the window, declared once. Menus and shortcuts are made from this table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

if TYPE_CHECKING:
    from treadle.ui.workbench import Workbench

Group = Literal["thread", "run", "project", "go", "app"]
GROUPS: tuple[Group, ...] = ("thread", "run", "project", "go", "app")


@dataclass(frozen=True)
class Command:
    group: Group
    title: str
    shortcut: str
    run: Callable[["Workbench"], object]
    offered: Callable[["Workbench"], object] = lambda bench: bench.open_thread


def _always(_: "Workbench") -> bool:
    return True


COMMANDS = [
    Command("thread", "Rename thread…", "F2", lambda bench: bench.rename_thread()),
    Command(
        "thread",
        "Pin thread",
        "",
        lambda bench: bench.pin_thread(True),
        lambda bench: bench.open_thread and not bench.open_thread.pinned,
    ),
    Command(
        "thread",
        "Unpin thread",
        "",
        lambda bench: bench.pin_thread(False),
        lambda bench: bench.open_thread and bench.open_thread.pinned,
    ),
    Command(
        "run",
        "Steer with this message",
        "Ctrl+Return",
        lambda bench: bench.composer.steer() if bench.composer else None,
        lambda bench: bench.composer and bench.composer.can_steer,
    ),
    Command(
        "run",
        "Stop",
        "Ctrl+.",
        lambda bench: bench.composer.stop() if bench.composer else None,
        lambda bench: bench.composer and bench.composer.can_stop,
    ),
    Command(
        "run",
        "Show or hide changes",
        "Ctrl+D",
        lambda bench: bench.toggle_changes(),
        lambda bench: bench.last_run or bench.evidence.isVisible(),
    ),
    Command("project", "New thread", "Ctrl+N", lambda bench: bench.new_thread()),
    Command("project", "Rename project…", "", lambda bench: bench.rename_project()),
    Command("project", "Add a project…", "Ctrl+O", lambda bench: bench.add_project(), _always),
    Command("go", "Go to what needs you", "Ctrl+J", lambda bench: bench.show_waiting(), _always),
    Command("go", "Next thread", "Ctrl+PgDown", lambda bench: bench.step(1)),
    Command("go", "Previous thread", "Ctrl+PgUp", lambda bench: bench.step(-1)),
    Command("go", "Go to the message", "Ctrl+L", lambda bench: bench.focus_composer()),
    Command("app", "Settings", "Ctrl+,", lambda bench: bench.open_settings(), _always),
    Command("app", "Quit", "Ctrl+Q", lambda bench: bench.quit_requested.emit(), _always),
]


class Commands(QObject):
    def __init__(self, bench: "Workbench") -> None:
        super().__init__(bench)
        self._bench = bench
        self._actions = {command: self._action(command) for command in COMMANDS}

    def update(self) -> None:
        """An action that is not offered leaves the menus, and its shortcut is free."""
        for command, action in self._actions.items():
            action.setVisible(bool(command.offered(self._bench)))

    def menu(self, *groups: Group) -> QMenu:
        self.update()
        menu = QMenu(self._bench)
        menu.aboutToHide.connect(menu.deleteLater)
        for group in groups:
            menu.addSeparator()
            menu.addActions(
                [each for command, each in self._actions.items() if command.group == group]
            )
        return menu

    def _action(self, command: Command) -> QAction:
        action = QAction(command.title, self)
        action.setShortcut(QKeySequence(command.shortcut))
        action.triggered.connect(lambda: command.run(self._bench))
        self._bench.addAction(action)
        return action
