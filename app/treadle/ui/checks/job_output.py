"""The sheet that shows one job: how it stands, its steps and output, and what it offers."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from treadle.ui.checks.output import OutputView
from treadle.ui.checks.wording import JOB_NAMES, JOB_STATES, OFFER_NAMES, job_sentence
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import Button, ElidedLabel, paragraph, restyle
from treadle.ui.kit.inert import spelled_out, without_escapes
from treadle.ui.kit.layouts import Scroller, WrappingRow, clear, row
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.theme import theme
from treadle.ui.work.offers import read_job, take_offer
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.jobs import UNFINISHED, CancelJob, Job, JobOffer, ListJobs


def show_job(link: EngineLink, parent: QWidget, job_id: str) -> None:
    async def read_and_open() -> None:
        JobSheet(link, parent, await read_job(link, job_id)).open()

    link.spawn(read_and_open(), parent)


def telling_job(job: Job, steps: list[Job]) -> Job:
    """The one whose output says most now: a step that failed, one that runs, or the job itself."""
    wanted = ("failed", "running")
    return next((step for status in wanted for step in steps if step.status == status), job)


class JobSheet(CarefulSheet):
    """Closing it leaves the job running."""

    replaced = Signal(str)
    """The id of the job that an offer began, which the sheet shows from then on."""

    def __init__(self, link: EngineLink, parent: QWidget, job: Job) -> None:
        title = f"{JOB_NAMES[job.kind]} {spelled_out(job.name)}".strip()
        super().__init__(link, parent, title, dismiss="Close", width=720)
        self._job = job
        self._steps: list[Job] = []
        self._chosen_step: str | None = None
        self._sentence = paragraph()
        self._step_bar = QWidget()
        self._step_buttons = WrappingRow(self._step_bar)
        self._command = ElidedLabel(tone="muted")
        self._command.setFont(theme().mono_font())
        self._output = OutputView(link)
        self._output.setMinimumHeight(240)
        for part in (Scroller(self._sentence, up_to=120), self._step_bar, self._command):
            self.body.addWidget(part)
        self.body.addWidget(self._output, 1)
        self._offers = row()
        self._buttons.addLayout(self._offers)
        self._reader = Refresher(link, self, self._read)
        link.changed.connect(self._note_change)
        self._present()
        self._output.setFocus()
        self._reader.request()

    def _note_change(self, topic: str, subject: str) -> None:
        if (topic, subject) == ("jobs", self._job.thread):
            self._reader.request()

    async def _read(self) -> None:
        try:
            job = await read_job(self._link, self._job.id)
            request = ListJobs(thread=job.thread, parent=job.id)
            newest_first = await self._link.read_all(operations.JOB_LIST, request)
        except TreadleError as error:
            if error.code != Code.NOT_FOUND:
                raise
            self.reject()
            return
        # A landing that started again has run its steps twice.
        steps = list({(step.kind, step.name): step for step in reversed(newest_first)}.values())
        if job.id == self._job.id and (job, steps) != (self._job, self._steps):
            self._job, self._steps = job, steps
            self._present()

    def _present(self) -> None:
        job = self._job
        self._sentence.setText(without_escapes(job_sentence(job)))
        restyle(self._sentence, "tone", "danger" if job.status == "failed" else "text")
        if isinstance(self.focusWidget(), Button):
            self._output.setFocus()
        self._present_steps()
        clear(self._offers)
        for offer in job.offers:
            self._add_offer(OFFER_NAMES[offer], offer)
        if job.status in UNFINISHED and "skip" not in job.offers:
            self._add_offer("Stop", None)

    def _present_steps(self) -> None:
        chosen = next((step for step in self._steps if step.id == self._chosen_step), None)
        shown = chosen or telling_job(self._job, self._steps)
        clear(self._step_buttons)
        for step in self._steps:
            state, name = JOB_STATES[step.status], spelled_out(step.name) or JOB_NAMES[step.kind]
            choose = partial(self._choose_step, step.id)
            button = Button(f"{state.mark} {name}", choose, "quiet", name=f"{name}, {state.word}")
            button.setCheckable(True)
            button.setChecked(step is shown)
            self._step_buttons.addWidget(button)
        self._step_bar.setVisible(bool(self._steps))
        self._command.setText(f"$ {spelled_out(shown.command or '')}")
        self._command.setVisible(bool(shown.command))
        self._output.show_job(shown.id)

    def _choose_step(self, step: str) -> None:
        self._chosen_step = step
        self._output.setFocus()
        self._present_steps()

    def _add_offer(self, text: str, offer: JobOffer | None) -> None:
        def press() -> None:
            button.setEnabled(False)
            self.problem.hide()
            self._link.spawn(self._take(offer), self)

        button = Button(text, press)
        self._offers.addWidget(button)

    async def _take(self, offer: JobOffer | None) -> None:
        """With no offer, stop the job."""
        try:
            if offer is None:
                await self._link.call(operations.JOB_CANCEL, CancelJob(job=self._job.id))
            elif taken := await take_offer(self._link, self, self._job.id, offer):
                if taken.job is None:
                    self.accept()
                    return
                self._job, self._steps = taken.job, []
                self.replaced.emit(taken.job.id)
                self._reader.request()
        except TreadleError as error:
            self.show_problem(error.message)
        self._present()
