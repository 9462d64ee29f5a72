"""When checks run, and whether their results still hold."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from treadle_engine.contracts.checks import ProjectConfig
from treadle_engine.contracts.evidence import Check
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.runs import Run
from treadle_engine.store.tables import JOBS, THREADS, RunRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import jobs
from treadle_engine.work.checks import results, trust
from treadle_engine.work.checks.freshness import Freshness
from treadle_engine.work.checks.runner import Runner

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

TIMED_OUT = 124


class Checks:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._db = work.store.db
        self._freshness = Freshness(work.host)
        self._runner = Runner(work, self._freshness)

    async def config(self, project: str) -> ProjectConfig:
        return await trust.read_config(self._work.host, self._db, project)

    async def execute(self, job: str, folder: str, command: str, seconds: float) -> int:
        """Run a command as part of a job. At the time limit its output says so, and it gives 124."""
        exit_code = await self._runner.execute(job, folder, command, seconds)
        return TIMED_OUT if exit_code is None else exit_code

    async def run_in(self, folder: str, thread: str, *, parent: str) -> list[Job]:
        """Run every check as a step of a job. Refuses when there are checks that may not run."""
        project = self._db.get(THREADS, thread).project
        config = await self.config(project)
        trust.require_runnable(config, project)
        with self._work.store.transaction() as tx:
            steps = [
                jobs.begin(tx, thread, "check", parent=parent, name=name, command=command)
                for name, command in config.checks.items()
            ]
            for step in steps:
                self._work.jobs.start(tx, step.id, partial(self._runner.check, folder=folder))
        return [await self._work.jobs.wait(step.id) for step in steps]

    def of_run(self, run: RunRow) -> list[Check]:
        return [results.as_check(job) for job in results.latest(self._db, JOBS.c.run == run.id)]

    async def with_staleness(self, runs: list[Run]) -> list[Run]:
        return runs
