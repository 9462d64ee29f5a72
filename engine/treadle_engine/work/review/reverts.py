"""Taking a run's changes back, as a job that the next start can finish."""

from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sql

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.base import LOCAL_HOST, Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.host_review import Undoing
from treadle_engine.contracts.jobs import Job, Taken
from treadle_engine.contracts.review import RevertChoice, RevertPreview
from treadle_engine.contracts.runs import Hold
from treadle_engine.store.tables import (
    ENVIRONMENTS,
    JOBS,
    RUNS,
    THREADS,
    ActionRow,
    RunRow,
    ThreadRow,
)
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import jobs, notices, runs
from treadle_engine.threads.folding import job_id
from treadle_engine.threads.wording import counted, listed
from treadle_engine.work.choices import Choice, Option
from treadle_engine.work.hooks import OfferChange
from treadle_engine.work.review.intent import Intent, intent_of
from treadle_engine.work.review.scopes import names_of, receipt_of
from treadle_engine.work.thread_rows import find_thread

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_HALF_DONE = Choice(
    "recover_revert",
    finish=Option("Finish it", "You had it finished."),
    put_back=Option("Put the files back", "You had the files put back."),
    leave=Option("Leave it as it is", "You left the files as they were."),
)


class Prepared(NamedTuple):
    run: RunRow
    preview: RevertPreview
    subject: str
    whole: bool


class Reverts:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._db = work.store.db
        work.jobs.resumers["revert"] = self._perform
        work.hooks.gates.append(_hold)
        work.hooks.offers["revert", "undo"] = self._undo
        work.hooks.deciders[_HALF_DONE.kind] = self._recover

    async def prepare(self, choice: RevertChoice) -> Prepared:
        run = self._db.resolve(RUNS, choice.run, "run")
        thread, receipt = find_thread(self._db, run.thread), receipt_of(self._db, run)
        if not (receipt.tree_before and receipt.tree_after):
            why = "".join(f" {each.reason}" for each in receipt.skipped if each.path == ".")
            raise TreadleError(Code.CONFLICT, f"That run has no snapshots to revert by.{why}")
        chosen = _choose(receipt.changes, choice)
        undoing = Undoing(
            before=receipt.tree_before,
            after=receipt.tree_after,
            paths=[name for change in chosen for name in names_of(change)],
            hunk=choice.hunk,
        )
        taken = {change.path for change in chosen}
        left = [each.path for each in receipt.changes if each.meanwhile and each.path not in taken]
        share = ""
        if choice.hunk is not None:
            share = "one hunk of "
        elif any(not (each.meanwhile or each.path in taken) for each in receipt.changes):
            share = "part of "
        preview = await self._preview(thread, undoing, left)
        return Prepared(run, preview, f"{share}run {run.number}", whole=not share)

    def begin(self, tx: Transaction, prepared: Prepared, actor: Actor) -> Job:
        run, preview, subject, whole = prepared
        _require_clean(preview, f"{subject.capitalize()} cannot be reverted")
        intent = Intent(
            before=preview.before,
            after=preview.after,
            subject=subject,
            whole=whole,
            files=len(preview.items),
        )
        return self._begin(tx, run.thread, run.id, intent, _paths_of(preview), actor)

    async def _preview(self, thread: ThreadRow, undoing: Undoing, left: list[str]) -> RevertPreview:
        workspace, host = _require_quiet(self._db, thread), self._work.hosts.of_thread(thread)
        now = await host.snapshot(workspace)
        if now.tree is None:
            message = f"The workspace cannot be read. {now.skipped[0].reason}"
            raise TreadleError(Code.CONFLICT, message)
        plan = await host.review.plan_revert(workspace, now.tree, undoing)
        items = [file.change for file in await host.changes(workspace, now.tree, plan.tree)]
        return RevertPreview(
            before=now.tree, after=plan.tree, items=items, conflicts=plan.conflicts, left=left
        )

    def _begin(
        self,
        tx: Transaction,
        thread: str,
        run: str | None,
        intent: Intent,
        paths: list[str],
        actor: Actor,
    ) -> Job:
        _require_quiet(tx, find_thread(tx, thread))
        doing = "Undoing the revert of" if intent.undoes else "Reverting"
        job = jobs.begin(
            tx,
            thread,
            "revert",
            intent=intent,
            actor=actor.id,
            run=run,
            status="running",
            summary=f"{doing} {intent.subject}.",
            tree=intent.before,
            paths=paths,
        )
        self._work.jobs.start(tx, job.id, self._perform)
        return job

    async def _perform(self, job: str) -> None:
        self._work.jobs.forbid_cancel(job)
        row, intent = self._db.get(JOBS, job), intent_of(self._db, job)
        place = self._db.get(ENVIRONMENTS, row.environment)
        try:
            result = await self._work.hosts.of(place.host).review.rewrite(
                place.path, intent.before, intent.after, partly=intent.partly
            )
        except TreadleError as error:
            # The next start finishes it, but nothing would when it was a daemon that stopped.
            if error.code != Code.ENGINE_STOPPED or place.host != LOCAL_HOST:
                self._fail(job, Problem.of(error), half_done=True)
            return
        if result.in_the_way and not intent.partly:
            message = f"{listed(result.in_the_way)} changed just then."
            problem = Problem(code=Code.FILES_IN_THE_WAY, message=message)
            self._fail(job, problem, half_done=result.changed)
            return
        passed_over = set(result.in_the_way)
        paths = [path for path in jobs.describe(row).paths if path not in passed_over]
        did = "Undid the revert of" if intent.undoes else "Reverted"
        summary = f"{did} {intent.subject}: {counted(intent.files, 'file')}."
        if passed_over:
            summary = f"{did} {intent.subject}, except for {listed(result.in_the_way)}."
        offers = [] if intent.undoes else ["undo"]
        partial = bool(passed_over) or not intent.whole
        self._work.jobs.update(
            job, status="succeeded", summary=summary, paths=paths, partial=partial, offers=offers
        )

    def _fail(self, job_ref: str, problem: Problem, *, half_done: bool) -> None:
        state = "The revert may be half done." if half_done else "Nothing was changed."
        summary = f"{problem.message} {state}"
        with self._work.store.transaction() as tx:
            error = Problem(code=problem.code, message=summary)
            job = jobs.update(tx, job_ref, status="failed", error=error, summary=summary)
            if half_done:
                _ask_to_recover(tx, job)
                return
            notices.notify(tx, job.thread, job.id, "failed", summary, job_id(job.id))
            if undoes := intent_of(tx, job.id).undoes:
                jobs.update(tx, undoes, offers=["undo"])

    async def _undo(self, job: Job, actor: Actor) -> OfferChange:
        done, thread = intent_of(self._db, job.id), find_thread(self._db, job.thread)
        undoing = Undoing(before=done.before, after=done.after, paths=job.paths)
        preview = await self._preview(thread, undoing, [])
        _require_clean(preview, "The revert cannot be undone")
        intent = Intent(
            before=preview.before,
            after=preview.after,
            subject=done.subject,
            whole=done.whole,
            files=len(preview.items),
            undoes=job.id,
        )
        paths = _paths_of(preview)
        return lambda tx: Taken(job=self._begin(tx, job.thread, job.run, intent, paths, actor))

    def _recover(self, tx: Transaction, action: ActionRow, option: str, actor: Actor) -> None:
        _HALF_DONE.resolve(tx, action, option, actor)
        if option == "leave":
            return
        job = jobs.describe(tx.get(JOBS, action.request))
        cut = intent_of(tx, job.id)
        intent = cut.model_copy(update={"partly": True})
        if option == "put_back":
            undoes = None if cut.undoes else job.id
            backwards = {"before": cut.after, "after": cut.before, "undoes": undoes}
            intent = intent.model_copy(update=backwards)
        self._begin(tx, job.thread, job.run, intent, job.paths, actor)


