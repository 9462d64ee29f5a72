"""The narrative of one thread at a time."""

import time
from dataclasses import replace
from functools import partial
from typing import cast

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from treadle.ui.attachments.viewer import show_attachment
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.narrative import intents
from treadle.ui.narrative.accessibility import RowLabels, announce, spoken, what_changed
from treadle.ui.narrative.controls import Controls
from treadle.ui.narrative.deliveries import Deliveries, answered_delivery
from treadle.ui.narrative.documents import Typesetter
from treadle.ui.narrative.finder import Finder
from treadle.ui.narrative.job_tails import JobTails
from treadle.ui.narrative.keyboard import Keyboard
from treadle.ui.narrative.links import follow_link, linked_thread
from treadle.ui.narrative.navigator import Navigator
from treadle.ui.narrative.other_threads import OtherThreads
from treadle.ui.narrative.performer import Performer
from treadle.ui.narrative.read_marks import ReadMarks
from treadle.ui.narrative.relay_performer import RelayPerformer
from treadle.ui.narrative.row_layout import RowLayout
from treadle.ui.narrative.rows import Form, Row
from treadle.ui.narrative.scroller import Mark, Place, Scroller
from treadle.ui.narrative.seeking import Landing, open_at_unread, uncover
from treadle.ui.narrative.story import Present, Story, StoryTeller
from treadle.ui.narrative.surface import Surface
from treadle.ui.narrative.tiles import Attachments
from treadle.ui.narrative.visits import Sought, Visit, Visits
from treadle.ui.narrative.work_performer import WorkPerformer
from treadle.ui.remote.absence import Absence, absence_of
from treadle.ui.sharing.writing import ask_for_reply
from treadle.ui.theme import theme
from treadle.ui.work.standing import StandingWatch
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.narrative import Item
from treadle_engine.contracts.threads import Activity

_SEND_TO_THREAD = "Send to thread…"


