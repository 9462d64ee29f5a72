"""What archiving or deleting a thread would cost, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from treadle_engine.contracts import limits
from treadle_engine.contracts.environments import Losses
from treadle_engine.store.tables import (
    ACTIONS,
    ATTACHMENTS,
    DRAFTS,
    ENVIRONMENTS,
    RUNS,
    THREADS,
    ThreadRow,
)
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import actions, runs
from treadle_engine.threads.wording import counted
from treadle_engine.work.lifecycle.marks import IS_ACTIVE
from treadle_engine.work.lifecycle.stopping import jobs_to_stop
from treadle_engine.work.thread_settings import IS_KEPT

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_JOB_NAMES = {"check": "checks", "land": "landing", "pull_request": "pull request"}


async def losses_of(work: "Workshop", thread: ThreadRow, *, delete: bool) -> Losses:
    db = work.store.db
    place = db.get(ENVIRONMENTS, thread.environment)
    others = (THREADS.c.environment == place.id, THREADS.c.id != thread.id)
    stays = not place.managed or db.first(THREADS, *others, IS_KEPT if delete else IS_ACTIVE)
    sentences = [*(_history(db, thread) if delete else []), *_live(work, thread, delete)]
    if not stays:
        losses = await work.worktrees.losses(place.id, delete)
        sentences += losses.sentences
        return losses.model_copy(update={"threads": [thread.id], "sentences": sentences})
    if delete and place.managed:
        sentences.append("Its worktree stays, because another thread uses it.")
    elif delete:
        sentences.append(f"The files in {place.path} stay as they are.")
    return Losses(threads=[thread.id], worktree=None, sentences=sentences)


def _history(db: Reader, thread: ThreadRow) -> Iterator[str]:
    queued = db.count(RUNS, RUNS.c.thread == thread.id, RUNS.c.status == "queued")
    attached = db.count(ATTACHMENTS, ATTACHMENTS.c.thread == thread.id)
    counts = {"run": thread.runs, "queued message": queued, "attachment": attached}
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    if (draft := db.find(DRAFTS, thread.id)) and draft.text.strip():
        parts.append("an unsent draft")
    held = f", with {_listed(parts)}" if parts else ""
    yield f"The thread is deleted for good{held}."
    cut_off = ACTIONS.c.kind.in_(["recover_revert", "recover_landing"])
    for row in actions.open_actions(db, ACTIONS.c.thread == thread.id, cut_off):
        yield f"This still waits for your decision: {actions.read_action(db, row).title}"


def _live(work: "Workshop", thread: ThreadRow, delete: bool) -> Iterator[str]:
    db = work.store.db
    parts = ["the run at work"] if runs.started_run(db, thread.id) else []
    kinds = dict.fromkeys(job.kind for job in jobs_to_stop(db, thread))
    parts += [f"the {_JOB_NAMES.get(kind, kind)}" for kind in kinds]
    if count := sum(each.live and each.thread == thread.id for each in work.terminals.all()):
        parts.append(counted(count, "terminal"))
    if parts:
        when = "at once" if delete else f"after {limits.ARCHIVE_GRACE_SECONDS} seconds"
        yield f"This stops {_listed(parts)} {when}."


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
