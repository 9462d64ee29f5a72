"""Does what the marks ask for. It reads them afresh each time, so a crash loses nothing.

Commits wake it. It has a timer only while a grace runs or a failed step waits for another try.
A step whose host is out of reach rests until a host returns or is revoked.
"""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.store.tables import PROJECTS, THREADS, ThreadRow
from treadle_engine.store.transaction import Subject
from treadle_engine.work.lifecycle.batches import Batches
from treadle_engine.work.lifecycle.marks import stops_at
from treadle_engine.work.lifecycle.purging import purge_project, purge_threads
from treadle_engine.work.lifecycle.stopping import still_at_work, stop_thread, stray_terminals

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

log = logging.getLogger(__name__)

_EXPECTED_BACK = OUT_OF_REACH - {Code.HOST_REVOKED}
_STEPS_AT_ONCE = 16
_FIRST_PAUSE, _LONGEST_PAUSE = 5, 15 * 60


class _Retry(NamedTuple):
    at: float
    pause: float


_RESTING = _Retry(math.inf, _FIRST_PAUSE)


class Sweep:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._store = work.store
        self._batches = Batches(work.store.db)
        self._woken = asyncio.Event()
        # A step is known by the id of what it stops or removes, or of the host where it does.
        self._under_way: set[str] = set()
        self._purging: set[str] = set()
        self._retries: dict[str, _Retry] = {}
        self._spared: set[str] = set()
        work.store.on_commit.append(self._committed)
        work.hosts.on_online.append(self._end_rests)
        work.hosts.on_revoked.append(self._host_revoked)

    def wake(self) -> None:
        self._woken.set()

    @contextmanager
    def sparing(self, threads: Collection[str]) -> Iterator[None]:
        """Leave these alone for now, although they are marked as deleted."""
        self._spared.update(threads)
        try:
            yield
        finally:
            self._spared.difference_update(threads)
            self.wake()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            now = self._store.clock.now()
            at_work = still_at_work(self._work)
            graces = self._stop_what_is_due(at_work, now)
            self._purge([thread.id for thread in at_work], now)
            retries = [each.at for each in self._retries.values()]
            later = [at for at in graces + retries if now < at < math.inf]
            with suppress(TimeoutError):
                async with asyncio.timeout(min(later) - now if later else None):
                    await self._woken.wait()

    def _committed(self, subjects: Collection[Subject]) -> None:
        if any(topic in ("thread", "project", "terminals") for topic, _ in subjects):
            self.wake()

    def _end_rests(self, host: str) -> None:
        self._retries = {key: each for key, each in self._retries.items() if each != _RESTING}
        self.wake()

    async def _host_revoked(self, host: str) -> None:
        self._end_rests(host)

    def _stop_what_is_due(self, threads: list[ThreadRow], now: float) -> list[float]:
        """Returns when the graces of the others end."""
        ends = {thread.id: stops_at(thread) or 0 for thread in threads}
        for thread, end in ends.items():
            if end <= now:
                self._begin(thread, partial(stop_thread, self._work, thread))
        for terminal in stray_terminals(self._work):
            self._begin(terminal, partial(self._work.terminals.close, terminal))
        return list(ends.values())

    def _purge(self, at_work: list[str], now: float) -> None:
        db = self._store.db
        failed = [key for key, retry in self._retries.items() if retry.at > now]
        batches = self._batches.next({*at_work, *self._under_way, *self._spared, *failed})
        # A stop may wait for as long as its host is away, so it takes no place.
        self._purging &= self._under_way
        for step in list(batches)[: _STEPS_AT_ONCE - len(self._purging)]:
            self._purging.add(step)
            self._begin(step, partial(purge_threads, self._work, batches[step]))
        for project in db.plain_all(PROJECTS, "deleted_at IS NOT NULL"):
            if not db.first(THREADS, THREADS.c.project == project.id):
                self._begin(project.id, partial(purge_project, self._work, project.id))

    def _begin(self, key: str, step: Callable[[], Awaitable[None]]) -> None:
        """Each step is a task of its own, so one that hangs or fails holds up no other."""
        retry = self._retries.get(key)
        if key not in self._under_way and (retry is None or retry.at <= self._store.clock.now()):
            self._under_way.add(key)
            self._work.tasks.spawn(self._take(key, step))

    async def _take(self, key: str, step: Callable[[], Awaitable[None]]) -> None:
        last = self._retries.pop(key, None)
        try:
            await step()
        except Exception as error:
            if isinstance(error, TreadleError) and error.code in _EXPECTED_BACK:
                self._retries[key] = _RESTING
                return
            pause = min(2 * last.pause, _LONGEST_PAUSE) if last else _FIRST_PAUSE
            self._retries[key] = _Retry(self._store.clock.now() + pause, pause)
            if isinstance(error, TreadleError | OSError):
                log.warning("Clearing up after %s is tried again in %d s: %s", key, pause, error)
            else:
                log.exception("Clearing up after %s failed", key)
        finally:
            self._under_way.discard(key)
            self.wake()