class NarrativeView(Surface):
    review_requested = Signal(str)
    """The id of a run."""
    checks_requested = Signal()
    items_loaded = Signal()
    """The thread, which showed nothing so far, has something to show."""
    thread_requested = Signal(str)
    send_again_requested = Signal(str)
    """The whole text of a steer that the agent did not take in."""
    send_to_thread = Signal(str)
    """A message or a selection that the user wants to send to another thread."""
    tell_thread = Signal(str, str)
    """A thread that this one collides with, and a message to suggest."""
    delivery_requested = Signal(str)
    """The id of a delivery, to be shown in the Relay tab."""

    def __init__(self, link: EngineLink, parent: QWidget | None = None) -> None:
        super().__init__(Scroller(self._lay_out), parent)
        self.setAccessibleName("Narrative")
        self.setAccessibleDescription("Up and Down read row by row. Tab reaches a row’s buttons.")
        self._link = link
        self._visits = Visits(link)
        self._visit: Visit | None = None
        self._teller = StoryTeller()
        self._story = Story()
        self._typesetter = Typesetter()
        self._reader = Refresher(link, self, self._read)
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._retell)
        self._attachments = Attachments(link, self)
        self._keyboard = Keyboard(self, self._perform)
        self._labels = RowLabels(self.viewport(), self.scroller)
        self._read_marks = ReadMarks(link, self)
        self._finder = Finder(link, self)
        self._finder.sought.connect(self._seek)
        self._controls = Controls(self, self._perform, self._saved_answer, self._attachments)
        self._controls.answered.connect(self._note_answer)
        self._navigator = Navigator(self)
        self._navigator.pages_wanted.connect(self._request_read)
        self._navigator.trimmed.connect(self._retell)
        self._performer = Performer(link, self)
        self._performer.copied.connect(self._confirm_copy)
        self._performer.items_changed.connect(self._retell_in_place)
        self._performer.send_again_requested.connect(self.send_again_requested)
        self._performer.send_to_thread.connect(self.send_to_thread)
        self._standing = StandingWatch(link, self, with_work=True)
        self._standing.changed.connect(self._show_standing)
        self._work_performer = WorkPerformer(link, self, self._standing)
        self._tails = JobTails(link, self)
        self._tails.changed.connect(self._retell)
        self._deliveries = Deliveries(link, self)
        self._deliveries.changed.connect(self._retell)
        self.other_threads = OtherThreads(link, self)
        self.other_threads.changed.connect(self._retell)
        self._relay_performer = RelayPerformer(link, self, self.other_threads)
        self._relay_performer.refusals_changed.connect(self._retell)
        self.moved.connect(self._on_moved)
        self.link_activated.connect(self._open_link)
        link.changed.connect(self._on_changed)
        link.resumed.connect(self._catch_up)
        link.lost.connect(self._clock.stop)
        enrolled(link).changed.connect(self._follow_host)
        theme().changed.connect(self._restyle)
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._reveal_focus)

    def show_thread(self, thread_id: str | None) -> None:
        if thread_id == (self._visit.pages.thread if self._visit else None):
            return
        self._finder.show_thread(thread_id)
        if left := self._visit:
            left.place = self.scroller.place
            left.reading.seen_open &= set() if left.place.following else self._runs_on_screen()
        visit = self._visits.enter(thread_id) if thread_id else None
        self._visit = self._navigator.visit = visit
        self._clock.stop()
        self._standing.follow(None)
        self._tails.keep_up(())
        self._deliveries.show_thread(thread_id)
        self.other_threads.forget()
        self.selection.clear()
        self.highlights.clear()
        self._attachments.forget()
        self.scroller.set_rows((), reaches_latest=True)
        self.scroller.place = visit.place if visit else Place()
        self._restyle()
        self._request_read()

    def set_activity(self, activity: Activity, plain_output: bool) -> None:
        """With `plain_output`, messages are commands and their output instead of Markdown."""
        if (visit := self._visit) is None or visit.pages.thread != activity.thread.id:
            return
        if visit.activity and activity.thread.runs > visit.activity.thread.runs:
            visit.reading.seen_open &= self._runs_on_screen()
        if visit.activity and not visit.is_opening:
            announce(self, what_changed(visit.activity, activity))
        self._follow_standing(visit.activity, activity)
        visit.activity, visit.activity_at = activity, time.monotonic()
        # Once a thread has run, its agent is fixed, and a change of mind would move every line.
        visit.plain_output = plain_output or (visit.plain_output and activity.thread.runs > 0)
        if activity.live is None:
            self._clock.stop()
        elif not self._clock.isActive():
            self._clock.start()
        if activity.thread.workspace != self._typesetter.workspace:
            self._restyle()
        else:
            self._retell()

    def jump_to_latest(self) -> None:
        """The user has caught up, so the recap goes too."""
        if self._visit:
            self._visit.reading.news = None
        self._navigator.go_to_end(True)
        self._retell()

    def show_item(self, item_id: str, *, focus: bool = False) -> None:
        """Go to an item, unfold it and light it up. The focus goes to its row, never a button."""
        self._seek(Sought(item_id, focus=focus))

    def look_at_files(self) -> None:
        """They may have changed, with no word from the engine."""
        self._standing.refresh()
        self._deliveries.refresh()

    def open_find(self) -> None:
        self._finder.open()

    def find_next(self, backwards: bool = False) -> None:
        self._finder.step(backwards)

    def text_to_send(self) -> str:
        """The selection, else the message that the keyboard is on, else the last answer."""
        if selected := self.selection.text():
            return selected
        placed = self.row_cursor.placed if self.has_cursor else None
        if placed and (item := self._item_at(placed.layout.row.position)) and _is_said(item):
            return self._answer_in(item) or item.text
        latest_first = reversed(self.loaded_items)
        return next((i.text for i in latest_first if i.kind == "message" and i.role == "agent"), "")

    def visible_rows(self) -> list[Row]:
        return [placed.layout.row for placed in self.scroller.visible]

    @property
    def loaded_items(self) -> list[Item]:
        return self._visit.pages.items if self._visit else []

    # From the engine to the screen.

    def _on_changed(self, topic: str, subject: str) -> None:
        if topic == "narrative" and self._visit and subject == self._visit.pages.thread:
            self._catch_up()

    def _follow_standing(self, before: Activity | None, now: Activity) -> None:
        """It is known only between runs, and what was read before a run says nothing after it."""
        if before and _resting_on(before) != _resting_on(now):
            self._standing.follow(None)
        is_known = _resting_on(now) and not absence_of(self._link, now.thread.host)
        self._standing.follow(now.thread.id if is_known else None)

    def _follow_host(self) -> None:
        if self._visit and (activity := self._visit.activity):
            if not self._absence(self._visit):
                self._visit.reading.undelivered = None
            self._follow_standing(activity, activity)
            self._retell()

    def _absence(self, visit: Visit) -> Absence | None:
        return absence_of(self._link, visit.activity.thread.host) if visit.activity else None

    def _show_standing(self) -> None:
        """The latest card grows with it. An end that was in sight stays so."""
        scroller, visit = self.scroller, self._visit
        if visit and scroller.visible and not visit.pages.has_newer:
            number, y, layout = scroller.visible[-1]
            if number == len(scroller.rows) - 1 and y + layout.height <= scroller.height:
                scroller.place = Place()
        self._retell()

    def _catch_up(self) -> None:
        if self._visit:
            self._visit.pages.note_change()
            self._finder.note_change()
            self._request_read()

    def _request_read(self) -> None:
        if self._visit:
            self._reader.request()

    def _seek(self, sought: Sought) -> None:
        if self._visit:
            self._visit.sought = sought
            self._request_read()

    async def _read(self) -> None:
        while visit := self._visit:
            if visit.is_opening or visit.sought:
                await self._arrive(visit)
            elif not await visit.pages.step():
                return
            elif visit is self._visit:
                self._retell()

    async def _arrive(self, visit: Visit) -> None:
        """Go to what is sought, or else, in a thread that is being opened, to what is unread."""
        landing = sought = None
        try:
            at_unread = visit.is_opening and await self._read_marks.open(visit)
            sought, visit.sought = visit.sought, None
            if sought:
                landing = await uncover(visit, sought, self._tell)
            elif at_unread:
                await open_at_unread(visit)
        except Exception as error:
            # Whatever failed, the thread is shown.
            self._request_read()
            self._show_landing(visit, None, None)
            if sought and isinstance(error, TreadleError) and error.code == Code.NOT_FOUND:
                self._link.failed.emit("That part of the thread is no longer there.")
                return
            raise
        self._show_landing(visit, landing, sought)

    def _show_landing(self, visit: Visit, landing: Landing | None, sought: Sought | None) -> None:
        visit.is_opening = False
        if visit is not self._visit:
            return
        if landing is None:
            self._retell()
            return
        row = landing.row
        if all(row.key != each.key for each in self.visible_rows()):
            mark = Mark(row.key, row.position, self.scroller.height // 4)
            visit.destination = Place((mark,), following=False)
        self._retell_in_place()
        self._navigator.land(landing, sought.text if sought else "")
        if sought and sought.focus:
            self.is_pointed_at = False
            self.setFocus(Qt.FocusReason.ShortcutFocusReason)
            announce(self, spoken(row))

    def _restyle(self) -> None:
        activity = self._visit.activity if self._visit else None
        self._typesetter = Typesetter(activity.thread.workspace if activity else "")
        self.scroller.forget_layouts()
        self._retell()

    def _tell(self, visit: Visit) -> Story:
        others, deliveries = self.other_threads, self._deliveries.by_id
        present = replace(
            _present(visit),
            tails=self._tails.by_item,
            deliveries=others.retitled_deliveries(deliveries),
            sequels=others.sequels(deliveries),
            absence=self._absence(visit),
        )
        if (standing := self._standing.standing) and (run := _resting_on(visit.activity)):
            present = replace(present, standings={run: standing})
        return self._teller.tell(others.retitled_items(visit.pages.items), visit.reading, present)

    def _retell(self) -> None:
        if (visit := self._visit) and visit.is_shown:
            self._tails.keep_up(visit.pages.items)
            self._deliveries.keep_up(visit.pages.items)
            was_empty, self._story = not self.scroller.rows, self._tell(visit)
            if visit.destination:
                self.scroller.place, visit.destination = visit.destination, None
            elif self.is_selecting:
                self.scroller.stop_following()
            self.scroller.set_rows(self._story.rows, reaches_latest=not visit.pages.has_newer)
            if was_empty and self._story.rows:
                self.items_loaded.emit()
        self._on_moved(False)

    def _retell_in_place(self) -> None:
        """What the user opens grows downwards, even at the bottom of the thread."""
        self.scroller.stop_following()
        self._retell()

    def _lay_out(self, row: Row, width: int) -> RowLayout:
        return RowLayout(row, width, self._typesetter, self._controls.form_height)

    def _on_moved(self, by_user: bool) -> None:
        self._controls.arrange(self.scroller.visible_and_waiting(), self.left, by_user=by_user)
        self.viewport().update()
        if self._visit:
            self._visit.reading.seen_open |= self._runs_on_screen()
        self._labels.keep_up(self.left)
        self._note_reading()
        self._navigator.keep_up()

    def _note_reading(self) -> None:
        if self._visit and self._visit.is_shown:
            self._read_marks.keep_up(self._visit)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.WindowActivate, QEvent.Type.Show):
            self._note_reading()
        return super().event(event)

    def _runs_on_screen(self) -> set[str]:
        """Those shown in full."""
        if not (rows := self.visible_rows()):
            return set()
        top, bottom = rows[0].position, rows[-1].position
        spans = self._story.open_runs.items()
        return {run for run, (first, last) in spans if first <= bottom and last >= top}

    # What the user asks for.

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
            self._navigator.reveal(number)

    def _perform(self, intent: intents.Intent) -> None:
        if (visit := self._visit) is None:
            return
        if isinstance(intent, intents.Decide) and visit.activity and visit.activity.live:
            visit.reading.undelivered = visit.activity.live.id if self._absence(visit) else None
        match intent:
            case intents.Fold(key, is_open):
                visit.reading.folds[key] = is_open
                visit.unfolded.clear()
                self._retell_in_place()
            case intents.ShowAttachment(attached):
                show_attachment(self._link, self, attached)
            case intents.Review(run):
                self.review_requested.emit(run)
            case intents.ReplyToPost(message):
                self._link.spawn(ask_for_reply(self._link, self, message), self)
            case intents.ShowChecks():
                self.checks_requested.emit()
            case intents.OpenThread(thread):
                self.thread_requested.emit(thread)
            case intents.TellThread(thread, text):
                self.tell_thread.emit(thread, text)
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
            self._retell()

    def _open_link(self, link: str) -> None:
        if thread := linked_thread(link):
            self.thread_requested.emit(thread)
        else:
            host = _present(self._visit).host if self._visit else LOCAL_HOST
            follow_link(self._link, link, host, self._typesetter.workspace)

    def _item_at(self, position: int | None) -> Item | None:
        return next((item for item in self.loaded_items if item.position == position), None)

    def _answer_in(self, item: Item | None) -> str:
        """Another thread's own words, without those in which the agent is told of them."""
        progress = self._deliveries.by_id.get((item and answered_delivery(item)) or "")
        return (progress.answer or progress.progress) if progress else ""

    def extend_menu(self, menu: QMenu, position: int | None) -> None:
        item = self._item_at(position)
        answer = self._answer_in(item)
        if answer:
            menu.addAction("Copy message", partial(QApplication.clipboard().setText, answer))
        elif item and item.text:
            label = "Copy message" if _is_said(item) else "Copy whole text"
            menu.addAction(label, partial(self._perform, intents.CopyItem(item.id)))
        if text := self.selection.text() or answer:
            menu.addAction(_SEND_TO_THREAD, partial(self.send_to_thread.emit, text))
        elif item and _is_said(item):
            menu.addAction(_SEND_TO_THREAD, partial(self._perform, intents.SendToThread(item.id)))


def _is_said(item: Item) -> bool:
    return item.kind in ("message", "post", "relay") and bool(item.text)


def _resting_on(activity: Activity | None) -> str | None:
    """The run that ended last, unless another is under way."""
    return activity.last.id if activity and activity.last and not activity.live else None


def _present(visit: Visit) -> Present:
    if (activity := visit.activity) is None:
        return Present()
    quiet = {}
    if (live := activity.live) and live.quiet_seconds is not None:
        quiet[live.id] = live.quiet_seconds + time.monotonic() - visit.activity_at
    offers = {run.id: run.offers for run in (activity.last, activity.live) if run}
    at_rest = not (activity.live or activity.queue or visit.pages.has_newer)
    return Present(
        plain_output=visit.plain_output,
        offers=offers,
        quiet=quiet,
        is_at_rest=at_rest,
        host=activity.thread.host,
        latest=None if visit.pages.has_newer else live or activity.last,
    )
