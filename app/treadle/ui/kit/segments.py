"""One choice among a few, all in view."""

from collections.abc import Container, Mapping
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import Button
from treadle.ui.kit.layouts import STRETCH, row

ValueT = TypeVar("ValueT")


class Segments(QWidget, Generic[ValueT]):
    chosen = Signal()

    def __init__(self, name: str, titles: Mapping[ValueT, str], value: ValueT) -> None:
        super().__init__()
        self.value = value
        self.setAccessibleName(name)
        self._buttons = {
            each: Button(title, partial(self._choose, each)) for each, title in titles.items()
        }
        row(*self._buttons.values(), STRETCH, on=self, spacing=4)
        for each, button in self._buttons.items():
            button.setCheckable(True)
            button.setAutoExclusive(True)
            button.setChecked(each == value)

    def show_value(self, value: ValueT) -> None:
        """Show a choice that was made elsewhere, without emitting `chosen`."""
        self.value = value
        self._buttons[value].setChecked(True)

    def offer_only(self, values: Container[ValueT]) -> None:
        for each, button in self._buttons.items():
            button.setVisible(each in values)

    def _choose(self, value: ValueT) -> None:
        self.value = value
        self.chosen.emit()
