"""A thread's share of the uncommitted files in the user's own folder."""

from typing import TYPE_CHECKING

from treadle_engine.contracts.host import Host
from treadle_engine.store.tables import JOBS, RUNS, ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import jobs, runs
from treadle_engine.threads.records import RunEnded
from treadle_engine.work.landing.intent import IS_ACT
from treadle_engine.work.review.scopes import Scopes, names_of

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


async def share_of(
    work: "Workshop", thread: ThreadRow, folder: str, uncommitted: list[str]
) -> tuple[set[str], set[str]]:
    """The files that are the thread's to commit, and those of them that others edited too."""
    if not uncommitted:
        return set(), set()
    receipts = _since_last_commit(work.store.db, thread.id)
    touched = set(uncommitted) & {path for receipt in receipts for path in _own_paths(receipt)}
    if not touched:
        return set(), set()
    # A file that is again as the thread found it holds nothing of the thread's.
    host = work.hosts.of_thread(thread)
    scopes = Scopes(work.store.db, host, thread)
    remaining = await scopes.all(await scopes.now())
    own = touched & {name for change in remaining.items for name in names_of(change)}
    if not (own and remaining.after):
        return set(), set()
    return own, await _edited_by_others(host, folder, own, receipts, remaining.after)


async def _edited_by_others(
    host: Host, folder: str, paths: set[str], receipts: list[RunEnded], now: str
) -> set[str]:
    """Follows each file back through the runs, until it is as it was committed."""

    async def differing(old: str | None, new: str | None) -> set[str]:
        files = await host.changes(folder, old, new) if old and new and old != new else []
        return {name for file in files for name in names_of(file.change)}

    committed = await host.review.at_base(folder, "HEAD", now)
    followed, edited = set(paths), set[str]()
    later: str | None = now
    for receipt in receipts:
        if followed & _own_paths(receipt):
            edited |= followed & await differing(receipt.tree_after, later)
            edited |= followed & {each.path for each in receipt.changes if each.meanwhile}
            followed &= await differing(committed, receipt.tree_before)
            later = receipt.tree_before
    return edited | followed


def _since_last_commit(db: Reader, thread: str) -> list[RunEnded]:
    """Newest first."""
    acts = map(jobs.describe, db.all(JOBS, JOBS.c.thread == thread, IS_ACT))
    since = max(
        (job.started_at.timestamp() for job in acts if job.commit and job.started_at), default=0
    )
    receipts = []
    started = (RUNS.c.thread == thread, RUNS.c.number.is_not(None))
    for run in db.all(RUNS, *started, order=RUNS.c.number.desc()):
        if (receipt := runs.receipt_of(db, run)) is None:
            continue
        if receipt.at < since:
            break
        receipts.append(receipt.body)
    return receipts


def _own_paths(receipt: RunEnded) -> set[str]:
    return {name for each in receipt.changes if not each.meanwhile for name in names_of(each)}
