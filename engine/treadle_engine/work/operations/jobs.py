"""Operations on jobs."""

import asyncio
from contextlib import suppress

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.jobs import (
    CancelJob,
    Job,
    JobOutput,
    ListJobs,
    ReadJobOutput,
    Taken,
    TakeOffer,
    WaitForJob,
)
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import JOBS
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import jobs
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.thread_rows import find_thread

handles = Handlers()


@handles(ops.JOB_LIST)
async def list_jobs(call: Call, request: ListJobs) -> Page[Job]:
    wanted = [JOBS.c.thread == find_thread(call.db, request.thread).id]
    if request.parent:
        wanted.append(JOBS.c.parent == _find(call.db, request.parent).id)
    rows, cursor = page_of_rows(call.db, JOBS, request, *wanted, newest_first=True)
    return Page[Job](items=[jobs.describe(row) for row in rows], next_cursor=cursor)


@handles(ops.JOB_WAIT)
async def wait(call: Call, request: WaitForJob) -> Job:
    job = _find(call.db, request.job)
    with suppress(TimeoutError):
        await asyncio.wait_for(call.work.jobs.wait(job.id), request.timeout)
    return _find(call.db, job.id)


@handles(ops.JOB_OUTPUT)
async def output(call: Call, request: ReadJobOutput) -> JobOutput:
    job = _find(call.db, request.job)
    await call.work.jobs.wait_for_output(job.id, request.offset, request.timeout)
    return call.work.jobs.output_of(_find(call.db, job.id).id, request.offset)


@handles(ops.JOB_CANCEL)
async def cancel(call: Call, request: CancelJob) -> Job:
    job = _find(call.db, request.job)
    await call.work.jobs.cancel(job.id)
    return call.commit(lambda tx: _find(tx, job.id))


@handles(ops.JOB_TAKE_OFFER)
async def take_offer(call: Call, request: TakeOffer) -> Taken:
    def offering(db: Reader) -> Job:
        job = _find(db, request.job)
        if request.offer not in job.offers:
            offered = ", ".join(job.offers) or "nothing"
            raise TreadleError(Code.CONFLICT, f"That is not on offer. The job offers {offered}.")
        return job

    job = offering(call.db)
    prepared = await call.work.hooks.offers[job.kind, request.offer](job, call.actor)

    def change(tx: Transaction) -> Taken:
        # Preparing a skip ends the job, which may change what else it offers.
        rest = (_find(tx, job.id) if request.offer == "skip" else offering(tx)).offers
        jobs.update(tx, job.id, offers=[each for each in rest if each != request.offer])
        return prepared(tx)

    return call.commit(change)


def _find(db: Reader, reference: str) -> Job:
    return jobs.describe(db.resolve(JOBS, reference, "job"))
