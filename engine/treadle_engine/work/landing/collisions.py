"""Keeps each source's collisions up to date, by trial merges."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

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
from treadle_engine.work.projects import source_on
from treadle_engine.work.reach import if_in_reach, without_waiting
from treadle_engine.work.thread_rows import IS_ACTIVE

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_LIVE_WORKTREES = (
    sql.select(ENVIRONMENTS.c.id)
    .where(ENVIRONMENTS.c.managed == 1, ENVIRONMENTS.c.state == "ready")
    .correlate(None)
)
_HAS_WORKTREE = IS_ACTIVE & THREADS.c.environment.in_(_LIVE_WORKTREES)


class Source(NamedTuple):
    """Only the worktrees of one source have a repository in common."""

    project: str
    host: str

    @property
    def holds(self) -> Condition:
        """For its environments."""
        return sql.and_(ENVIRONMENTS.c.project == self.project, ENVIRONMENTS.c.host == self.host)

    @property
    def environments(self) -> sql.Select[tuple[str]]:
        return sql.select(ENVIRONMENTS.c.id).where(self.holds)


class Collisions:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._db = work.store.db
        self._turns: defaultdict[Source, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._due: set[Source] = set()
        # Of each source's last trial: the threads in its worktrees, and where each base was.
        self._threads: dict[Source, set[str]] = {}
        self._bases: dict[str, str] = {}
        work.store.on_commit.append(self._committed)
        work.hosts.on_online.append(self._host_returned)

    def refresh_soon(self, source: Source) -> None:
        if source not in self._due:
            self._due.add(source)
            self._work.tasks.spawn(self.refresh(source))

    def saw_base(self, environment: EnvironmentRow, commit: str | None) -> None:
        if commit and self._bases.get(environment.id) != commit:
            self._bases[environment.id] = commit
            self.refresh_soon(Source(environment.project, environment.host))

    async def refresh(self, source: Source) -> None:
        """While its host is out of reach, what was found last stands."""
        async with self._turns[source]:
            self._due.discard(source)
            threads = _in_worktrees(self._db, THREADS.c.environment.in_(source.environments))
            self._threads[source] = {thread.id for thread in threads}
            clashes = _known(self._db, source)
            with without_waiting(), if_in_reach():
                clashes = await self._try(source, threads)
            self._keep(source, clashes)

    async def _try(self, source: Source, threads: list[ThreadRow]) -> list[Clash]:
        used = ENVIRONMENTS.c.id.in_({thread.environment for thread in threads})
        candidates = []
        for row in self._db.all(ENVIRONMENTS, used, order=ENVIRONMENTS.c.ordinal):
            host, folder = self._work.hosts.of(source.host), source_on(self._db, *source).path
            # One that began at a detached HEAD has no base, but can collide with the others.
            if base := row.base or await host.worktrees.start_of(folder, None):
                conflicted = conflicted_paths(self._db, row.id)
                candidates.append(
                    Candidate(id=row.id, folder=row.path, base=base, conflicted=conflicted)
                )
        if not candidates:
            return []
        trial = await self._work.hosts.of(source.host).landing.trial(candidates)
        self._bases |= trial.bases
        return trial.clashes

    def _keep(self, source: Source, clashes: list[Clash]) -> None:
        there = THREADS.c.environment.in_(source.environments)
        threads = _in_worktrees(self._db, there)
        found = [clash for clash in clashes if _matters(self._db, clash, threads)]
        involved = {each for clash in found for each in (clash.first, clash.second)}
        colliding = {thread.id for thread in threads if thread.environment in involved}
        was_colliding = {each.id for each in self._db.all(THREADS, there, THREADS.c.collides == 1)}
        if found == _known(self._db, source) and colliding == was_colliding:
            return
        with self._work.store.transaction() as tx:
            _replace(tx, source, found)
            for thread in colliding | was_colliding:
                tx.update(THREADS, thread, collides=thread in colliding)
                tx.publish("thread", thread)

    def _committed(self, subjects: Collection[Subject]) -> None:
        """A thread was archived, restored or deleted, or has joined a worktree."""
        if not any(topic == "environments" for topic, _ in subjects):
            return
        now = self._by_source(_HAS_WORKTREE)
        for source in now.keys() | self._by_source(THREADS.c.collides == 1).keys():
            if now[source] != self._threads.get(source):
                self.refresh_soon(source)

    def _host_returned(self, host: str) -> None:
        for source in self._by_source(_HAS_WORKTREE):
            if source.host == host:
                self.refresh_soon(source)

    def _by_source(self, threads: Condition) -> defaultdict[Source, set[str]]:
        found: defaultdict[Source, set[str]] = defaultdict(set)
        placed = sql.select(THREADS.c.id, THREADS.c.project, ENVIRONMENTS.c.host).where(
            threads, ENVIRONMENTS.c.id == THREADS.c.environment
        )
        for thread, project, host in self._db.query(placed):
            found[Source(project, host)].add(thread)
        return found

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


def _known(db: Reader, source: Source) -> list[Clash]:
    return [
        Clash(
            first=row.environment,
            second=row.other,
            paths=json.loads(row.paths),
            conflicts=json.loads(row.conflicts),
        )
        for row in _rows(db, COLLISIONS.c.environment.in_(source.environments))
    ]


def _replace(tx: Transaction, source: Source, found: list[Clash]) -> None:
    tx.delete(COLLISIONS, COLLISIONS.c.environment.in_(source.environments))
    for clash in found:
        tx.insert(
            COLLISIONS,
            project=source.project,
            environment=clash.first,
            other=clash.second,
            paths=json.dumps(clash.paths),
            conflicts=json.dumps(clash.conflicts),
        )


def _in_worktrees(db: Reader, *conditions: Condition) -> list[ThreadRow]:
    return db.all(THREADS, _HAS_WORKTREE, *conditions, order=THREADS.c.ordinal)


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
