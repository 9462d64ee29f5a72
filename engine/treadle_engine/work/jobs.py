"""Runs jobs, so that each ends on record however it goes, and keeps their output."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import LOCAL_HOST, Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_links import waiting_for_host
from treadle_engine.contracts.jobs import UNFINISHED, Job, JobKind, JobOutput
from treadle_engine.store.store import Store
from treadle_engine.store.tables import ENVIRONMENTS, JOBS, JobRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import jobs
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.reach import ANY_HOST, is_away, until_lost
from treadle_engine.work.tasks import Tasks, cancel

log = logging.getLogger(__name__)

Perform = Callable[[str], Awaitable[None]]
"""Does the job of that id, and records how it ended. A refusal that it raises fails the job."""

_CUT_OFF = Problem(code=Code.ENGINE_STOPPED, message="Treadle was closed before this had ended.")
_RETRY_SECONDS = 2


def name_of(kind: JobKind) -> str:
    """What a sentence calls a job of that kind."""
    return {"check": "checks", "land": "landing", "pull_request": "pull request"}.get(kind, kind)


@dataclass
class _Running:
    task: asyncio.Task[None]
    output: str = ""
    length: int = 0
    can_cancel: bool = True
    is_cancelled: bool = False
    failure: Problem | None = None
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def could_not_write(self) -> bool:
        return self.failure is not None and self.failure.code == Code.STORE_FAILED


class Jobs:
    def __init__(self, store: Store, hosts: Hosts, tasks: Tasks) -> None:
        self._store = store
        self._hosts = hosts
        self._tasks = tasks
        self._running: dict[str, _Running] = {}
        self._unrecorded: dict[str, asyncio.Task[None]] = {}
        self.resumers: dict[JobKind, Perform] = {}
        """What takes up a job that a crash or a failed write cut off. Any other ends there."""
        self.on_end: list[Callable[[Transaction, Job], None]] = []
        """Called once a job that was started here has ended, however it did."""

    def recover(self) -> None:
        with self._store.transaction() as tx:
            for row in jobs.unfinished(tx):
                if resumer := self._resumer_of(row):
                    self.start(tx, row.id, resumer)
                else:
                    self._end(tx, row, status="cancelled", error=_CUT_OFF, summary=_CUT_OFF.message)

    def start(self, tx: Transaction, job: str, perform: Perform) -> None:
        """It begins once its intent is committed."""

        def begin() -> None:
            running = self._running[job] = _Running(self._tasks.spawn(self._run(job, perform)))
            running.task.add_done_callback(lambda _: self._close(job))
            if (host := self.host_of(job)) != LOCAL_HOST:
                telling = self._tasks.spawn(self._tell_of_outages(job, host))
                running.task.add_done_callback(lambda _: telling.cancel())

        tx.after_commit(begin)

    def update(self, job: str, **fields: Any) -> Job:
        """`threads.jobs.update` in a commit of its own."""
        with self._store.transaction() as tx:
            return jobs.update(tx, job, **fields)

    def host_of(self, job: str) -> str:
        db = self._store.db
        return db.get(ENVIRONMENTS, db.get(JOBS, job).environment).host

    def forbid_cancel(self, job: str) -> None:
        """From here on, stopping would leave it half done."""
        self._running[job].can_cancel = False

    def allow_cancel(self, job: str) -> None:
        self._running[job].can_cancel = True

    def write(self, job: str, text: str) -> None:
        running = self._running[job]
        running.output = (running.output + text)[-limits.JOB_OUTPUT_CHARS :]
        running.length += len(text)
        running.changed.set()

    def output_of(self, job: str, offset: int = 0) -> JobOutput:
        row, running = self._store.db.get(JOBS, job), self._running.get(job)
        text, length = (
            (running.output, running.length) if running else (row.output, row.output_length)
        )
        first = length - len(text)
        ended = running is None and row.status not in UNFINISHED
        return JobOutput(
            text=text[max(0, offset - first) :], offset=length, skipped=offset < first, ended=ended
        )

    async def wait_for_output(self, job: str, offset: int, seconds: float) -> None:
        running = self._running.get(job)
        if running and running.length <= offset:
            running.changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(running.changed.wait(), seconds)

    async def wait(self, job: str) -> Job:
        while job in self._running or job in self._unrecorded:
            await asyncio.wait([self._unrecorded.get(job) or self._running[job].task])
        return jobs.read_job(self._store.db, job)

    async def wait_while_in_reach(self, job: str) -> Job:
        """For a caller that must not hang. The job goes on without it."""
        if running := self._running.get(job):
            lost = self._tasks.spawn(until_lost(self._store, self._hosts, self.host_of(job)))
            try:
                await asyncio.wait([running.task, lost], return_when=asyncio.FIRST_COMPLETED)
            finally:
                await cancel(lost)
        return jobs.read_job(self._store.db, job)

    async def cancel(self, job: str) -> None:
        """Returns once it has ended. Its steps end with it."""
        if (running := self._running.get(job)) is None:
            return
        if not running.can_cancel:
            raise TreadleError(Code.CONFLICT, "It is nearly done, and can no longer be stopped.")
        running.is_cancelled = True
        steps = [row.id for row in jobs.unfinished(self._store.db, JOBS.c.parent == job)]
        await asyncio.gather(cancel(running.task), *map(self.cancel, steps))

    async def _run(self, job: str, perform: Perform) -> None:
        try:
            with waiting_for_host():
                await perform(job)
        except TreadleError as error:
            self._running[job].failure = Problem.of(error)
        except Exception as error:
            log.exception("Job %s failed", job)
            message = f"Treadle could not finish that: {error!r}. The engine's log has more."
            self._running[job].failure = Problem(code=Code.INTERNAL, message=message)

    async def _tell_of_outages(self, job_id: str, host: str) -> None:
        waiting, doing = f"Waits for {host}, which is out of reach.", ""
        while (job := jobs.read_job(self._store.db, job_id)).status in UNFINISHED:
            if is_away(self._hosts, host):
                if job.summary != waiting:
                    doing = job.summary
                    self.update(job_id, summary=waiting)
            elif job.summary == waiting:
                self.update(job_id, summary=doing)
            await self._store.waiters.wait(ANY_HOST, ("jobs", job.thread))

    def _resumer_of(self, row: JobRow) -> Perform | None:
        return self.resumers.get(row.kind) if row.parent is None else None

    def _close(self, job: str) -> None:
        running = self._running.pop(job)
        running.changed.set()
        if running.could_not_write or not self._record_end(job, running):
            later = self._unrecorded[job] = self._tasks.spawn(self._record_end_later(job, running))
            later.add_done_callback(lambda _: self._unrecorded.pop(job))

    async def _record_end_later(self, job: str, running: _Running) -> None:
        """Until then the job holds its thread's runs back."""
        await asyncio.sleep(_RETRY_SECONDS)
        while not self._record_end(job, running):
            await asyncio.sleep(_RETRY_SECONDS)

    def _record_end(self, job: str, running: _Running) -> bool:
        """False when the store cannot be written to."""
        try:
            with self._store.transaction() as tx:
                if row := tx.find(JOBS, job):
                    self._conclude(tx, row, running)
        except TreadleError as error:
            return error.code != Code.STORE_FAILED
        return True

    def _conclude(self, tx: Transaction, row: JobRow, running: _Running) -> None:
        """A job that the engine's own end cut off stays unfinished, for the next start."""
        tx.update(JOBS, row.id, output=running.output, output_length=running.length)
        if row.status not in UNFINISHED:
            self._end(tx, row)
        elif running.could_not_write and (resumer := self._resumer_of(row)):
            # This is a write too, so nothing is taken up while the store still fails.
            tx.publish("jobs", row.thread)
            self.start(tx, row.id, resumer)
        elif problem := running.failure:
            self._end(tx, row, status="failed", error=problem, summary=problem.message)
        elif running.is_cancelled:
            self._end(tx, row, status="cancelled", summary="It was stopped.")

    def _end(self, tx: Transaction, row: JobRow, **fields: Any) -> None:
        ended = jobs.update(tx, row.id, **fields)
        for listener in self.on_end:
            listener(tx, ended)
