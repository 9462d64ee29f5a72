"""When checks run, and whether their results still hold."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.checks import ProjectConfig, ThreadChecks
from treadle_engine.contracts.errors import OUT_OF_REACH, TreadleError
from treadle_engine.contracts.evidence import Check
from treadle_engine.contracts.jobs import Job, Taken
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.runs import Hold, Run
from treadle_engine.store.tables import ENVIRONMENTS, JOBS, THREADS, RunRow, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import jobs
from treadle_engine.threads.records import ENGINE, RunEnded
from treadle_engine.work.checks import failures, results, trust
from treadle_engine.work.checks.commands import Commands
from treadle_engine.work.checks.freshness import Freshness, edited_paths
from treadle_engine.work.checks.reported import reported_checks
from treadle_engine.work.checks.runner import Runner
from treadle_engine.work.hooks import OfferChange
from treadle_engine.work.projects import source_on, workspace_of
from treadle_engine.work.reach import if_in_reach, without_waiting

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

TIMED_OUT = 124

_WAITING = "Waits for its turn."


class Checks:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._db = work.store.db
        self._freshness = Freshness()
        self._commands = Commands(work)
        self._runner = Runner(work, self._commands, self._freshness)
        work.hooks.warners.append(self._warn)
        work.hooks.gates.append(_hold_for_checks)
        work.hooks.before_receipt.append(self._after_run)
        work.hooks.offers["check", "skip"] = self._skip
        work.hooks.offers["check", "send_back"] = partial(failures.send_back, work)
        work.jobs.resumers["check"] = self._resume
        work.jobs.on_end.append(_withdraw_skip)

    async def config(self, project: str, host: str | None) -> ProjectConfig:
        source = source_on(self._db, project, host)
        return await trust.read_config(self._work.hosts.of(source.host), self._db, source)

    async def config_of(self, thread: ThreadRow) -> ProjectConfig:
        return await self.config(thread.project, self._work.hosts.name_of(thread))

    async def last_known_config(self, project: str, host: str | None) -> ProjectConfig:
        """Also of a host that is out of reach."""
        try:
            return await self.config(project, host)
        except TreadleError as error:
            if error.code not in OUT_OF_REACH:
                raise
            return await trust.last_trusted(
                self._db, source_on(self._db, project, host), error.message
            )

    # Running.

    async def execute(self, job: str, folder: str, command: str, seconds: float) -> int:
        """Run a command for a job. At the time limit the output says so, and the code is 124."""
        exit_code = await self._commands.execute(job, folder, command, seconds)
        return TIMED_OUT if exit_code is None else exit_code

    async def run_in(self, folder: str, thread: str, *, parent: str) -> list[Job]:
        """Run every check as a step of a job. Refuses when there are checks that may not run."""
        row = self._db.get(THREADS, thread)
        config = await self.config_of(row)
        trust.require_runnable(config, row.project)
        with self._work.store.transaction() as tx:
            steps = [
                jobs.begin(tx, thread, "check", parent=parent, name=name, command=command)
                for name, command in config.checks.items()
            ]
            for step in steps:
                self._work.jobs.start(tx, step.id, partial(self._runner.check, folder=folder))
        return [await self._work.jobs.wait(step.id) for step in steps]

    def begin(
        self, tx: Transaction, thread_id: str, checks: dict[str, str], actor: str = ENGINE
    ) -> list[Job]:
        """Queue checks in a thread's workspace. They join the evidence of its last run."""
        thread = tx.get(THREADS, thread_id)
        earlier = {job.name: job for job in results.latest(tx, JOBS.c.thread == thread.id)}
        begun = []
        for name, command in checks.items():
            if job := earlier.get(name):
                if (job.status, job.command, job.run) == ("queued", command, thread.last_run):
                    begun.append(job)
                    continue
                failures.supersede(tx, job)
            job = jobs.begin(
                tx,
                thread.id,
                "check",
                actor=actor,
                run=thread.last_run,
                name=name,
                command=command,
                summary=_WAITING,
                offers=["skip"],
            )
            self._work.jobs.start(tx, job.id, self._perform)
            begun.append(job)
        return begun

    async def _after_run(self, run: RunRow, receipt: RunEnded) -> Callable[[Transaction], None]:
        checks: dict[str, str] = {}
        if edited_paths(receipt.changes):
            with suppress(TreadleError):
                config = await self.config_of(self._db.get(THREADS, run.thread))
                checks = config.checks if config.trust == "automatic" else {}

        def change(tx: Transaction) -> None:
            if checks and not _is_put_away(tx.get(THREADS, run.thread), tx.now):
                self.begin(tx, run.thread, checks)

        return change

    async def _perform(self, job: str) -> None:
        environment = self._db.get(ENVIRONMENTS, self._db.get(JOBS, job).environment)
        await self._runner.check(job, environment.path)

    async def _resume(self, job: str) -> None:
        self._work.jobs.update(job, status="queued", tree=None, started_at=None, summary=_WAITING)
        await self._perform(job)

    async def _skip(self, job: Job, actor: Actor) -> OfferChange:
        await self._work.jobs.cancel(job.id)

        def change(tx: Transaction) -> Taken:
            if tx.get(JOBS, job.id).status == "cancelled":
                jobs.update(tx, job.id, actor=actor.id, summary="It was skipped.")
            return Taken()

        return change

    async def _warn(self, thread: ThreadRow) -> list[Finding]:
        found = None
        with without_waiting(), if_in_reach():
            found = trust.obstacle(await self.config_of(thread), thread.project)
        return [found] if found else []

    # Results.

    def of_run(self, run: RunRow) -> list[Check]:
        if not self._db.plain_first(JOBS, "run = ?", run.id):
            return []
        return [results.as_check(job) for job in results.latest(self._db, JOBS.c.run == run.id)]

    async def with_staleness(self, runs: list[Run]) -> list[Run]:
        by_thread: defaultdict[str, list[Check]] = defaultdict(list)
        for run in runs:
            by_thread[run.thread] += run.checks
        weighed = {
            check.job: check
            for thread, checks in by_thread.items()
            for check in await self._weigh(thread, checks)
        }
        return [
            run.model_copy(update={"checks": [weighed[check.job] for check in run.checks]})
            for run in runs
        ]

    async def of_thread(self, thread: ThreadRow) -> ThreadChecks:
        config = await self.last_known_config(thread.project, self._work.hosts.name_of(thread))
        latest = {
            job.name: results.as_check(job)
            for job in results.latest(self._db, JOBS.c.environment == thread.environment)
        }
        # A result says nothing of a check whose command has changed since.
        items = [
            latest[name]
            for name, command in config.checks.items()
            if name in latest and latest[name].command == command
        ]
        known = config.checks.values()
        return ThreadChecks(
            not_run=[name for name in config.checks if latest.get(name) not in items],
            reported=reported_checks(self._db, thread.last_run, known) if thread.last_run else [],
            config=config,
            items=await self._weigh(thread.id, items),
        )

    async def _weigh(self, thread_id: str, checks: list[Check]) -> list[Check]:
        """Against the files as they are now."""
        thread = self._db.find(THREADS, thread_id)
        if thread is None or all(check.stale or not check.tree for check in checks):
            return checks
        host, folder = self._work.hosts.of_thread(thread), workspace_of(self._db, thread)
        newest = {
            job.id for job in results.latest(self._db, JOBS.c.environment == thread.environment)
        }
        try:
            now = (await host.snapshot(folder)).tree
        except TreadleError:
            unknown = {"stale": True, "unverified": True}
            return [
                check if check.stale or not check.tree else check.model_copy(update=unknown)
                for check in checks
            ]

        async def weigh(check: Check) -> Check:
            if check.stale or check.tree in (None, now):
                return check
            # A long history is not worth a comparison for each of its results.
            holds = check.job in newest and not await self._freshness.edits(
                host, folder, check.tree, now
            )
            return check.model_copy(update={"stale": not holds})

        return [await weigh(check) for check in checks]


def _hold_for_checks(db: Reader, thread: ThreadRow) -> Hold | None:
    rows = [row for row in results.unfinished(db) if row.thread == thread.id]
    if not rows:
        return None
    return Hold(reason="job", message="Waits for the checks.", jobs=[row.id for row in rows])


def _withdraw_skip(tx: Transaction, job: Job) -> None:
    if job.kind == "check" and "skip" in job.offers:
        jobs.update(tx, job.id, offers=[])


def _is_put_away(thread: ThreadRow, now: float) -> bool:
    archived_for = 0 if thread.archived_at is None else now - thread.archived_at
    return thread.deleted_at is not None or archived_for >= limits.ARCHIVE_GRACE_SECONDS
