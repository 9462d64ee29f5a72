"""The two jobs that prepare a worktree: making or restoring its folder, and then its setup."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.jobs import Job, JobKind, Taken
from treadle_engine.delivery import queue
from treadle_engine.store.tables import ENVIRONMENTS, JOBS, THREADS, EnvironmentRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import actions, jobs, notices
from treadle_engine.threads.folding import job_id
from treadle_engine.threads.wording import counted
from treadle_engine.work.hooks import OfferChange
from treadle_engine.work.worktrees import blockers, rows
from treadle_engine.work.worktrees.naming import branch_name
from treadle_engine.work.worktrees.rows import Worktree

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Preparer:
    def __init__(self, work: "Workshop", turn_of: Callable[[str], asyncio.Lock]) -> None:
        self._work = work
        self._store = work.store
        self._db = work.store.db
        self._turn_of = turn_of
        work.jobs.resumers["worktree"] = self._make
        work.jobs.resumers["setup"] = self._set_up
        work.jobs.on_end.append(self._ended)
        work.hooks.offers["worktree", "retry"] = self._retry
        work.hooks.offers["setup", "retry"] = self._retry
        work.hooks.offers["setup", "skip"] = self._skip

    def begin_next(self, tx: Transaction, environment: str) -> Job | None:
        worktree, thread = rows.read_worktree(tx, environment), rows.active_thread(tx, environment)
        rows.forget_job(tx, worktree)
        if thread is None or worktree.is_prepared:
            return None
        kind: JobKind = "setup" if worktree.is_open else "worktree"
        if kind == "setup":
            job = jobs.begin(tx, thread.id, kind, summary="Setting up.", offers=["skip"])
        else:
            doing = "Restoring" if worktree.place.branch else "Making"
            job = jobs.begin(tx, thread.id, kind, summary=f"{doing} the worktree.")
        rows.change(
            tx, environment, job=job.id, state="provisioning", remove_at=None, discard=False
        )
        actions.lapse_actions(tx, "The worktree is in use again.", *rows.kept_actions(environment))
        for each in rows.threads_in(tx, environment):
            queue.lift_holds(tx, each.id, "blocker")
        self._work.jobs.start(tx, job.id, self._set_up if kind == "setup" else self._make)
        return job

    def run_setup(self, tx: Transaction, thread: str, folder: str, parent: str) -> Job:
        async def perform(job: str) -> None:
            await self._run_command(job, folder)
            self._work.jobs.update(job, status="succeeded")

        job = jobs.begin(tx, thread, "setup", parent=parent, summary="Setting up.")
        self._work.jobs.start(tx, job.id, perform)
        return job

    async def _make(self, job: str) -> None:
        environment = self._db.get(JOBS, job).environment
        async with self._turn_of(environment):
            thread = self._work.jobs.update(job, status="running").thread
            title = self._db.get(THREADS, thread).title
            worktree = rows.read_worktree(self._db, environment)
            place, row, checkout, _ = worktree
            host = self._work.hosts.of(place.host).worktrees
            path, setup = place.path, row.setup
            copied: list[str] = []
            if await blockers.needs_folder(self._work, worktree):
                path, copied = await self._make_folder(worktree)
                if setup != "never":
                    setup = "due" if await self._has_setup(place) else "done"
            others = self._db.all(
                ENVIRONMENTS,
                ENVIRONMENTS.c.project == place.project,
                ENVIRONMENTS.c.host == place.host,
            )
            taken = [each.branch for each in others if each.branch and each.id != environment]
            wanted = place.branch or branch_name(title, environment)
            branch = await host.attach(checkout, wanted, taken)
            with self._store.transaction() as tx:
                summary = _made(worktree, branch, len(copied))
                jobs.update(
                    tx,
                    job,
                    status="succeeded",
                    summary=summary,
                    paths=copied[: limits.SNAPSHOT_SKIPPED_LISTED],
                )
                rows.change(
                    tx,
                    environment,
                    state="provisioning" if setup == "due" else "ready",
                    path=path,
                    branch=branch,
                    folder="whole",
                    setup=setup,
                    closed=False,
                    saved_head=None,
                )
                self.begin_next(tx, environment)
            if row.saved_head:
                await host.forget(checkout, None, None)

    async def _make_folder(self, worktree: Worktree) -> tuple[str, list[str]]:
        place, row, checkout, _ = worktree
        host = self._work.hosts.of(place.host).worktrees
        commit = await blockers.find_start(self._work, worktree)
        # A project that had no commit had no branch to name either.
        base = place.base
        if not base and not row.start:
            base = (await host.repository(checkout.source)).current
        with self._store.transaction() as tx:
            rows.change(tx, place.id, folder="partial", start=row.start or commit, base=base)
        path = await host.create(checkout, commit)
        if row.saved_head:
            await host.restore(checkout)
        return path, await host.copy_included(checkout)

    async def _has_setup(self, place: EnvironmentRow) -> bool:
        try:
            return bool(
                blockers.setup_command(await self._work.checks.config(place.project, place.host))
            )
        except TreadleError:
            return True

    async def _set_up(self, job: str) -> None:
        environment = self._db.get(JOBS, job).environment
        await self._run_command(job, self._db.get(ENVIRONMENTS, environment).path)
        with self._store.transaction() as tx:
            jobs.update(tx, job, status="succeeded", offers=[])
            rows.change(tx, environment, state="ready", setup="done", job=None)

    async def _run_command(self, job: str, folder: str) -> None:
        update, checks = partial(self._work.jobs.update, job), self._work.checks
        thread = self._db.get(THREADS, self._db.get(JOBS, job).thread)
        command = blockers.setup_command(await checks.config_of(thread))
        if command is None:
            update(summary="The project has no setup command.")
            return
        update(status="running", command=command)
        code = await checks.execute(job, folder, command, limits.SETUP_SECONDS)
        if code != 0:
            update(exit_code=code)
            raise TreadleError(Code.SETUP_FAILED, f"The setup command ended with status {code}.")
        update(exit_code=code, summary="Setup is done.")

    def _ended(self, tx: Transaction, job: Job) -> None:
        worktree = rows.find_worktree(tx, tx.get(JOBS, job.id).environment)
        if worktree is None or worktree.row.job != job.id:
            return
        jobs.update(tx, job.id, offers=["retry", "skip"] if job.kind == "setup" else ["retry"])
        rows.change(tx, worktree.id, state="ready" if worktree.is_open else worktree.place.state)
        if job.status == "failed":
            notices.notify(tx, job.thread, job.id, "needs_you", job.summary, job_id(job.id))

    async def _retry(self, job: Job, actor: Actor) -> OfferChange:
        return lambda tx: Taken(job=self.begin_next(tx, tx.get(JOBS, job.id).environment))

    async def _skip(self, job: Job, actor: Actor) -> OfferChange:
        await self._work.jobs.cancel(job.id)

        def skip(tx: Transaction) -> Taken:
            worktree = rows.read_worktree(tx, tx.get(JOBS, job.id).environment)
            if worktree.row.job == job.id:
                summary = f"{jobs.read_job(tx, job.id).summary} You skipped the setup."
                jobs.update(tx, job.id, summary=summary, actor=actor.id)
                rows.forget_job(tx, worktree)
                rows.change(tx, worktree.id, setup="done")
            return Taken()

        return skip


def _made(worktree: Worktree, branch: str, copied: int) -> str:
    before, base = worktree.place.branch, worktree.place.base
    if before is None:
        sentence = f"Made a worktree on {branch}" + (f", from {base}." if base else ".")
    elif before == branch:
        sentence = f"Restored the worktree on {branch}."
    else:
        sentence = f"Restored the worktree on {branch}, since {before} has moved or is in use."
    if copied:
        sentence += f" Copied {counted(copied, 'included file')}."
    return sentence
