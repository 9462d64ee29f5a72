"""A card of named things, each with its state, its buttons and the outcome of pressing one."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Generic, TypeVar

from PySide6.QtWidgets import QFrame, QWidget

from treadle.ui.failures import explain
from treadle.ui.kit.controls import SMALL, ElidedLabel, Tone, label, paragraph, restyle
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.link import EngineLink

ThingT = TypeVar("ThingT")


class Entry(QFrame, Generic[ThingT]):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self.link = link
        self.setProperty("role", "listed")
        self.title = ElidedLabel(strong=True)
        self.state = label(scale=SMALL)
        self.detail = paragraph(tone="muted", scale=SMALL)
        self._outcome = paragraph(scale=SMALL)
        self._outcome.hide()
        self._busy = False
        words = column(row(self.title, self.state, STRETCH), self.detail, spacing=2)
        self.buttons = row(spacing=4)
        top = row(words, self.buttons, spacing=12)
        top.setStretch(0, 1)
        self.lines = column(top, self._outcome, on=self, spacing=4, margins=(12, 8, 8, 8))

    def present(self, thing: ThingT) -> None:
        raise NotImplementedError

    def say(self, text: str, tone: Tone = "muted") -> None:
        self._outcome.setText(text)
        self._outcome.setVisible(bool(text))
        restyle(self._outcome, "tone", tone)

    def attempt(self, chore: str, work: Callable[[], Awaitable[object]]) -> None:
        """One at a time. The buttons stay enabled, so that the focus stays where it is."""

        async def run() -> None:
            try:
                await work()
            except Exception as error:
                self.say(explain(error), "danger")
            else:
                if self._outcome.text() == chore:
                    self.say("")
            self._busy = False

        if not self._busy:
            self._busy = True
            self.say(chore)
            self.link.spawn(run(), self)


class Entries(QFrame, Generic[ThingT]):
    """An entry lasts as long as its key, so a refresh takes away no focus and no outcome."""

    def __init__(self, name: str, make: Callable[[], Entry[ThingT]], empty: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setAccessibleName(name)
        self.entries: dict[str, Entry[ThingT]] = {}
        self._make = make
        self._empty = QWidget()
        row(paragraph(empty, "muted"), on=self._empty, margins=(12, 16, 12, 16))
        self._rows = column(self._empty, on=self, spacing=0)
        self._empty.hide()

    def present(self, things: Mapping[str, ThingT]) -> None:
        for key in self.entries.keys() - things.keys():
            gone = self.entries.pop(key)
            gone.hide()
            gone.deleteLater()
        for key, thing in things.items():
            if key not in self.entries:
                self.entries[key] = self._make()
                self._rows.addWidget(self.entries[key])
            self.entries[key].present(thing)
        for place, entry in enumerate(self.entries.values()):
            restyle(entry, "first", place == 0)
        self._empty.setVisible(not things)
