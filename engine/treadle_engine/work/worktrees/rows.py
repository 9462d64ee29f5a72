"""A worktree on record, and the threads that use it."""

from typing import Any, NamedTuple

import sqlalchemy as sql

from treadle_engine.contracts.host_worktrees import Checkout
from treadle_engine.contracts.jobs import UNFINISHED, Job
from treadle_engine.store.tables import (
    ACTIONS,
    ENVIRONMENTS,
    JOBS,
    NOTICES,
    THREADS,
    EnvironmentRow,
    ThreadRow,
)
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads import jobs, notices
from treadle_engine.work.projects import source_on
from treadle_engine.work.thread_rows import IS_ACTIVE, IS_KEPT
from treadle_engine.work.worktrees.tables import WORKTREES, WorktreeRow


class Worktree(NamedTuple):
    place: EnvironmentRow
    row: WorktreeRow
    checkout: Checkout
    job: Job | None

    @property
    def id(self) -> str:
        return self.place.id

    @property
    def is_open(self) -> bool:
        """Its folder is made, and on its branch."""
        return self.row.folder == "whole" and not self.row.closed

    @property
    def is_prepared(self) -> bool:
        return self.is_open and self.row.setup != "due"

    @property
    def failure(self) -> Job | None:
        """The job that left it unprepared. Nothing more is tried until that is dealt with."""
        return self.job if self.job and self.job.status not in UNFINISHED else None


def find_worktree(db: Reader, environment: str) -> Worktree | None:
    return read_worktree(db, environment) if db.find(WORKTREES, environment) else None


def read_worktree(db: Reader, environment: str) -> Worktree:
    place, row = db.get(ENVIRONMENTS, environment), db.get(WORKTREES, environment)
    checkout = Checkout(source=source_on(db, place.project, place.host).path, root=row.root)
    # The job goes with its thread, which another that shares the worktree may outlive.
    job = db.find(JOBS, row.job) if row.job else None
    return Worktree(place, row, checkout, jobs.describe(job) if job else None)


def threads_in(db: Reader, environment: str) -> list[ThreadRow]:
    return db.all(THREADS, THREADS.c.environment == environment, IS_KEPT, order=THREADS.c.ordinal)


def active_thread(db: Reader, environment: str) -> ThreadRow | None:
    in_it = THREADS.c.environment == environment
    return db.first(THREADS, in_it, IS_ACTIVE, order=THREADS.c.ordinal)


def ids_in(environment: str) -> sql.Select[Any]:
    return sql.select(THREADS.c.id).where(THREADS.c.environment == environment)


def kept_actions(environment: str) -> list[Condition]:
    return [ACTIONS.c.kind == "kept_worktree", ACTIONS.c.thread.in_(ids_in(environment))]


def change(tx: Transaction, environment: str, **fields: Any) -> None:
    """`fields` are of the worktree's row or of its environment's."""
    for table in (WORKTREES, ENVIRONMENTS):
        if own := {name: value for name, value in fields.items() if name in table.c}:
            tx.update(table, environment, **own)
    tx.publish("environments")
    for thread in threads_in(tx, environment):
        tx.publish("thread", thread.id)


def forget_job(tx: Transaction, worktree: Worktree) -> None:
    if worktree.job:
        jobs.update(tx, worktree.job.id, offers=[])
        notices.withdraw(tx, NOTICES.c.id == worktree.job.id)
    change(tx, worktree.id, job=None)
