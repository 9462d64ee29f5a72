"""What a delete cannot clear up at once, since its host is out of reach."""

from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sql

from treadle_engine.store.tables import ENVIRONMENTS, THREADS
from treadle_engine.store.transaction import Condition, Reader
from treadle_engine.threads.wording import counted, listed
from treadle_engine.work.lifecycle.owners import with_dependents
from treadle_engine.work.reach import is_away
from treadle_engine.work.thread_rows import IS_DELETED
from treadle_engine.work.worktrees.tables import WORKTREES

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Leftovers(NamedTuple):
    is_owed: bool
    """Some rows stay until a host returns."""
    remarks: list[str]


def leftovers_of(work: "Workshop", threads: Condition, readable: Condition) -> Leftovers:
    """Of deleting these threads and their dependents. It speaks only of the `readable` ones."""
    db, family = work.store.db, with_dependents(threads)
    used = ENVIRONMENTS.c.id.in_(sql.select(THREADS.c.environment).where(family))
    hosts = [host for (host,) in db.query(sql.select(ENVIRONMENTS.c.host).where(used).distinct())]
    remarks = []
    for host in sorted(hosts):
        places = sql.select(ENVIRONMENTS.c.id).where(ENVIRONMENTS.c.host == host)
        there = family & readable & THREADS.c.environment.in_(places)
        if work.hosts.is_online(host) or not (count := db.count(THREADS, there)):
            continue
        folders = _worktrees_given_up(db, there, family)
        if work.hosts.is_revoked(host):
            noun = "worktree" if len(folders) == 1 else "worktrees"
            named = f", and the {noun} {listed(folders)}" if folders else ""
            remarks.append(
                f"{host} is revoked, so nothing is cleared up there. "
                f"It keeps any copies of attachments{named}."
            )
        else:
            removing = f" and removes {counted(len(folders), 'worktree')}" if folders else ""
            remarks.append(
                f"{host} is out of reach. When it returns, Treadle stops and clears up "
                f"{counted(count, 'thread')} there{removing}."
            )
    return Leftovers(any(is_away(work.hosts, host) for host in hosts), remarks)


def _worktrees_given_up(db: Reader, there: Condition, family: Condition) -> list[str]:
    theirs = WORKTREES.c.id.in_(sql.select(THREADS.c.environment).where(there))
    in_use = WORKTREES.c.id.in_(sql.select(THREADS.c.environment).where(~IS_DELETED, ~family))
    return [row.root for row in db.all(WORKTREES, theirs, ~in_use, WORKTREES.c.folder != "none")]
