"""Keeps each project's collisions up to date, by trial merges."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING

import sqlalchemy as sql

from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.host_landing import Candidate, Clash
from treadle_engine.contracts.landing import Collision
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.store.tables import ENVIRONMENTS, THREADS, EnvironmentRow, ThreadRow
from treadle_engine.store.transaction import Condition, Reader, Subject, Transaction
from treadle_engine.work.hooks import Advice
from treadle_engine.work.landing.intent import conflicted_paths
from treadle_engine.work.landing.tables import COLLISIONS, CollisionRow
from treadle_engine.work.landing.wording import naming
from treadle_engine.work.projects import first_source

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_IS_IN_USE = sql.and_(THREADS.c.archived_at.is_(None), THREADS.c.deleted_at.is_(None))


class Collisions:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._db = work.store.db
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._due: set[str] = set()
        # Of each project's last trial: the threads in its worktrees, and where each base was.
        self._threads: dict[str, set[str]] = {}
        self._bases: dict[str, str] = {}
        work.store.on_commit.append(self._committed)

    def refresh_soon(self, project: str) -> None:
        if project not in self._due:
            self._due.add(project)
            self._work.tasks.spawn(self.refresh(project))

    def saw_base(self, environment: EnvironmentRow, commit: str | None) -> None:
        if commit and self._bases.get(environment.id) != commit:
            self._bases[environment.id] = commit
            self.refresh_soon(environment.project)

    async def refresh(self, project: str) -> None:
        async with self._turns[project]:
            self._due.discard(project)
            threads = _in_worktrees(self._db, THREADS.c.project == project)
            self._threads[project] = {thread.id for thread in threads}
            candidates = await self._candidates(project, threads)
            clashes: list[Clash] = []
            if candidates:
                trial = await self._work.host.landing.trial(candidates)
                self._bases |= trial.bases
                clashes = trial.clashes
            self._keep(project, clashes)

    async def _candidates(self, project: str, threads: list[ThreadRow]) -> list[Candidate]:
        used = ENVIRONMENTS.c.id.in_({thread.environment for thread in threads})
        candidates = []
        for row in self._db.all(ENVIRONMENTS, used, order=ENVIRONMENTS.c.ordinal):
            source = first_source(self._db, project).path
            # One that began at a detached HEAD has no base, but can collide with the others.
            if base := row.base or await self._work.host.worktrees.start_of(source, None):
                conflicted = conflicted_paths(self._db, row.id)
                candidates.append(
                    Candidate(id=row.id, folder=row.path, base=base, conflicted=conflicted)
                )
        return candidates

    def _keep(self, project: str, clashes: list[Clash]) -> None:
        threads = _in_worktrees(self._db, THREADS.c.project == project)
        found = [
            (clash.first, clash.second, json.dumps(clash.paths), json.dumps(clash.conflicts))
            for clash in clashes
            if _matters(self._db, clash, threads)
        ]
        known = [row[2:] for row in _rows(self._db, COLLISIONS.c.project == project)]
        marked = self._db.all(THREADS, THREADS.c.project == project, THREADS.c.collides == 1)
        involved = {environment for clash in found for environment in clash[:2]}
        colliding = {thread.id for thread in threads if thread.environment in involved}
        was_colliding = {thread.id for thread in marked}
        if found == known and colliding == was_colliding:
            return
        with self._work.store.transaction() as tx:
            _replace(tx, project, found)
            for thread in colliding | was_colliding:
                tx.update(THREADS, thread, collides=thread in colliding)
                tx.publish("thread", thread)

    def _committed(self, subjects: Collection[Subject]) -> None:
        """A thread was archived, restored or deleted, or has joined a worktree."""
        if not any(topic == "environments" for topic, _ in subjects):
            return
        now: defaultdict[str, set[str]] = defaultdict(set)
        for thread in _in_worktrees(self._db):
            now[thread.project].add(thread.id)
        marked = {thread.project for thread in self._db.all(THREADS, THREADS.c.collides == 1)}
        for project in now.keys() | marked:
            if now[project] != self._threads.get(project):
                self.refresh_soon(project)

    async def advise(self, thread: ThreadRow) -> Advice:
        found = of_environment(self._db, thread.environment) if thread.collides else []
        return Advice(warnings=[_warning(self._db, thread, collision) for collision in found])


def of_project(db: Reader, project: str) -> list[Collision]:
    return _describe(db, _rows(db, COLLISIONS.c.project == project))


def of_environment(db: Reader, environment: str) -> list[Collision]:
    either = sql.or_(COLLISIONS.c.environment == environment, COLLISIONS.c.other == environment)
    return _describe(db, _rows(db, either))


def _rows(db: Reader, condition: Condition) -> list[CollisionRow]:
    return db.all(COLLISIONS, condition, order=COLLISIONS.c.ordinal)


def _replace(tx: Transaction, project: str, found: list[tuple[str, str | None, str, str]]) -> None:
    tx.delete(COLLISIONS, COLLISIONS.c.project == project)
    for environment, other, paths, conflicts in found:
        tx.insert(
            COLLISIONS,
            project=project,
            environment=environment,
            other=other,
            paths=paths,
            conflicts=conflicts,
        )


def _in_worktrees(db: Reader, *conditions: Condition) -> list[ThreadRow]:
    live = sql.select(ENVIRONMENTS.c.id).where(
        ENVIRONMENTS.c.managed == 1, ENVIRONMENTS.c.state == "ready"
    )
    in_one = THREADS.c.environment.in_(live)
    return db.all(THREADS, _IS_IN_USE, in_one, *conditions, order=THREADS.c.ordinal)


def _matters(db: Reader, clash: Clash, threads: list[ThreadRow]) -> bool:
    """The entrants of one race change the same files by design, and only one will land."""
    ours, theirs = (
        {thread.race for thread in threads if thread.environment == environment}
        for environment in (clash.first, clash.second)
    )
    if clash.second is None:
        return bool(ours and db.get(ENVIRONMENTS, clash.first).base)
    return bool(ours and theirs) and not (ours & theirs) - {None}


def _describe(db: Reader, rows: list[CollisionRow]) -> list[Collision]:
    """Less those of a thread that has been put away since."""
    collisions = []
    for row in rows:
        sides = [
            [thread.id for thread in _in_worktrees(db, THREADS.c.environment == environment)]
            for environment in filter(None, (row.environment, row.other))
        ]
        if all(sides):
            conflicts = json.loads(row.conflicts)
            collision = Collision(
                threads=[thread for side in sides for thread in side],
                base=None if row.other else db.get(ENVIRONMENTS, row.environment).base,
                paths=json.loads(row.paths),
                conflict=bool(conflicts),
                conflicts=conflicts,
            )
            collisions.append(collision)
    return sorted(collisions, key=lambda collision: not collision.conflict)


def _warning(db: Reader, thread: ThreadRow, collision: Collision) -> Finding:
    rows = [db.get(THREADS, each) for each in collision.threads]
    others = [row for row in rows if row.environment != thread.environment]
    who = collision.base or f"“{others[0].title or UNTITLED}”"
    if collision.conflict:
        message = f"This work conflicts with {who} in {naming(collision.conflicts)}."
    else:
        message = f"{who} also changes {naming(collision.paths)}. The changes still merge."
    return Finding(code=Code.COLLISION, message=message)
