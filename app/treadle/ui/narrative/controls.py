"""Keeps a real widget over each button, fold and form of the rows on screen."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from treadle.ui.narrative.buttons import Disclosure, RowButton
from treadle.ui.narrative.documents import plain_text
from treadle.ui.narrative.intents import Decide, Intent
from treadle.ui.narrative.question_form import QuestionForm
from treadle.ui.narrative.row_layout import RowLayout
from treadle.ui.narrative.rows import Form
from treadle.ui.narrative.scroller import Placed
from treadle.ui.narrative.tiles import Tile, TileContents

KeyT = TypeVar("KeyT")
WidgetT = TypeVar("WidgetT", bound=QWidget)


class Controls(QObject):
    answered = Signal(str, str, str)
    """The action, the question and the answer."""

    def __init__(
        self,
        view: QAbstractScrollArea,
        perform: Callable[[Intent], None],
        saved_answer: Callable[[Form], str],
        tile_contents: TileContents,
    ) -> None:
        super().__init__(view)
        self._view = view
        self._perform = perform
        self._saved_answer = saved_answer
        self._tile_contents = tile_contents
        self._tiles: dict[tuple[str, str], Tile] = {}
        self._buttons: dict[tuple[str, str, Intent], RowButton] = {}
        self._disclosures: dict[str, Disclosure] = {}
        self._forms: dict[tuple[str, str], QuestionForm] = {}
        self._row_keys: dict[QWidget, str] = {}
        """In the order of the rows, which is the order for Tab."""
        self._arranged: list[tuple[int, int, RowLayout]] = []

    def form_height(self, form: Form, width: int) -> int:
        return self._form(form).height_at(width)

    def row_of(self, widget: QWidget | None) -> str | None:
        return self._row_keys.get(widget) if widget else None

    def first_in(self, row_keys: set[str]) -> QWidget | None:
        in_row = (widget for widget, key in self._row_keys.items() if key in row_keys)
        return next((widget for widget in in_row if widget.isEnabled()), None)

    def confirm(self, intent: Intent, text: str) -> None:
        for button in self._buttons.values():
            if button.intent == intent:
                button.confirm(text)

    def arrange(self, rows: Iterable[Placed], left: int, *, by_user: bool) -> None:
        wanted = [(left, y, layout) for _, y, layout in rows if layout.row.has_controls]
        if wanted == self._arranged:
            return
        self._arranged = wanted
        before, self._row_keys = self._row_keys, {}
        used: set[QWidget] = set()
        for x, y, layout in wanted:
            for widget in self._place(layout, QPoint(x, y), by_user):
                used.add(widget)
                widget.show()
                stops = widget.tab_stops if isinstance(widget, QuestionForm) else [widget]
                self._row_keys |= dict.fromkeys(stops, layout.row.key)
        self._buttons = self._only(self._buttons, used)
        self._forms = self._only(self._forms, used)
        self._disclosures = self._only(self._disclosures, used)
        self._tiles = self._only(self._tiles, used)
        if list(before) != list(self._row_keys):
            for first, second in pairwise([self._view, *self._row_keys]):
                QWidget.setTabOrder(first, second)

    def _place(self, layout: RowLayout, corner: QPoint, by_user: bool) -> Iterable[QWidget]:
        row, viewport = layout.row, self._view.viewport()
        if row.fold:
            if (disclosure := self._disclosures.get(row.key)) is None:
                disclosure = Disclosure(row.fold, self._perform, viewport)
                self._disclosures[row.key] = disclosure
            disclosure.intent, disclosure.is_open = row.fold, not row.fold.open
            disclosure.setAccessibleName(plain_text(row.body))
            disclosure.setAccessibleDescription("Open" if disclosure.is_open else "Closed")
            disclosure.setGeometry(layout.content.translated(corner).adjusted(-4, 0, 4, 0))
            yield disclosure
        if row.form:
            form = self._form(row.form)
            form.setGeometry(layout.content.translated(corner))
            yield form
        for attached, rect in zip(row.attachments, layout.tile_rects, strict=True):
            if (tile := self._tiles.get((row.key, attached.id))) is None:
                tile = Tile(attached, self._tile_contents, self._perform, viewport)
                self._tiles[row.key, attached.id] = tile
            tile.setGeometry(rect.translated(corner))
            yield tile
        for button, rect in zip(row.buttons, layout.button_rects, strict=True):
            key = (row.key, button.label, button.intent)
            if (widget := self._buttons.get(key)) is None:
                widget = self._buttons[key] = RowButton(button, self._perform, viewport)
            is_new = widget.isHidden()
            widget.place(rect.translated(corner), unforeseen=row.waits and (is_new or not by_user))
            if not button.enabled:
                self._release_focus(widget)
            widget.setEnabled(button.enabled)
            yield widget

    def _form(self, form: Form) -> QuestionForm:
        key = (form.action, form.question.id)
        if key not in self._forms:
            widget = QuestionForm(form.question, self._saved_answer(form), self._view.viewport())
            widget.answered.connect(partial(self.answered.emit, *key))
            widget.submitted.connect(partial(self._submit, Decide(form.action, "answer")))
            self._forms[key] = widget
        return self._forms[key]

    def _submit(self, intent: Intent) -> None:
        for button in list(self._buttons.values()):
            if button.intent == intent:
                button.click()

    def _only(self, widgets: dict[KeyT, WidgetT], used: set[QWidget]) -> dict[KeyT, WidgetT]:
        """Deletes the rest."""
        for widget in widgets.values():
            if widget not in used:
                self._release_focus(widget)
                widget.hide()
                widget.deleteLater()
        return {key: widget for key, widget in widgets.items() if widget in used}

    def _release_focus(self, widget: QWidget) -> None:
        # Left to itself, Qt would pass the focus to the next button, which may be Allow.
        focused = self._view.window().focusWidget()
        if focused and (focused is widget or widget.isAncestorOf(focused)):
            self._view.setFocus()
