"""A race's entrants side by side: changes, checks, time and cost."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QBoxLayout, QFrame, QGridLayout, QSizePolicy, QWidget

from treadle.ui import wording
from treadle.ui.checks.wording import check_state
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import (
    SMALL,
    Button,
    ElidedLabel,
    Tone,
    frame,
    label,
    one_line,
    paragraph,
    restyle,
)
from treadle.ui.kit.layouts import STRETCH, Scroller, WrappingRow, clear, column, row
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.narrative.wording import duration
from treadle.ui.remote.absence import Absence, absence_of
from treadle.ui.thread.usage import cost
from treadle_engine.contracts import operations
from treadle_engine.contracts.races import Race, RaceEntry, ShowRace
from treadle_engine.contracts.runs import LIVE, RunStatus

_FILES_LISTED = 4
_ANSWER_CHARS = 200
_CLOCK_MILLISECONDS = 1000
_COLUMN_WIDTH = 250
_STATES: dict[RunStatus, tuple[str, Tone]] = {
    "queued": ("Getting ready", "muted"),
    "starting": ("Starting", "muted"),
    "running": ("Working", "text"),
    "waiting": ("Needs you", "warning"),
    "stopping": ("Stopping", "muted"),
    "succeeded": ("Finished", "text"),
    "failed": ("Failed", "danger"),
    "cancelled": ("Stopped", "muted"),
    "interrupted": ("Interrupted", "danger"),
    "uncertain": ("Cut off", "danger"),
}


class ComparisonSheet(CarefulSheet):
    review_requested = Signal(str)
    land_requested = Signal(str)
    keep_requested = Signal(str)

    def __init__(self, link: EngineLink, parent: QWidget, race: Race) -> None:
        width = min(140 + _COLUMN_WIDTH * len(race.entries), parent.window().width() - 32)
        super().__init__(link, parent, "Compare the race", dismiss="Close", width=width)
        self._race = race
        self._threads = {entry.thread.id for entry in race.entries}
        self.body.addWidget(ElidedLabel(race.text, "muted"))
        self._outage = paragraph()
        self.body.addWidget(self._outage)
        table = QWidget()
        self._grid = QGridLayout(table)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(8)
        self._columns = {each.thread.id: _Column(self, each.thread.id) for each in race.entries}
        self._lay_out()
        scroller = Scroller(table)
        scroller.setMinimumHeight(min(400, parent.window().height() - 220))
        self.body.addWidget(scroller, 1)
        note = "Landing or keeping one archives the others, which you can undo."
        self.body.addWidget(label(note, "muted", scale=SMALL))
        self._reader = Refresher(link, self, self._read)
        # The time moves on while one works, and a stream would ask for a read with every word.
        self._clock = QTimer(self, singleShot=True, interval=_CLOCK_MILLISECONDS)
        self._clock.timeout.connect(self._reader.request)
        link.changed.connect(self._note_change)
        enrolled(link).changed.connect(self._follow_host)
        self._present()
        for requested in (self.review_requested, self.land_requested, self.keep_requested):
            requested.connect(self.accept)

    def _lay_out(self) -> None:
        top = Qt.AlignmentFlag.AlignTop
        for line, name in enumerate(("", "Changes", "Checks", "Time", "Cost", "Answer")):
            self._grid.addWidget(label(name, "muted"), 2 * line, 0, top)
            self._grid.addWidget(frame("divider"), 2 * line + 1, 0, 1, len(self._columns) + 1)
            for place, each in enumerate(self._columns.values(), 1):
                self._grid.addWidget(each.cells[line], 2 * line, place, top)
                self._grid.setColumnStretch(place, 1)
        self._grid.setRowStretch(self._grid.rowCount() - 2, 1)

    def _note_change(self, topic: str, subject: str) -> None:
        if subject in self._threads and not self._clock.isActive():
            self._reader.request()

    def _follow_host(self) -> None:
        self._present()
        self._reader.request()

    async def _read(self) -> None:
        self._race = await self._link.call(operations.RACE_SHOW, ShowRace(race=self._race.id))
        self._present()

    def _present(self) -> None:
        entries = {entry.thread.id: entry for entry in self._race.entries}
        names = _names(self._race.entries)
        # All the entrants of a race are on one host.
        absences = (absence_of(self._link, each.thread.host) for each in entries.values())
        absence = next(absences, None)
        self._outage.setVisible(absence is not None)
        if absence:
            self._outage.setText(absence.puts_off("This will catch up, and you can land,"))
            restyle(self._outage, "tone", absence.tone)
        for thread_id, each in self._columns.items():
            has_won = self._race.winner == thread_id
            each.present(entries.get(thread_id), names.get(thread_id, ""), has_won, absence)
        if any(entry.run and entry.run.status == "running" for entry in entries.values()):
            self._clock.start()


class _Column:
    """Its buttons last, so that a refresh takes away no focus."""

    def __init__(self, sheet: ComparisonSheet, thread_id: str) -> None:
        self._agent = ElidedLabel(strong=True)
        self._review = Button("Review", partial(sheet.review_requested.emit, thread_id), "quiet")
        self._land = Button("Land…", partial(sheet.land_requested.emit, thread_id))
        self._keep = Button("Keep", partial(sheet.keep_requested.emit, thread_id), "quiet")
        self._state = column(spacing=2)
        heading = QFrame()
        buttons = QWidget()
        line = WrappingRow(buttons)
        for button in (self._land, self._review, self._keep):
            line.addWidget(button)
        column(self._agent, self._state, buttons, on=heading, spacing=4)
        self.cells = [heading, *(QFrame() for _ in range(5))]
        self._facts = [column(on=cell, spacing=2) for cell in self.cells[1:]]
        for cell in self.cells:
            # Equal columns, whatever they hold.
            cell.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def present(
        self, entry: RaceEntry | None, name: str, has_won: bool, absence: Absence | None
    ) -> None:
        for layout in (self._state, *self._facts):
            clear(layout)
        self.cells[0].setEnabled(entry is not None)
        if entry is None:
            self._state.addWidget(label("Deleted", "muted"))
            return
        thread, run = entry.thread, entry.run
        self._agent.setText(name)
        self._state.addWidget(label(*_state_of(entry, has_won, absence)))
        is_done = run is not None and run.status not in LIVE
        has_work = bool(thread.added or thread.removed or (run and run.changes))
        can_land = is_done and has_work and not (entry.landed or thread.archived)
        self._land.setEnabled(can_land and not absence)
        self._keep.setEnabled(not has_won)
        for button in (self._land, self._review, self._keep):
            button.setAccessibleDescription(self._agent.text())
        changes, checks, time, spent, answer = self._facts
        _tell_changes(changes, entry, is_done)
        _tell_checks(checks, entry, is_done)
        time.addWidget(label(duration(entry.seconds)))
        amount = cost(thread.usage) if thread.usage else ""
        spent.addWidget(label(amount) if amount else label("not reported", "muted"))
        answer.addWidget(label(_answer_of(entry), "muted", scale=SMALL, wrap=True))


def _names(entries: list[RaceEntry]) -> dict[str, str]:
    """By thread. Entrants that are alike are numbered, as their threads are."""
    names = [" · ".join(filter(None, [each.agent, each.thread.model])) for each in entries]
    return {
        entry.thread.id: f"{name} {place}" if names.count(name) > 1 else name
        for place, (entry, name) in enumerate(zip(entries, names, strict=True), 1)
    }


def _state_of(entry: RaceEntry, has_won: bool, absence: Absence | None) -> tuple[str, Tone]:
    if entry.landed:
        return "Landed", "success"
    if entry.thread.archived:
        return "Archived", "muted"
    if entry.thread.status == "needs_you":
        return "Needs you", "warning"
    if absence and entry.run and entry.run.status == "running":
        return "Working when last seen", "muted"
    return ("Kept", "success") if has_won else _STATES[entry.run.status if entry.run else "queued"]


def _answer_of(entry: RaceEntry) -> str:
    if (run := entry.run) is None:
        return ""
    said = one_line(run.error.message if run.error else run.answer or "")
    return wording.clipped(said, _ANSWER_CHARS)


def _tell_changes(cell: QBoxLayout, entry: RaceEntry, is_done: bool) -> None:
    changes = entry.run.changes if entry.run else []
    if not changes:
        cell.addWidget(label("none" if is_done else "not yet", "muted"))
        return
    added, removed = entry.thread.added, entry.thread.removed
    if entry.landed:
        added, removed = sum(each.added for each in changes), sum(each.removed for each in changes)
    counts = [label(*each) for each in wording.line_counts(added, removed)]
    files = wording.counted(len(changes), "file")
    scope = f"{files} in its last run" if entry.thread.runs > 1 else files
    cell.addLayout(row(*counts, ElidedLabel(scope, "muted"), STRETCH, spacing=6))
    for change in changes[:_FILES_LISTED]:
        middle = Qt.TextElideMode.ElideMiddle
        cell.addWidget(ElidedLabel(change.path, scale=SMALL, elide=middle))
    if more := len(changes[_FILES_LISTED:]):
        cell.addWidget(label(f"and {more:,} more", "muted", scale=SMALL))


def _tell_checks(cell: QBoxLayout, entry: RaceEntry, is_done: bool) -> None:
    checks = entry.run.checks if entry.run else []
    if not checks:
        cell.addWidget(label("none ran" if is_done else "not yet", "muted"))
    for check in checks:
        mark, word, tone = check_state(check)
        cell.addWidget(ElidedLabel(f"{mark} {check.name} {word}", tone))
