"""The runs that wait their turn, above the composer."""

from functools import partial

from PySide6.QtWidgets import QFrame, QWidget

from treadle.ui.composer.queued_message import QueuedMessageSheet, leave_out
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, Tone, frame, label
from treadle.ui.kit.layouts import STRETCH, Scroller, clear, column, row
from treadle.ui.link import Refresher
from treadle.ui.thread.watch import ThreadWatch
from treadle.ui.work.offers import read_job
from treadle_engine.contracts import operations
from treadle_engine.contracts.jobs import TakeOffer
from treadle_engine.contracts.preflight import Fix
from treadle_engine.contracts.runs import ChangeRun, Hold, Relayed, Run
from treadle_engine.contracts.threads import ChangeThread

_TALLEST = 150


class Queue(QFrame):
    def __init__(self, watch: ThreadWatch) -> None:
        super().__init__()
        self._watch = watch
        self._link = watch.link
        self._shown: list[Run] = []
        self._skippable: set[str] = set()
        self._offer_reader = Refresher(watch.link, self, self._read_offers)
        self.setProperty("role", "card")
        self.setAccessibleName("Queue")
        self.hide()
        watch.activity_changed.connect(self._show_queue)
        watch.message_fix_requested.connect(self._apply_fix)

    def _build(self) -> None:
        """Only when needed, since every thread that is opened gets a queue, and few show it."""
        self._title = label(strong=True)
        self._resume = Button("Resume", self._resume_held)
        heading = QWidget()
        heading.setFixedHeight(36)
        row(self._title, STRETCH, self._resume, on=heading, margins=(12, 0, 6, 0))
        rows = QWidget()
        self._rows = column(on=rows, spacing=0)
        column(heading, Scroller(rows, up_to=_TALLEST), on=self, spacing=0)

    def _show_queue(self) -> None:
        # A run that nothing holds is about to start, and would only flicker here.
        queue = self._watch.activity.queue if self._watch.activity else []
        runs = [run for run in queue if run.hold]
        if runs == self._shown:
            return
        if self.layout() is None:
            self._build()
        self._shown = runs
        self._offer_reader.request()
        self._draw()

    async def _read_offers(self) -> None:
        awaited = {job for run in self._shown if run.hold for job in run.hold.jobs}
        skippable = {job for job in awaited if await self._offers_skip(job)}
        if skippable != self._skippable:
            self._skippable = skippable
            self._draw()

    async def _offers_skip(self, job_id: str) -> bool:
        return "skip" in (await read_job(self._link, job_id)).offers

    async def _skip(self, jobs: list[str]) -> None:
        # The last first, so that none starts in the place of one that was skipped.
        for job in reversed(jobs):
            if await self._offers_skip(job):
                await self._link.call(operations.JOB_TAKE_OFFER, TakeOffer(job=job, offer="skip"))

    def _draw(self) -> None:
        runs = self._shown
        self._title.setText(f"{len(runs)} queued")
        self._resume.setVisible(any(run.hold and run.hold.reason == "held" for run in runs))
        clear(self._rows)
        for run in runs:
            self._rows.addWidget(frame("divider"))
            self._rows.addWidget(self._row(run))
        self.setVisible(bool(runs))

    def _row(self, run: Run) -> QWidget:
        assert run.hold
        needs_user = run.hold.reason in ("held", "blocker")
        names = ", ".join(each.name for each in run.attachments)
        text = ElidedLabel(run.text.strip() or names)
        words = column(text, spacing=1)
        if names and run.text.strip():
            words.addWidget(ElidedLabel(f"With {names}", "muted", scale=SMALL))
        if run.relayed:
            words.addWidget(ElidedLabel(_sender(run.relayed), "muted", scale=SMALL))
        tone: Tone = "warning" if needs_user else "muted"
        words.addWidget(ElidedLabel(run.hold.message, tone, scale=SMALL))
        buttons = [
            *self._fix_buttons(run.hold),
            Button("Edit", partial(self._edit, run), "quiet"),
            Button("Drop", partial(self._drop, run), "quiet"),
        ]
        for button in buttons:
            button.setAccessibleDescription(text.text())
        line = QWidget()
        row(words, *buttons, on=line, spacing=2, margins=(12, 5, 6, 5)).setStretch(0, 1)
        return line

    def _fix_buttons(self, hold: Hold) -> list[Button]:
        """One at a time. The thread's own blockers have their buttons under the queue."""
        if hold.reason == "job" and self._skippable.intersection(hold.jobs):
            link = self._link
            return [Button("Skip", lambda: link.spawn(self._skip(hold.jobs), link), "link")]
        fixes = [each.fix for each in hold.blockers if each.fix]
        own = [fix for fix in fixes if fix.kind == "remove_attachment"]
        return [Button(fix.label, partial(self._apply_fix, fix), "link") for fix in own[:1]]

    def _apply_fix(self, fix: Fix) -> None:
        for run in self._shown:
            if fix.subject and any(each.id == fix.subject for each in run.attachments):
                self._link.spawn(leave_out(self._link, run, fix.subject), self._link)

    def _edit(self, run: Run) -> None:
        QueuedMessageSheet(self._link, self, run).open()

    def _drop(self, run: Run) -> None:
        self._link.spawn(self._link.call(operations.RUN_DROP, ChangeRun(run=run.id)), self._link)

    def _resume_held(self) -> None:
        request = ChangeThread(thread=self._watch.thread_id)
        self._link.spawn(self._link.call(operations.THREAD_RESUME, request), self._link)


def _sender(relayed: Relayed) -> str:
    if relayed.title is None:
        return "Relayed by you"
    author = "you" if relayed.mode == "user_authored" else "its agent"
    return f"From “{relayed.title}”, written by {author}"
