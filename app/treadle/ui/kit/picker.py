"""A button that shows one choice, and opens a menu of the others."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu

from treadle.ui.kit.controls import Button, ElidedLabel, label
from treadle.ui.kit.layouts import row


class Picker(Button):
    chosen = Signal()

    def __init__(self, name: str) -> None:
        super().__init__("", self._open, name=name)
        self.value = ""
        self._titles: Mapping[str, str] = {}
        self._shown = ElidedLabel()
        row(self._shown, label("▾", "muted"), on=self, margins=(8, 0, 8, 0)).setStretch(0, 1)

    def offer(self, titles: Mapping[str, str], value: str) -> None:
        """A value that is not among the titles gives way to the first that is."""
        self._titles = titles
        self.value = value if value in titles else next(iter(titles), "")
        self._shown.setText(titles.get(self.value, ""))
        self.setAccessibleDescription(self._shown.text())

    def show_value(self, value: str) -> None:
        """Without emitting `chosen`."""
        self.offer(self._titles, value)

    def _open(self) -> None:
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.setMinimumWidth(self.width())
        for value, title in self._titles.items():
            action = menu.addAction(title.replace("&", "&&"), partial(self._choose, value))
            if value == self.value:
                menu.setActiveAction(action)
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _choose(self, value: str) -> None:
        self.show_value(value)
        self.chosen.emit()
