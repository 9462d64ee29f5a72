"""The store's reserves: its ballast and its rolling backups."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.store import backups
from treadle_engine.store.inspection import STORE_FILE
from treadle_engine.store.opening import SMALL_STORE_BYTES
from treadle_engine.store.store import Store
from treadle_engine.store.tables import BLOBS

log = logging.getLogger(__name__)

_HOUR = 60 * 60
_DAY = 24 * _HOUR


class Upkeep:
    def __init__(self, store: Store) -> None:
        self._store = store
        # One thread, so that the last backup waits for one that is under way.
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="treadle-upkeep")
        self._changed = False
        store.on_commit.append(self._note_change)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            await loop.run_in_executor(self._worker, self._keep_up, False, self._blob_bytes())
            with suppress(TreadleError):
                self._store.collect_blobs()
            await asyncio.sleep(_HOUR)

    async def close(self) -> None:
        loop = asyncio.get_running_loop()
        await loop.run_in_executor(self._worker, self._keep_up, self._changed, self._blob_bytes())
        self._worker.shutdown()

    def _note_change(self, _: object) -> None:
        self._changed = True

    def _blob_bytes(self) -> int:
        [(total,)] = self._store.db.query(sql.select(sql.func.total(BLOBS.c.size)))
        return int(total)

    def _keep_up(self, closing_after_changes: bool, blob_bytes: int) -> None:
        """A backup is taken daily, and also at shutdown while that takes no time to speak of."""
        home, disk, now = self._store.home, self._store.disk, self._store.clock.now()
        try:
            disk.lay_ballast()
            size = (home / STORE_FILE).stat().st_size + blob_bytes
            found = backups.rolling_backups(home)
            due = not found or now - found[0].stat().st_mtime > _DAY
            wanted = due or (closing_after_changes and size <= SMALL_STORE_BYTES)
            if wanted and disk.free_bytes() - size > limits.FREE_DISK_BYTES:
                with self._store.backing_up:
                    backups.take_rolling_backup(home, now)
        except (TreadleError, OSError) as error:
            log.warning("No backup was taken: %s", error)
