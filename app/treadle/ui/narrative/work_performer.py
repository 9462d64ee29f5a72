"""Carries out the intents about checks, jobs and the thread's work."""

from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from treadle.ui import on_demand
from treadle.ui.checks.job_output import show_job
from treadle.ui.link import EngineLink
from treadle.ui.narrative import intents
from treadle.ui.narrative.presses import Presses
from treadle.ui.work.acts import open_sheet
from treadle.ui.work.offers import take_offer
from treadle.ui.work.standing import StandingWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.checks import RunChecks
from treadle_engine.contracts.jobs import CancelJob
from treadle_engine.contracts.threads import ShowThread


class WorkPerformer:
    def __init__(self, link: EngineLink, view: QWidget, watch: StandingWatch) -> None:
        self._link = link
        self._view = view
        self._watch = watch
        self._presses = Presses(link, view)

    def perform(self, intent: intents.WorkIntent, thread: str) -> None:
        self._presses.answer(intent, partial(self._perform, intent, thread))

    async def _perform(self, intent: intents.WorkIntent, thread: str) -> None:
        link, view = self._link, self._view
        match intent:
            case intents.Act(act):
                standing = self._watch.standing
                seen = standing.work.tree if standing and standing.work else None
                self._watch.refresh()
                await open_sheet(link, view, thread, act, seen=seen)
            case intents.RevertRun(run):
                on_demand.ask_to_revert(link, view, thread, run)
            case intents.RunChecks():
                await link.call(operations.CHECK_RUN, RunChecks(thread=thread))
            case intents.Trust():
                shown = await link.call(operations.THREAD_SHOW, ShowThread(thread=thread))
                on_demand.ask_to_trust(link, view, shown.project, shown.host)
            case intents.TakeJobOffer(job, offer):
                await take_offer(link, view, job, offer)
            case intents.CancelJob(job):
                await link.call(operations.JOB_CANCEL, CancelJob(job=job))
            case intents.ShowJob(job):
                show_job(link, view, job)
            case intents.OpenLink(address):
                url = QUrl(address)
                if url.scheme() not in ("http", "https") or not QDesktopServices.openUrl(url):
                    link.failed.emit(f"No browser could open {address}.")
