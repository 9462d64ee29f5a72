"""What archiving a thread, or deleting a thread or a project, would cost, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.environments import Losses
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.store.tables import (
    ACTIONS,
    ATTACHMENTS,
    DRAFTS,
    ENVIRONMENTS,
    JOBS,
    RUNS,
    THREADS,
    ThreadRow,
)
from treadle_engine.store.transaction import Condition, Reader
from treadle_engine.threads import actions, jobs, runs
from treadle_engine.threads.wording import counted, with_and
from treadle_engine.work.jobs import name_of
from treadle_engine.work.lifecycle.owners import with_dependents
from treadle_engine.work.lifecycle.stopping import jobs_to_stop
from treadle_engine.work.projects import sources_of
from treadle_engine.work.reach import on_host
from treadle_engine.work.thread_rows import IS_ACTIVE, IS_KEPT, ids_of

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_NAMED = 5
_WORKTREES_LOOKED_AT = 10


async def losses_of(
    work: "Workshop", thread: ThreadRow, readable: Condition, *, delete: bool
) -> Losses:
    """Of the dependents that are not `readable`, it tells only how many there are."""
    db = work.store.db
    present = IS_KEPT if delete else IS_ACTIVE
    family = with_dependents(THREADS.c.id == thread.id)
    dependents = family & present & (THREADS.c.id != thread.id)
    known = db.query(ids_of(dependents, readable).order_by(THREADS.c.ordinal))
    in_use = sql.select(THREADS.c.environment).where(present, ~family)
    given_up = (ENVIRONMENTS.c.managed == 1) & ENVIRONMENTS.c.id.not_in(in_use)
    sentences = [
        *(_history(db, thread) if delete else []),
        *_live(work, thread, delete),
        *_dependents(work, thread, dependents, readable, delete),
    ]
    place = db.get(ENVIRONMENTS, thread.environment)
    losses = Losses(threads=[], worktree=None, sentences=[])
    if db.first(ENVIRONMENTS, ENVIRONMENTS.c.id == place.id, given_up):
        losses = await work.worktrees.losses(place.id, delete)
    elif delete and place.managed:
        sentences.append("Its worktree stays, because another thread uses it.")
    elif delete:
        sentences.append(f"The files in {place.path}{on_host(place.host)} stay as they are.")
    threads = [thread.id, *(each for (each,) in known)]
    losses = losses.model_copy(
        update={"threads": threads, "sentences": sentences + losses.sentences}
    )
    theirs = sql.select(ENVIRONMENTS.c.id).where(given_up, ENVIRONMENTS.c.id != place.id)
    elsewhere = dependents & THREADS.c.environment.in_(theirs)
    return await _with_worktrees(work, losses, elsewhere, readable, delete)


async def losses_of_project(work: "Workshop", project: str) -> Losses:
    db, is_own = work.store.db, THREADS.c.project == project
    family = with_dependents(is_own) & IS_KEPT
    archived = db.count(THREADS, is_own, IS_KEPT, ~IS_ACTIVE)
    among = f", {archived:,} of them archived" if archived else ""
    threads = counted(db.count(THREADS, is_own, IS_KEPT), "thread")
    sentences = [f"Treadle forgets the project for good, with {threads}{among}."]
    if away := db.count(THREADS, family, ~is_own):
        which = _named(db, away, family, ~is_own)
        sentences.append(
            f"This also deletes {counted(away, 'thread')} that it owns in other projects{which}."
        )
    if at_work := db.count(THREADS, family, _is_at_work(work)):
        sentences.append(f"This stops the work of {counted(at_work, 'thread')} at once.")
    folders = [each.path + on_host(each.host) for each in sources_of(db, project)]
    sentences.append(f"The files in {with_and(folders)} stay as they are.")
    in_use = sql.select(THREADS.c.environment).where(IS_KEPT, ~family)
    given_up = sql.select(ENVIRONMENTS.c.id).where(
        ENVIRONMENTS.c.managed == 1, ENVIRONMENTS.c.id.not_in(in_use)
    )
    going = [each for (each,) in db.query(ids_of(family).order_by(THREADS.c.ordinal))]
    losses = Losses(threads=going, worktree=None, sentences=sentences)
    in_worktrees = family & THREADS.c.environment.in_(given_up)
    return await _with_worktrees(work, losses, in_worktrees, sql.true(), delete=True)


def _named(db: Reader, count: int, *conditions: Condition) -> str:
    named = db.all(THREADS, *conditions, order=THREADS.c.ordinal, limit=_NAMED)
    names = [f"“{each.title or UNTITLED}”" for each in named]
    if names and count > len(names):
        names.append(f"{count - len(names):,} more")
    return f": {with_and(names)}" if names else ""


def _is_at_work(work: "Workshop") -> Condition:
    return (
        THREADS.c.id.in_(sql.select(RUNS.c.thread).where(runs.IS_STARTED))
        | THREADS.c.id.in_(sql.select(JOBS.c.thread).where(jobs.IS_UNFINISHED))
        | THREADS.c.id.in_([each.thread for each in work.terminals.all() if each.live])
    )


def _dependents(
    work: "Workshop", thread: ThreadRow, dependents: Condition, readable: Condition, delete: bool
) -> Iterator[str]:
    db = work.store.db
    if not (count := db.count(THREADS, dependents)):
        return
    which = _named(db, count, dependents, readable)
    verb = "deletes" if delete else "archives"
    yield f"This also {verb} {counted(count, 'thread')} that it owns{which}."
    if away := db.count(THREADS, dependents, THREADS.c.project != thread.project):
        yield f"That includes {counted(away, 'thread')} outside this project."
    if at_work := db.count(THREADS, dependents, _is_at_work(work)):
        yield f"What is at work in {at_work:,} of them is stopped {_when(delete)}."


async def _with_worktrees(
    work: "Workshop", losses: Losses, dependents: Condition, readable: Condition, delete: bool
) -> Losses:
    """Adds those that dependents give up."""
    db = work.store.db
    users = {each.environment: each for each in db.all(THREADS, dependents, readable)}
    looked_at = list(users.values())[:_WORKTREES_LOOKED_AT]
    places = db.query(sql.select(THREADS.c.environment).where(dependents).distinct())
    for user in looked_at:
        found = await work.worktrees.losses(user.environment, delete)
        losses = _joined(losses, found, user.title or UNTITLED)
    if rest := len(places) - len(looked_at):
        fate = "removes {}, with any uncommitted work" if delete else "saves and retires {}"
        sentence = f"This also {fate.format(counted(rest, 'other worktree'))}."
        losses = losses.model_copy(update={"sentences": [*losses.sentences, sentence]})
    return losses


def _joined(losses: Losses, theirs: Losses, title: str) -> Losses:
    def in_full(paths: list[str]) -> list[str]:
        return [f"{theirs.worktree}/{path}" for path in paths]

    return Losses(
        threads=losses.threads,
        worktree=losses.worktree,
        uncommitted=losses.uncommitted + in_full(theirs.uncommitted),
        unlanded_commits=losses.unlanded_commits + theirs.unlanded_commits,
        ignored=losses.ignored + in_full(theirs.ignored),
        unsaveable=losses.unsaveable + in_full(theirs.unsaveable),
        sentences=losses.sentences + [f"“{title}”: {each}" for each in theirs.sentences],
    )


def _history(db: Reader, thread: ThreadRow) -> Iterator[str]:
    queued = db.count(RUNS, RUNS.c.thread == thread.id, RUNS.c.status == "queued")
    attached = db.count(ATTACHMENTS, ATTACHMENTS.c.thread == thread.id)
    counts = {"run": thread.runs, "queued message": queued, "attachment": attached}
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    if (draft := db.find(DRAFTS, thread.id)) and draft.text.strip():
        parts.append("an unsent draft")
    held = f", with {with_and(parts)}" if parts else ""
    yield f"The thread is deleted for good{held}."
    cut_off = ACTIONS.c.kind.in_(["recover_revert", "recover_landing"])
    for row in actions.open_actions(db, ACTIONS.c.thread == thread.id, cut_off):
        yield f"This still waits for your decision: {actions.read_action(db, row).title}"


def _live(work: "Workshop", thread: ThreadRow, delete: bool) -> Iterator[str]:
    db = work.store.db
    parts = ["the run at work"] if runs.started_run(db, thread.id) else []
    kinds = dict.fromkeys(job.kind for job in jobs_to_stop(db, thread))
    parts += [f"the {name_of(kind)}" for kind in kinds]
    if count := sum(each.live and each.thread == thread.id for each in work.terminals.all()):
        parts.append(counted(count, "terminal"))
    if parts:
        yield f"This stops {with_and(parts)} {_when(delete)}."


def _when(delete: bool) -> str:
    return "at once" if delete else f"after {limits.ARCHIVE_GRACE_SECONDS} seconds"
