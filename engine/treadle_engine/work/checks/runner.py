"""Runs checks as jobs: a few at a time on each host, and one at a time in a folder."""

import asyncio
from collections import defaultdict
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.checks import CONFIG_FILE
from treadle_engine.contracts.errors import Code
from treadle_engine.store.tables import THREADS
from treadle_engine.threads import jobs
from treadle_engine.work.checks import failures, results
from treadle_engine.work.checks.commands import Commands, spoken
from treadle_engine.work.checks.freshness import UNKNOWN, Freshness

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_NOT_FOUND = 127
_PATHS_IN_SUMMARY = 3


class Runner:
    def __init__(self, work: "Workshop", commands: Commands, freshness: Freshness) -> None:
        self._work = work
        self._commands = commands
        self._freshness = freshness
        self._places: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(limits.CHECKS_AT_ONCE)
        )
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def check(self, job: str, folder: str) -> None:
        host = self._work.jobs.host_of(job)
        async with self._turns.setdefault((host, folder), asyncio.Lock()), self._places[host]:
            await self._check(job, folder)

    async def _check(self, job_id: str, folder: str) -> None:
        work, db = self._work, self._work.store.db
        job = jobs.read_job(db, job_id)
        thread = db.get(THREADS, job.thread)
        host = work.hosts.of_thread(thread)
        # It may have waited long, even through a restart, and trust can be taken back.
        config = await work.checks.config_of(thread)
        command = config.checks.get(job.name)
        if not config.is_trusted or command is None or command != job.command:
            why = f"It did not run, since {CONFIG_FILE} is no longer trusted as it was."
            problem = Problem(code=Code.PROJECT_UNTRUSTED, message=why)
            work.jobs.update(job_id, status="cancelled", error=problem, summary=why, offers=[])
            return
        before = (await host.snapshot(folder)).tree
        work.jobs.update(job_id, status="running", tree=before, summary="Running.")
        exit_code = await self._commands.execute(job_id, folder, command, config.check_seconds)
        after = (await host.snapshot(folder)).tree
        edited = await self._freshness.edits(host, folder, before, after)
        failure = _failure(exit_code, config.check_seconds)
        with work.store.transaction() as tx:
            ended = jobs.update(
                tx,
                job_id,
                status="failed" if failure else "succeeded",
                error=failure,
                exit_code=exit_code,
                paths=edited,
                summary=(failure.message if failure else "Passed.") + _caveat(edited),
                offers=["send_back"] if failure and results.is_latest(tx, job) else [],
            )
            if ended.offers:
                failures.announce(tx, ended)


def _failure(exit_code: int | None, seconds: int) -> Problem | None:
    if exit_code is None:
        message = f"Stopped at the time limit of {spoken(seconds)}."
        return Problem(code=Code.TIMEOUT, message=message)
    if exit_code == 0:
        return None
    hint = ", which means that a program was not found" * (exit_code == _NOT_FOUND)
    return Problem(code=Code.CHECK_FAILED, message=f"Failed with exit code {exit_code}{hint}.")


def _caveat(edited: list[str]) -> str:
    if not edited:
        return ""
    if edited == [UNKNOWN]:
        return " No snapshot could be taken, so the result is bound to no files."
    named = ", ".join(edited[:_PATHS_IN_SUMMARY]) + " and more" * (len(edited) > _PATHS_IN_SUMMARY)
    return f" Changed while it ran: {named}. If that is the check's own output, have git ignore it."
