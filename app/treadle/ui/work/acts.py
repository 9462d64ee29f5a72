"""Asks before a thread's work is committed, landed, pushed or proposed.

`after` is called once the job has succeeded. A caller that gives one is not the thread's
narrative, so the job is shown in a sheet meanwhile.
"""

import asyncio
from collections.abc import Callable

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from treadle.ui.checks.job_output import JobSheet
from treadle.ui.link import EngineLink
from treadle.ui.work.act_sheet import ActSheet, read_situation
from treadle.ui.work.sheets import CommitSheet, LandSheet, PullRequestSheet, PushSheet
from treadle_engine.contracts import operations
from treadle_engine.contracts.jobs import UNFINISHED, Job, WaitForJob
from treadle_engine.contracts.landing import WorkOffer

After = Callable[[], object] | None

_SHEETS: dict[WorkOffer, type[ActSheet]] = {
    "land": LandSheet,
    "commit": CommitSheet,
    "push": PushSheet,
    "pull_request": PullRequestSheet,
}


def ask_to_act(
    link: EngineLink, parent: QWidget, thread_id: str, act: WorkOffer, after: After = None
) -> None:
    link.spawn(open_sheet(link, parent, thread_id, act, after=after), parent)


async def open_sheet(
    link: EngineLink,
    parent: QWidget,
    thread_id: str,
    act: WorkOffer,
    *,
    seen: str | None = None,
    after: After = None,
) -> None:
    """`seen` is the snapshot that the user was looking at."""
    sheet = _SHEETS[act](link, parent, await read_situation(link, thread_id), seen)
    if after:
        sheet.begun.connect(lambda job: _show_until_done(link, parent, job, after))
    sheet.open()


def _show_until_done(
    link: EngineLink, parent: QWidget, job: Job, after: Callable[[], object]
) -> None:
    async def wait(job_id: str) -> None:
        request = WaitForJob(job=job_id)
        while (ended := await link.call(operations.JOB_WAIT, request)).status in UNFINISHED:
            await asyncio.sleep(0)
        if ended.status == "succeeded":
            if isValid(sheet):
                sheet.accept()
            after()

    sheet = JobSheet(link, parent, job)
    sheet.replaced.connect(lambda job_id: link.spawn(wait(job_id), parent))
    sheet.open()
    link.spawn(wait(job.id), parent)
