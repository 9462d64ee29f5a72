"""Takes up what a job offers. Landing over a failed check is confirmed first."""

import asyncio

from PySide6.QtWidgets import QWidget

from treadle.ui.checks.wording import job_sentence
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import Button, paragraph
from treadle.ui.kit.inert import without_escapes
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.jobs import Job, JobOffer, Taken, TakeOffer, WaitForJob


async def read_job(link: EngineLink, job: str) -> Job:
    return await link.call(operations.JOB_WAIT, WaitForJob(job=job, timeout=0))


async def take_offer(link: EngineLink, parent: QWidget, job: str, offer: JobOffer) -> Taken | None:
    """None when the user thinks better of it."""
    request = TakeOffer(job=job, offer=offer)
    if offer != "land_anyway":
        return await link.call(operations.JOB_TAKE_OFFER, request)
    return await _LandAnyway(link, parent, await read_job(link, job), request).answer()


class _LandAnyway(CarefulSheet):
    def __init__(self, link: EngineLink, parent: QWidget, job: Job, request: TakeOffer) -> None:
        about = "The branch will then hold code that fails a check. Your choice goes on record."
        super().__init__(link, parent, "Land over a failed check?", about)
        self._request = request
        self._taken: Taken | None = None
        self.body.addWidget(paragraph(without_escapes(job_sentence(job)), "danger"))
        land: Button = Button("Land anyway", lambda: self.attempt(self._land, land, close=True))
        self.add_button(land)

    async def answer(self) -> Taken | None:
        closed = asyncio.Event()
        self.finished.connect(closed.set)
        self.open()
        await closed.wait()
        return self._taken

    async def _land(self) -> None:
        self._taken = await self._link.call(operations.JOB_TAKE_OFFER, self._request)
