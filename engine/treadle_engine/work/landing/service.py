"""Takes a thread's work to the project's history: begins each job, and follows up on it."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import sqlalchemy as sql

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_landing import PullRequest
from treadle_engine.contracts.jobs import Job, Taken
from treadle_engine.contracts.landing import (
    BoundToTree,
    Land,
    OpenPullRequest,
    WorkOffer,
    WorkState,
)
from treadle_engine.contracts.runs import Hold
from treadle_engine.store.tables import (
    ENVIRONMENTS,
    JOBS,
    NOTICES,
    THREADS,
    ActionRow,
    EnvironmentRow,
    RunRow,
    ThreadRow,
)
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads import actions, jobs, notices, runs
from treadle_engine.threads.folding import job_id
from treadle_engine.threads.records import RunEnded
from treadle_engine.work.checks import trust
from treadle_engine.work.hooks import OfferChange
from treadle_engine.work.jobs import name_of
from treadle_engine.work.landing import act, collisions, recovery, sending_back
from treadle_engine.work.landing.intent import KINDS, Intent, intent_of
from treadle_engine.work.landing.lander import Lander, scratch_of
from treadle_engine.work.landing.situation import Situation
from treadle_engine.work.projects import source_on
from treadle_engine.work.reach import without_waiting

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Landing:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._db = work.store.db
        self._turns: defaultdict[collisions.Source, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.collisions = collisions.Collisions(work)
        work.hooks.advisers.append(self.collisions.advise)
        work.hooks.gates.append(_hold)
        work.hooks.on_receipt.append(self._after_run)
        work.hooks.offers["land", "send_back"] = self._send_back
        work.hooks.offers["land", "land_anyway"] = self._land_anyway
        work.hooks.deciders[recovery.HALF_DONE.kind] = self._recover
        work.jobs.resumers["land"] = self._land
        work.jobs.on_end.append(self._after_job)
        work.hosts.on_online.append(self._host_returned)

    async def state(self, thread: ThreadRow) -> WorkState:
        now = await Situation.read(self._work, thread.id)
        environment, is_repository = now.environment, now.standing.is_repository
        tree = await act.require_tree(self._work, environment, None) if is_repository else None
        self.collisions.saw_base(environment, now.standing.base_commit)
        landings = (JOBS.c.environment == environment.id, JOBS.c.kind == "land")
        return WorkState(
            tree=tree,
            branch=now.standing.branch or environment.branch,
            base=environment.base,
            uncommitted=now.uncommitted,
            with_your_edits=now.with_your_edits,
            unlanded=now.unlanded,
            message=now.message,
            offers=now.offers,
            collisions=collisions.of_environment(self._db, environment.id),
            landing=next((row.id for row in jobs.unfinished(self._db, *landings)), None),
        )

    async def prepare(
        self, kind: WorkOffer, thread: ThreadRow, request: BoundToTree, actor: Actor
    ) -> Callable[[Transaction], Job]:
        """Refuses what cannot be done, and returns the change that begins the job."""
        self._work.hosts.require(self._work.hosts.name_of(thread))
        self._require_quiet(self._db, thread.id)
        now = await Situation.read(self._work, thread.id)
        if refusal := now.refusal(kind) or now.obstacle(kind):
            raise refusal
        tree = await act.require_tree(self._work, now.environment, request.tree)
        intent = Intent(message=(request.message or "").strip() or now.message)
        if isinstance(request, Land):
            intent = intent.but(squash=request.squash, anyway=request.anyway)
            if not request.anyway:
                config = await self._work.checks.config_of(thread)
                trust.require_runnable(config, thread.project)
        if isinstance(request, OpenPullRequest):
            wanted = PullRequest(
                base=now.environment.base,
                title=request.title or intent.message.splitlines()[0],
                body=request.body,
                draft=request.draft,
            )
            intent = intent.but(pull_request=wanted)
        return lambda tx: self._begin(tx, kind, thread.id, intent, tree, actor)

    def _begin(
        self,
        tx: Transaction,
        kind: WorkOffer,
        thread: str,
        intent: Intent,
        tree: str | None,
        actor: Actor,
    ) -> Job:
        row = self._require_quiet(tx, thread)
        if kind == "land":
            _withdraw_offers(tx, row.environment)
        earlier = [each.id for each in tx.all(JOBS, JOBS.c.thread == thread, JOBS.c.kind == kind)]
        notices.withdraw(tx, NOTICES.c.id.in_(earlier))
        job = jobs.begin(
            tx, thread, kind, intent=intent, actor=actor.id, run=row.last_run, tree=tree
        )
        perform = partial(act.commit if kind == "commit" else act.publish, self._work)
        self._work.jobs.start(tx, job.id, self._land if kind == "land" else perform)
        return job

    async def _land(self, job: str) -> None:
        place = self._db.get(ENVIRONMENTS, self._db.get(JOBS, job).environment)
        await Lander(
            self._work, job, self._turns[collisions.Source(place.project, place.host)]
        ).land()

    def _require_quiet(self, db: Reader, thread_id: str) -> ThreadRow:
        thread = db.get(THREADS, thread_id)
        sharing = [thread]
        if db.get(ENVIRONMENTS, thread.environment).managed:
            sharing = db.all(THREADS, THREADS.c.environment == thread.environment)
        is_starting = self._work.dispatcher.is_starting
        if any(runs.started_run(db, each.id) or is_starting(each.id) for each in sharing):
            message = "A run is at work there. Let it finish, or stop it first."
            raise TreadleError(Code.CONFLICT, message)
        writing = JOBS.c.kind.in_([*KINDS, "revert", "setup"])
        here = (JOBS.c.environment == thread.environment, JOBS.c.parent.is_(None))
        if busy := jobs.unfinished(db, writing, *here):
            name = name_of(busy[0].kind)
            raise TreadleError(Code.CONFLICT, f"A {name} is under way there. Let it finish first.")
        return thread

    # Offers and actions.

    async def _send_back(self, job: Job, actor: Actor) -> OfferChange:
        thread = self._require_quiet(self._db, job.thread)
        send = await sending_back.send_back(self._work, job, actor)

        def change(tx: Transaction) -> Taken:
            _withdraw_offers(tx, thread.environment)
            return send(tx)

        return change

    async def _land_anyway(self, job: Job, actor: Actor) -> OfferChange:
        thread = self._require_quiet(self._db, job.thread)
        now = await Situation.read(self._work, thread.id)
        if refusal := now.refusal("land") or now.obstacle("land"):
            raise refusal
        await act.require_tree(self._work, now.environment, job.tree)
        intent = intent_of(self._db.get(JOBS, job.id)).but(anyway=True)
        return lambda tx: Taken(job=self._begin(tx, "land", thread.id, intent, job.tree, actor))

    def _recover(self, tx: Transaction, action: ActionRow, option: str, actor: Actor) -> None:
        recovery.HALF_DONE.resolve(tx, action, option, actor)
        if option == "finish":
            row = tx.get(JOBS, action.request)
            intent = intent_of(row).but(keep_copies=True)
            self._begin(tx, "land", row.thread, intent, jobs.describe(row).tree, actor)

    # Following up.

    def _after_run(self, tx: Transaction, run: RunRow, receipt: RunEnded) -> None:
        thread = tx.get(THREADS, run.thread)
        if receipt.changes:
            _withdraw_offers(tx, thread.environment)
        # With no change to the files, the agent may still have committed.
        self._try_merges(tx, thread)

    def _after_job(self, tx: Transaction, job: Job) -> None:
        if job.kind not in (*KINDS, "revert"):
            return
        self._try_merges(tx, tx.get(THREADS, job.thread))
        if job.kind == "revert" or job.status != "failed":
            return
        if all(action.request != job.id for action in actions.open_actions(tx)):
            notices.notify(tx, job.thread, job.id, "failed", job.summary, job_id(job.id))

    def _try_merges(self, tx: Transaction, thread: ThreadRow) -> None:
        source = collisions.Source(thread.project, self._work.hosts.name_of(thread))
        if tx.first(ENVIRONMENTS, source.holds, ENVIRONMENTS.c.managed == 1):
            tx.after_commit(lambda: self.collisions.refresh_soon(source))

    def _host_returned(self, host: str) -> None:
        landed = sql.select(JOBS.c.environment).where(JOBS.c.kind == "land")
        places = self._db.all(
            ENVIRONMENTS, ENVIRONMENTS.c.host == host, ENVIRONMENTS.c.id.in_(landed)
        )
        for project in {place.project for place in places}:
            self._work.tasks.spawn(self._remove_scratch(source_on(self._db, project, host)))

    async def _remove_scratch(self, source: EnvironmentRow) -> None:
        """A landing that ended while the host was out of reach had to leave it."""
        async with self._turns[collisions.Source(source.project, source.host)]:
            with without_waiting():
                scratch = await scratch_of(self._work, source)
                await self._work.hosts.of(source.host).worktrees.remove(scratch)


def _hold(db: Reader, thread: ThreadRow) -> Hold | None:
    there = [row for row in jobs.all_unfinished(db) if row.environment == thread.environment]
    rows = [row for row in there if row.kind in KINDS]
    if not rows:
        return None
    name = name_of(rows[0].kind)
    return Hold(reason="job", message=f"Waits for the {name}.", jobs=[row.id for row in rows])


def _withdraw_offers(tx: Transaction, environment: str) -> None:
    """They were for files that have changed since, or that are being landed again."""
    landings: list[Condition] = [JOBS.c.environment == environment, JOBS.c.kind == "land"]
    if last := tx.first(JOBS, *landings, order=JOBS.c.ordinal.desc()):
        jobs.update(tx, last.id, offers=[])
        notices.withdraw(tx, NOTICES.c.id == last.id)