def _ask_to_recover(tx: Transaction, job: Job) -> None:
    detail = (
        f"{job.summary} Nothing is lost, and whatever you choose, a file that has changed "
        "since stays as it is."
    )
    _HALF_DONE.ask(tx, job.thread, "A revert did not finish", detail, run=job.run, job=job.id)


def _choose(changes: list[Change], choice: RevertChoice) -> list[Change]:
    if choice.hunk is not None and len(choice.paths or ()) != 1:
        raise TreadleError(Code.INVALID, "To revert a hunk, name the one file that it is in.")
    if choice.paths is None:
        return [change for change in changes if not change.meanwhile]
    by_name = {name: change for change in changes for name in names_of(change)}
    if unknown := [path for path in choice.paths if path not in by_name]:
        raise TreadleError(Code.NOT_FOUND, f"The run did not change “{unknown[0]}”.")
    return list({by_name[path].path: by_name[path] for path in choice.paths}.values())


def _require_clean(preview: RevertPreview, refusal: str) -> None:
    if preview.conflicts:
        message = f"{refusal}: later work in {listed(preview.conflicts)} is in the way."
        raise TreadleError(Code.CONFLICT, f"{message} Nothing was changed.")
    if not preview.items:
        message = "There is nothing to take back."
        if preview.left:
            message += f" {listed(preview.left)} also changed meanwhile: select it to revert it."
        raise TreadleError(Code.CONFLICT, message)


def _require_quiet(db: Reader, thread: ThreadRow) -> str:
    """Returns the workspace, where nothing else of Treadle's is writing."""
    environment = db.get(ENVIRONMENTS, thread.environment)
    if environment.state != "ready":
        advice = "Unarchive the thread first." if thread.archived_at else "Wait for it."
        raise TreadleError(Code.CONFLICT, f"The thread's worktree is not ready. {advice}")
    there = sql.select(THREADS.c.id).where(THREADS.c.environment == environment.id)
    if db.count(RUNS, runs.IS_STARTED, RUNS.c.thread.in_(there)):
        message = "A run is at work in this folder. Stop it, or let it finish first."
        raise TreadleError(Code.CONFLICT, message)
    if busy := jobs.unfinished(db, JOBS.c.environment == environment.id, JOBS.c.kind != "check"):
        doing = jobs.describe(busy[0]).summary
        message = f"Treadle is at work in this folder, so wait for that to end. {doing}"
        raise TreadleError(Code.CONFLICT, message.strip())
    return environment.path


def _hold(db: Reader, thread: ThreadRow) -> Hold | None:
    there = [row for row in jobs.all_unfinished(db) if row.environment == thread.environment]
    if reverts := [row for row in there if row.kind == "revert"]:
        message = "It waits for a revert in its folder."
        return Hold(reason="job", message=message, jobs=[row.id for row in reverts])
    return None


def _paths_of(preview: RevertPreview) -> list[str]:
    return [name for change in preview.items for name in names_of(change)]
