"""The open store. It belongs to the engine's thread, which is its only writer."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sql

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.system import Topic
from treadle_engine.store import connections
from treadle_engine.store.allocator import give_back_large_blocks
from treadle_engine.store.backups import RESTORED_MARK
from treadle_engine.store.blobs import RELEASED, Blobs
from treadle_engine.store.clock import Clock
from treadle_engine.store.disk import Disk
from treadle_engine.store.feed import Waiters
from treadle_engine.store.inspection import open_read_only
from treadle_engine.store.migrations import Migration, carried_migrations
from treadle_engine.store.opening import prepare_store
from treadle_engine.store.tables import BLOBS, FEED
from treadle_engine.store.transaction import Reader, Subject, Transaction, gone

ResultT = TypeVar("ResultT")

_PREPARED_STATEMENTS = 512
# The allocator keeps a reader's cache for each worker thread that has ever read.
_ASIDE_CACHE_KIB = 256
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    # A commit for twenty agents touches hundreds of pages, and the next one mostly the same.
    "wal_autocheckpoint = 3000",
    # Just above that many pages, so that one large commit does not leave the log large.
    f"journal_size_limit = {12 * 1024 * 1024}",
)


class Store:
    def __init__(
        self, home: Path, clock: Clock, migrations: Sequence[Migration] | None = None
    ) -> None:
        self.home = home
        self.clock = clock
        self.migrations = migrations or carried_migrations()
        self.disk = Disk(home)
        self.waiters = Waiters()
        self.before_commit: list[Callable[[Transaction], None]] = []
        """They add what follows from a change, by what it has published."""
        self.on_commit: list[Callable[[Collection[Subject]], None]] = []
        self.on_failed_write: list[Callable[[TreadleError], None]] = []
        self.backing_up = threading.Lock()
        self._blobs = Blobs(home)
        try:
            path = prepare_store(home, self.migrations, clock.now())
            self._driver = sqlite3.connect(
                path, isolation_level=None, cached_statements=_PREPARED_STATEMENTS
            )
            for pragma in _PRAGMAS:
                self._driver.execute(f"PRAGMA {pragma}")
        except (OSError, sqlite3.Error) as error:
            message = f"The store in {home} could not be opened: {error}."
            raise TreadleError(Code.STORE_FAILED, message) from error
        self._connection = connections.adopt(self._driver)
        self.db = Reader(self._connection, self._blobs)
        self._path = path
        self._searcher = ThreadPoolExecutor(1, "treadle-search", initializer=give_back_large_blocks)
        self._take_incarnation()

    def close(self) -> None:
        self._searcher.shutdown(wait=False, cancel_futures=True)
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """One change. It must not span an `await`."""
        with self._writing():
            if self._stored_incarnation() != self.incarnation:
                message = "Another engine has taken over this data folder. Start Treadle again."
                raise TreadleError(Code.STALE, message)
            tx = Transaction(self._connection, self._blobs, self.clock, self.incarnation)
            yield tx
            for follower in self.before_commit:
                follower(tx)
            news = tx.published | tx.shown
            tx.insert_all(FEED, [(None, topic, name) for topic, name in news])
        for effect in tx.effects:
            effect()
        if news:
            self.waiters.wake(news)
            for listener in self.on_commit:
                listener(tx.published)

    def announce(self, topic: Topic, subject: str = "") -> None:
        """Put an entry in the feed for something that lives only in memory."""
        with self.transaction() as tx:
            tx.publish(topic, subject)

    async def read_aside(self, read: Callable[[Reader], ResultT]) -> ResultT:
        """A long read, of one moment's state, on a worker thread."""
        return await asyncio.to_thread(self._read_apart, read)

    async def search_aside(self, read: Callable[[Reader], ResultT]) -> ResultT:
        """Like `read_aside`, always on the same thread.

        FTS5 holds all matches of a prefix in memory, and the allocator keeps some of that for each
        thread that has ever searched.
        """
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._searcher, self._read_apart, read)

    async def read_with_blobs(self, read: Callable[[Reader], ResultT]) -> ResultT:
        """Like `read_aside`, and no blob of that moment is deleted meanwhile."""

        def keeping_blobs(db: Reader) -> ResultT:
            with self.backing_up:
                return read(db)

        return await self.read_aside(keeping_blobs)

    def collect_blobs(self) -> None:
        """Delete the blobs that were released. During a backup they wait for the next time."""
        released = self.db.all(BLOBS, BLOBS.c.holder == RELEASED)
        if not released or not self.backing_up.acquire(blocking=False):
            return
        try:
            with self.transaction() as tx:
                tx.delete(BLOBS, BLOBS.c.holder == RELEASED)
                for blob in released:
                    if not tx.count(BLOBS, BLOBS.c.id == blob.id):
                        self._blobs.path(blob.id).unlink(missing_ok=True)
        finally:
            self.backing_up.release()

    def _read_apart(self, read: Callable[[Reader], ResultT]) -> ResultT:
        with connections.adopt(open_read_only(self._path)) as connection:
            connection.exec_driver_sql(f"PRAGMA cache_size = -{_ASIDE_CACHE_KIB}")
            connection.exec_driver_sql("BEGIN")
            return read(Reader(connection, self._blobs))

    def _take_incarnation(self) -> None:
        with self._writing():
            # A restored store has gone back in time, and must not repeat a number that was used.
            floor = 0 if self.db.meta(RESTORED_MARK) is None else int(self.clock.now())
            self.incarnation = max(self._stored_incarnation() + 1, floor)
            tx = Transaction(self._connection, self._blobs, self.clock, self.incarnation)
            tx.set_meta("incarnation", str(self.incarnation))

    def _stored_incarnation(self) -> int:
        return int(self.db.meta("incarnation") or 0)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if self._driver.in_transaction:
            raise RuntimeError("a transaction is already open")
        try:
            try:
                self._driver.execute("BEGIN IMMEDIATE")
                yield
                self._driver.commit()
            finally:
                self._driver.rollback()
        except (sql.exc.DBAPIError, sqlite3.Error, OSError) as error:
            cause = connections.cause_of(error)
            if getattr(cause, "sqlite_errorname", "") == "SQLITE_CONSTRAINT_FOREIGNKEY":
                raise gone() from error
            if isinstance(cause, sqlite3.OperationalError | OSError):
                raise self._write_failed(cause) from error
            raise

    def _write_failed(self, cause: BaseException) -> TreadleError:
        with suppress(OSError):
            self.disk.drop_ballast()
        failure = TreadleError(
            Code.STORE_FAILED,
            f"Treadle could not write to {self.home}: {cause}. "
            "Check that the disk has room and that the folder is writable.",
        )
        for listener in self.on_failed_write:
            listener(failure)
        return failure
