"""Changing where a thread works."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.environments import SetWorkspace
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import JOBS, SESSIONS, THREADS, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import jobs, journal, runs
from treadle_engine.threads.records import ThreadChanged
from treadle_engine.threads.wording import listed
from treadle_engine.work.thread_rows import find_thread
from treadle_engine.work.thread_settings import try_again
from treadle_engine.work.worktrees import rows
from treadle_engine.work.worktrees.blockers import needs_folder
from treadle_engine.work.worktrees.rows import Worktree

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

Move = Callable[[Transaction], None]


async def prepare_move(work: "Workshop", request: SetWorkspace, actor: Actor) -> Move:
    db = work.store.db
    thread = find_thread(db, request.thread)
    old = rows.find_worktree(db, thread.environment)
    is_alone = len(rows.threads_in(db, thread.environment)) == 1
    host = work.hosts.name_of(thread)
    if not (request.host or request.share):
        request = request.model_copy(update={"host": host})
    changes_host = work.worktrees.host_for(thread.project, request) != host
    wants_own = request.worktree and not (request.share or changes_host)
    if old and wants_own and request.base in (None, old.place.base):
        has_vanished = old.is_open and await needs_folder(work, old)
        if is_alone or has_vanished or request.skip_setup:
            return await _stay(work, old, request, has_vanished)
    _require_unstarted(db, thread)
    place = await work.worktrees.prepare(thread.project, request)
    if old and is_alone and not (request.share and find_thread(db, request.share) == thread):
        await _leave(work, old, thread)
    elif changes_host:
        await _close_terminals(work, thread)
    await work.carriers.close_thread(thread.id)

    def move(tx: Transaction) -> None:
        now = find_thread(tx, thread.id)
        _require_unstarted(tx, now)
        environment = place(tx)
        if environment == now.environment:
            return
        if (left := rows.find_worktree(tx, now.environment)) and left.failure:
            rows.forget_job(tx, left)
        tx.update(THREADS, now.id, environment=environment, revision=now.revision + 1)
        changed = ThreadChanged(settings={"environment": environment})
        journal.append(tx, now.id, changed, actor=actor.id)
        if request.skip_setup and request.worktree:
            rows.change(tx, environment, setup="never")
        work.worktrees.moved_in(tx, now.id, request)
        try_again(tx, now.id)
        tx.publish("environments")

    return move


async def _stay(work: "Workshop", old: Worktree, request: SetWorkspace, has_vanished: bool) -> Move:
    if request.skip_setup and old.job:
        await work.jobs.cancel(old.job.id)

    def stay(tx: Transaction) -> None:
        if request.skip_setup:
            rows.change(tx, old.id, setup="never")
        elif not request.on_send:
            rows.change(tx, old.id, wanted=True)
        if has_vanished:
            rows.change(tx, old.id, closed=True)
        now = rows.read_worktree(tx, old.id)
        if now.row.wanted and (now.failure or not now.job):
            work.worktrees.keeper.preparer.begin_next(tx, old.id)

    return stay


async def _leave(work: "Workshop", old: Worktree, thread: ThreadRow) -> None:
    """The worktree is removed once the thread has left it, so it must hold nothing."""
    if old.is_open:
        held = await work.worktrees.holdings(old)
        if found := held.uncommitted + held.unsaveable + ["commits"] * bool(held.unlanded_commits):
            message = f"The thread's worktree holds work: {listed(found)}. Start a new thread."
            raise TreadleError(Code.CONFLICT, message)
    elif old.row.closed and old.place.branch:
        raise TreadleError(Code.CONFLICT, "The thread's worktree is retired. Restore it first.")
    while unfinished := jobs.unfinished(work.store.db, JOBS.c.environment == old.id):
        await work.jobs.cancel(unfinished[0].id)
        if jobs.unfinished(work.store.db, JOBS.c.id == unfinished[0].id):
            raise TreadleError(Code.CONFLICT, "A job is at work in the thread's worktree.")
    await _close_terminals(work, thread)


async def _close_terminals(work: "Workshop", thread: ThreadRow) -> None:
    for terminal in work.terminals.all():
        if terminal.thread == thread.id:
            await work.terminals.close(terminal.id)


def _require_unstarted(db: Reader, thread: ThreadRow) -> None:
    # A fork has its agent's session before its first run, and a session belongs to its folder.
    if thread.runs or runs.started_run(db, thread.id) or db.get(SESSIONS, thread.id).had_turn:
        message = "A thread stays where it has worked. Start a new thread to work elsewhere."
        raise TreadleError(Code.CONFLICT, message)
