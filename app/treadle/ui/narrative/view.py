"""The narrative of one thread at a time, and what the user asks for in it."""

from functools import partial
from typing import cast

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from treadle.ui import on_demand
from treadle.ui.link import EngineLink
from treadle.ui.narrative import intents
from treadle.ui.narrative.accessibility import RowLabels
from treadle.ui.narrative.controls import Controls
from treadle.ui.narrative.keyboard import Keyboard
from treadle.ui.narrative.links import follow_link, linked_thread
from treadle.ui.narrative.narrator import Narrator
from treadle.ui.narrative.performer import Performer
from treadle.ui.narrative.relay_performer import RelayPerformer
from treadle.ui.narrative.row_layout import RowLayout
from treadle.ui.narrative.rows import Form, Row
from treadle.ui.narrative.scroller import Scroller
from treadle.ui.narrative.surface import Surface
from treadle.ui.narrative.tiles import TileContents
from treadle.ui.narrative.visits import Sought, Visit
from treadle.ui.narrative.work_performer import WorkPerformer
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.narrative import Item
from treadle_engine.contracts.threads import Activity

_SEND_TO_THREAD = "Send to thread…"


class NarrativeView(Surface):
    review_requested = Signal(str)
    """The id of a run."""
    checks_requested = Signal()
    began = Signal()
    """The thread, which showed nothing so far, has something to show."""
    thread_requested = Signal(str)
    send_again_requested = Signal(str)
    """The whole text of a steer that the agent did not take in."""
    relay_requested = Signal(str)
    """A message or a selection that the user wants to send to another thread."""
    tell_requested = Signal(str, str)
    """A thread that this one collides with, and a message to suggest."""
    delivery_requested = Signal(str)
    """The id of a delivery, to be shown in the Relay tab."""

    def __init__(self, link: EngineLink, parent: QWidget | None = None) -> None:
        super().__init__(Scroller(self._lay_out), parent)
        self.setAccessibleName("Narrative")
        self.setAccessibleDescription("Up and Down read row by row. Tab reaches a row’s buttons.")
        self._link = link
        self._narrator = narrator = Narrator(link, self)
        narrator.began.connect(self.began)
        self._circumstances = narrator.circumstances
        self.other_threads = self._circumstances.other_threads
        self._tile_contents = TileContents(link, self)
        self._keyboard = Keyboard(self, self._perform)
        self._labels = RowLabels(self.viewport(), self.scroller)
        self._controls = Controls(self, self._perform, self._saved_answer, self._tile_contents)
        self._controls.answered.connect(self._note_answer)
        self._performer = Performer(link, self)
        self._performer.copied.connect(self._confirm_copy)
        self._performer.items_changed.connect(narrator.retell_in_place)
        self._performer.send_again_requested.connect(self.send_again_requested)
        self._performer.relay_requested.connect(self.relay_requested)
        self._work_performer = WorkPerformer(link, self, self._circumstances.standing)
        self._relay_performer = RelayPerformer(link, self, self.other_threads)
        self._relay_performer.refusals_changed.connect(narrator.retell)
        self.moved.connect(self._on_moved)
        self.link_activated.connect(self._open_link)
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._reveal_focus)

    def show_thread(self, thread_id: str | None) -> None:
        if thread_id != self._narrator.thread_id:
            self.selection.clear()
            self.highlights.clear()
            self._tile_contents.forget()
            self._narrator.show_thread(thread_id)

    def set_activity(self, activity: Activity, plain_output: bool) -> None:
        """With `plain_output`, messages are commands and their output instead of Markdown."""
        self._narrator.set_activity(activity, plain_output)

    def jump_to_latest(self) -> None:
        self._narrator.jump_to_latest()

    def show_item(self, item_id: str, word: str = "", *, focus: bool = False) -> None:
        """Go to an item, unfold it and light it up. The focus goes to its row, never a button."""
        sought = Sought(item_id, text=word, count=1 if word else 0, focus=focus, fades=True)
        self._narrator.seek(sought)

    def look_at_files(self) -> None:
        """They may have changed, with no word from the engine."""
        self._circumstances.look_at_files()

    def open_find(self) -> None:
        self._narrator.finder.open()

    def find_next(self, backwards: bool = False) -> None:
        self._narrator.finder.step(backwards)

    def text_to_send(self) -> str:
        """The selection, else the message that the keyboard is on, else the last answer."""
        if selected := self.selection.text():
            return selected
        placed = self.row_cursor.placed if self.has_cursor else None
        if placed and (item := self._item_at(placed.layout.row.position)) and _is_said(item):
            return self._circumstances.answer_in(item) or item.text
        latest_first = reversed(self.loaded_items)
        return next((i.text for i in latest_first if i.kind == "message" and i.role == "agent"), "")

    def visible_rows(self) -> list[Row]:
        return [placed.layout.row for placed in self.scroller.visible]

    @property
    def loaded_items(self) -> list[Item]:
        return self._visit.pages.items if self._visit else []

    @property
    def _visit(self) -> Visit | None:
        return self._narrator.visit

    def _lay_out(self, row: Row, width: int) -> RowLayout:
        return RowLayout(row, width, self._narrator.typesetter, self._controls.form_height)

    def _on_moved(self, by_user: bool) -> None:
        self._controls.arrange(self.scroller.visible_and_waiting(), self.left, by_user=by_user)
        self.repaint_rows(by_user)
        self._labels.keep_up(self.left)
        self._narrator.keep_up()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.WindowActivate, QEvent.Type.Show):
            self._narrator.note_reading()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self._keyboard.press(event))

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Tab goes from a row to its own controls, or to the next ones of its item."""
        on_row = forwards and self.hasFocus() and not self.is_pointed_at
        if on_row and (control := self._controls.first_in(self._rest_of_item())):
            control.setFocus(Qt.FocusReason.TabFocusReason)
            return True
        return super().focusNextPrevChild(forwards)

    def _rest_of_item(self) -> set[str]:
        """The keys of the row that the keyboard is on, and of its item's rows below."""
        if (number := self.scroller.numbers.get(self.row_cursor.key or "")) is None:
            return set()
        rows = self.scroller.rows[number:]
        return {row.key for row in rows if row.position == rows[0].position}

    def _reveal_focus(self, earlier: QWidget | None, focused: QWidget | None) -> None:
        number = self.scroller.numbers.get(self._controls.row_of(focused) or "")
        # The focus also comes back, from nowhere, each time the window is activated.
        if number is None or focused is None or earlier is None:
            return
        self.row_cursor.key = self.scroller.rows[number].key
        top = focused.mapTo(self.viewport(), QPoint()).y()
        if top < 0 or top + focused.height() > self.scroller.height:
            self._narrator.navigator.reveal(number)

    def _perform(self, intent: intents.Intent) -> None:
        if (visit := self._visit) is None:
            return
        if isinstance(intent, intents.Decide) and visit.activity and visit.activity.live:
            is_away = self._circumstances.absence(visit)
            visit.reading.undelivered = visit.activity.live.id if is_away else None
        match intent:
            case intents.Fold(key, is_open):
                visit.reading.folds[key] = is_open
                visit.unfolded.clear()
                self._narrator.retell_in_place()
            case intents.ShowAttachment(attached):
                on_demand.show_attachment(self._link, self, attached)
            case intents.Review(run):
                self.review_requested.emit(run)
            case intents.ReplyToPost(message):
                self._link.spawn(on_demand.ask_for_reply(self._link, self, message), self)
            case intents.ShowChecks():
                self.checks_requested.emit()
            case intents.OpenThread(thread):
                self.thread_requested.emit(thread)
            case intents.TellThread(thread, text):
                self.tell_requested.emit(thread, text)
            case intents.ShowDelivery(delivery):
                self.delivery_requested.emit(delivery)
            case _ if isinstance(intent, intents.WorkIntent):
                self._work_performer.perform(intent, visit.pages.thread)
            case _ if isinstance(intent, intents.RelayIntent):
                self._relay_performer.perform(intent, visit)
            case _:
                self._performer.perform(intent, visit)

    def _confirm_copy(self, intent: intents.Intent) -> None:
        self._controls.confirm(intent, "Copied")

    def _saved_answer(self, form: Form) -> str:
        answers = self._visit.reading.answers if self._visit else {}
        return answers.get(form.action, {}).get(form.question.id, "")

    def _note_answer(self, action: str, question: str, answer: str) -> None:
        if self._visit:
            self._visit.reading.answers.setdefault(action, {})[question] = answer
            self._narrator.retell()

    def _open_link(self, link: str) -> None:
        if thread := linked_thread(link):
            self.thread_requested.emit(thread)
        else:
            activity = self._visit.activity if self._visit else None
            host = activity.thread.host if activity else LOCAL_HOST
            follow_link(self._link, link, host, self._narrator.typesetter.workspace)

    def _item_at(self, position: int | None) -> Item | None:
        return next((item for item in self.loaded_items if item.position == position), None)

    def extend_menu(self, menu: QMenu, position: int | None) -> None:
        item = self._item_at(position)
        answer = self._circumstances.answer_in(item)
        if answer:
            menu.addAction("Copy message", partial(QApplication.clipboard().setText, answer))
        elif item and item.text:
            label = "Copy message" if _is_said(item) else "Copy whole text"
            menu.addAction(label, partial(self._perform, intents.CopyItem(item.id)))
        if text := self.selection.text() or answer:
            menu.addAction(_SEND_TO_THREAD, partial(self.relay_requested.emit, text))
        elif item and _is_said(item):
            menu.addAction(_SEND_TO_THREAD, partial(self._perform, intents.SendToThread(item.id)))


def _is_said(item: Item) -> bool:
    return item.kind in ("message", "post", "relay") and bool(item.text)
