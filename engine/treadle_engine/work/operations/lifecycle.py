"""Operations that archive and delete threads, and delete projects."""

from collections.abc import Callable

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.environments import Deleted, Losses, ShowLosses
from treadle_engine.contracts.projects import ChangeProject, ShowProject
from treadle_engine.contracts.threads import ChangedThreads, ChangeThread, UnarchiveThread
from treadle_engine.store.tables import PROJECTS, THREADS
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.lifecycle import marks
from treadle_engine.work.lifecycle.leftovers import leftovers_of
from treadle_engine.work.lifecycle.losses import losses_of, losses_of_project
from treadle_engine.work.lifecycle.owners import with_dependents
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.projects import find_project
from treadle_engine.work.thread_rows import find_thread, ids_of

handles = Handlers()


@handles(ops.THREAD_LOSSES)
async def losses(call: Call, request: ShowLosses) -> Losses:
    thread = find_thread(call.db, request.thread)
    return await losses_of(call.work, thread, call.may_read(THREADS.c.id), delete=request.delete)


@handles(ops.THREAD_ARCHIVE)
async def archive(call: Call, request: ChangeThread) -> ChangedThreads:
    def change(tx: Transaction) -> ChangedThreads:
        threads = THREADS.c.id == find_thread(tx, request.thread).id
        return _as_seen(call, lambda: call.work.lifecycle.archive(tx, threads, call.actor))

    return call.commit(change)


@handles(ops.THREAD_UNARCHIVE)
async def unarchive(call: Call, request: UnarchiveThread) -> ChangedThreads:
    def change(tx: Transaction) -> ChangedThreads:
        thread = find_thread(tx, request.thread)
        threads = THREADS.c.id == thread.id
        if request.undo and thread.archive:
            together = THREADS.c.archive == thread.archive
            # A client takes back no more than it could have archived from this thread.
            threads = together if call.actor == USER else together & with_dependents(threads)
        return _as_seen(call, lambda: marks.unarchive(tx, threads, call.actor))

    return call.commit(change)


@handles(ops.THREAD_DELETE)
async def delete(call: Call, request: ChangeThread) -> Deleted:
    threads = THREADS.c.id == find_thread(call.db, request.thread).id
    lifecycle = call.work.lifecycle
    left = leftovers_of(call.work, threads, call.may_read(THREADS.c.id))

    def change(tx: Transaction) -> Deleted:
        taken = _as_seen(call, lambda: lifecycle.delete(tx, threads, call.actor))
        return Deleted(threads=taken.threads, remarks=left.remarks)

    deleted = call.commit(change)
    if not left.is_owed:
        await lifecycle.wait_until_gone(THREADS, threads)
    return deleted


@handles(ops.PROJECT_LOSSES)
async def project_losses(call: Call, request: ShowProject) -> Losses:
    return await losses_of_project(call.work, find_project(call.db, request.project).id)


@handles(ops.PROJECT_DELETE)
async def delete_project(call: Call, request: ChangeProject) -> Deleted:
    project, lifecycle = find_project(call.db, request.project).id, call.work.lifecycle
    threads = THREADS.c.project == project
    left = leftovers_of(call.work, threads, call.may_read(THREADS.c.id))

    def change(tx: Transaction) -> Deleted:
        marks.delete_project(tx, project)
        return Deleted(threads=lifecycle.delete(tx, threads, call.actor), remarks=left.remarks)

    deleted = call.commit(change)
    if not left.is_owed:
        await lifecycle.wait_until_gone(PROJECTS, PROJECTS.c.id == project)
    return deleted


def _as_seen(call: Call, change: Callable[[], list[str]]) -> ChangedThreads:
    """A change takes every dependent, but tells a client only of its own threads."""
    if call.actor == USER:
        return ChangedThreads(threads=change())
    known = {each for (each,) in call.db.query(ids_of(call.may_read(THREADS.c.id)))}
    return ChangedThreads(threads=[thread for thread in change() if thread in known])
