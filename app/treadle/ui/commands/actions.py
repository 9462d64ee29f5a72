"""The commands of one window: its shortcuts, its menus and its palette."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from treadle.ui import on_demand
from treadle.ui.commands.command import Command
from treadle.ui.commands.of_window import PALETTE
from treadle.ui.commands.table import COMMANDS, Group, offered
from treadle.ui.commands.target import Target
from treadle.ui.kit.toast import Toast
from treadle.ui.palette.entries import Entry
from treadle.ui.thread.desk import Desk
from treadle.ui.wording import key_names

if TYPE_CHECKING:
    from treadle.ui.workbench import Workbench


class Commands(QObject):
    def __init__(self, bench: "Workbench", desk: Desk, scope: QWidget) -> None:
        """The shortcuts work while `scope` is on screen and its window is active."""
        super().__init__(scope)
        self._bench = bench
        self._desk = desk
        self._shortcuts: dict[Command, QAction] = {}
        for commands in COMMANDS.values():
            for command in commands:
                if command.shortcut:
                    self._shortcuts[command] = action = QAction(command.title, self)
                    action.triggered.connect(partial(self._press, command))
                    scope.addAction(action)
        desk.changed.connect(self._update)
        desk.pane_toggled.connect(self._update)
        desk.side_made.connect(self._adopt_side)
        desk.palette_requested.connect(self.open_palette)
        desk.page.header.menu_requested.connect(self.show_window_menu)
        bench.archiver.changed.connect(self._update)
        bench.link.settings_changed.connect(self._assign_keys)
        self._assign_keys()

    def open_palette(self) -> None:
        bench, on = self._bench, self.target()
        entries = [
            Entry(command.title, partial(_run, command, on), self._aside(command, on))
            for command in _all_offered(on)
            if command is not PALETTE
        ]
        window = self._desk.window()
        on_demand.Palette(
            bench.link, bench.overview, window, entries, bench.show_item, on.thread_id
        ).open()

    def show_window_menu(self, top_right: QPoint) -> None:
        _drop_down(self.menu(self.target(), "Thread", "Work", "Project", "Treadle"), top_right)

    def menu(self, on: Target, *groups: Group) -> QMenu:
        menu = QMenu(self._desk.window())
        menu.aboutToHide.connect(menu.deleteLater)
        for group in groups:
            menu.addSeparator()
            for command in offered(group, on):
                if command.in_menus:
                    aside = self._aside(command, on)
                    title = f"{command.title}\t{aside}" if aside else command.title
                    action = menu.addAction(title, partial(_run, command, on))
                    action.setEnabled(not command.held_by(on))
        return menu

    def _aside(self, command: Command, on: Target) -> str:
        if absence := command.held_by(on):
            return f"{absence.host} · {absence.state}"
        # A shortcut acts on the open thread, so another row's menu does not show it.
        return key_names(self._keys(command)) if on == self.target() else ""

    def target(self) -> Target:
        """The open thread, if there is one."""
        if thread := self._desk.open_thread:
            return Target(self._bench, self._desk, thread.id, thread.project)
        return Target(self._bench, self._desk, "", self._bench.current_project)

    def _keys(self, command: Command) -> str:
        return command.keys(self._bench.link.settings)

    def _press(self, command: Command, _checked: bool = False) -> None:
        _run(command, self.target())

    def _update(self) -> None:
        """The shortcut of a command that is not offered is free."""
        available = set(_all_offered(self.target()))
        for command, action in self._shortcuts.items():
            action.setEnabled(command in available)

    def _assign_keys(self) -> None:
        for command, action in self._shortcuts.items():
            action.setShortcut(QKeySequence(self._keys(command)))
        self._update()

    def _adopt_side(self) -> None:
        if side := self._desk.side:
            side.header.menu_requested.connect(self._show_side_menu)

    def _show_side_menu(self, top_right: QPoint) -> None:
        on = Target(self._bench, self._desk, self._desk.side_chat_id or "")
        _drop_down(self.menu(on, "Thread"), top_right)


def _drop_down(menu: QMenu, top_right: QPoint) -> None:
    menu.popup(top_right - QPoint(menu.sizeHint().width(), 0))


def _all_offered(on: Target) -> list[Command]:
    return [command for group in COMMANDS for command in offered(group, on)]


def _run(command: Command, on: Target) -> None:
    if command.in_main_window and on.desk is not on.bench.desk:
        on.bench.come_forward()
    # Its thread or project may have gone while a menu or the palette was open.
    if command not in _all_offered(on):
        return
    if absence := command.held_by(on):
        Toast(on.desk, absence.puts_off("You can do that"))
    else:
        command.run(on)
