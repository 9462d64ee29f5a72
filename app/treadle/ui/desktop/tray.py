"""The tray icon: whether anything works or waits, and a menu that leads there."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu, QSystemTrayIcon, QWidget

from treadle.ui.desktop.icons import IconName, icon_path
from treadle.ui.kit.controls import one_line
from treadle.ui.overview import Overview
from treadle.ui.wording import counted

_ENTRIES_LISTED = 8
_ENTRY_WIDTH = 420


class _MenuEntry(NamedTuple):
    text: str
    thread: str
    item: str | None


class Tray(QObject):
    open_requested = Signal()
    item_requested = Signal(str, object)
    """A thread's id, and an item's or None."""
    quit_requested = Signal()

    def __init__(self, overview: Overview, window: QWidget) -> None:
        super().__init__(window)
        self.menu = QMenu(window)
        self.icon: QSystemTrayIcon | None = None
        self._overview = overview
        self._stopped = False
        self._waiting: list[_MenuEntry] = []
        self._working: list[_MenuEntry] = []
        self._message_clicked: Callable[[], object] = self.open_requested.emit
        self._fill_menu()
        self._follow_overview()
        self.look_for_tray()
        overview.changed.connect(self._follow_overview)

    def look_for_tray(self) -> bool:
        """Qt settles how to reach the tray as an icon is made, so a new tray gets a new icon."""
        if not QSystemTrayIcon.isSystemTrayAvailable():
            self.remove()
        elif self.icon is None:
            self.icon = QSystemTrayIcon(self)
            self.icon.setContextMenu(self.menu)
            self.icon.activated.connect(self._activated)
            self.icon.messageClicked.connect(lambda: self._message_clicked())
            self._mark_icon()
            self.icon.show()
        return self.icon is not None

    def remove(self) -> None:
        if self.icon:
            self.icon.hide()
            self.icon.deleteLater()
            self.icon = None

    def say(self, title: str, text: str, on_click: Callable[[], object]) -> None:
        """The tray's own kind of notification, for a desktop with no service for them."""
        if self.icon:
            self._message_clicked = on_click
            self.icon.showMessage(title, text, QIcon(icon_path()))

    def set_stopped(self, stopped: bool) -> None:
        self._stopped = stopped
        self._redraw()

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason != QSystemTrayIcon.ActivationReason.Context:
            self.open_requested.emit()

    def _follow_overview(self) -> None:
        threads, title_of = self._overview.threads, self._overview.title_of
        waiting = [
            _MenuEntry(f"{title_of(thread)}: {need.detail or need.title}", thread.id, need.item)
            for need in self._overview.needs
            if (thread := threads.get(need.thread))
        ]
        working = [
            _MenuEntry(self._overview.describe(thread), thread.id, None)
            for thread in threads.working
        ]
        # Most changes are none of the tray's business, and must not move an open menu.
        if (waiting, working) != (self._waiting, self._working):
            self._waiting, self._working = waiting, working
            self._redraw()

    def _redraw(self) -> None:
        self._fill_menu()
        self._mark_icon()

    def _mark_icon(self) -> None:
        name: IconName = "treadle"
        states = []
        if self._stopped:
            states.append("stopped")
        else:
            if self._working:
                name = "treadle-working"
                states.append(f"{counted(len(self._working), 'thread')} working")
            if self._waiting:
                name = "treadle-needs-you"
                states.insert(0, f"{len(self._waiting):,} waiting for you")
        if self.icon:
            self.icon.setIcon(QIcon(icon_path(name)))
            self.icon.setToolTip(f"Treadle: {', '.join(states)}" if states else "Treadle")

    def _fill_menu(self) -> None:
        self.menu.clear()
        self.menu.addAction("Open Treadle", self.open_requested.emit)
        if not self._stopped:
            self._list("Needs you", self._waiting)
            self._list("Working", self._working)
        self.menu.addSeparator()
        self.menu.addAction("Quit", self.quit_requested.emit)

    def _list(self, heading: str, entries: list[_MenuEntry]) -> None:
        if not entries:
            return
        self.menu.addSeparator()
        self.menu.addAction(heading).setEnabled(False)
        metrics = self.menu.fontMetrics()
        for entry in entries[:_ENTRIES_LISTED]:
            text = metrics.elidedText(
                one_line(entry.text), Qt.TextElideMode.ElideRight, _ENTRY_WIDTH
            )
            open_entry = partial(self.item_requested.emit, entry.thread, entry.item)
            self.menu.addAction(text.replace("&", "&&"), open_entry)
        if more := entries[_ENTRIES_LISTED:]:
            self.menu.addAction(f"and {len(more):,} more", self.open_requested.emit)
