"""Operations on the engine itself."""

import asyncio
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Done, Mutation, Request, SavedFile
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.system import (
    CONTRACT_VERSION,
    Capabilities,
    EngineStatus,
    FeedPage,
    MakeBackup,
    ReadFeed,
    Settings,
    UpdateSettings,
)
from treadle_engine.store.backups import write_backup
from treadle_engine.store.tables import RUNS
from treadle_engine.threads import runs
from treadle_engine.work import settings
from treadle_engine.work.clients.feed import feed_for
from treadle_engine.work.operations.call import Call, Handlers

handles = Handlers()


@handles(ops.ENGINE_STATUS)
async def status(call: Call, request: Request) -> EngineStatus:
    return EngineStatus(
        pid=os.getpid(),
        url=call.work.url,
        version=version("treadle"),
        home=str(call.work.store.home),
        incarnation=call.work.store.incarnation,
        started_runs=call.db.count(RUNS, runs.IS_STARTED, call.may_read(RUNS.c.thread)),
        queued_runs=call.db.count(RUNS, RUNS.c.status == "queued", call.may_read(RUNS.c.thread)),
    )


@handles(ops.ENGINE_CAPABILITIES)
async def capabilities(call: Call, request: Request) -> Capabilities:
    migrations = [migration.name for migration in call.work.store.migrations]
    return Capabilities(
        version=version("treadle"),
        contract_version=CONTRACT_VERSION,
        schema_version=len(migrations),
        migrations=migrations,
        operations={name: operation.needs for name, operation in ops.OPERATIONS.items()},
        limits=limits.all_limits(),
    )


@handles(ops.ENGINE_SHUTDOWN)
async def shutdown(call: Call, request: Mutation) -> Done:
    # First, since an engine that cannot write must still stop when asked.
    call.work.shutdown_requested.set()
    return call.done()


@handles(ops.ENGINE_BACKUP)
async def backup(call: Call, request: MakeBackup) -> SavedFile:
    target = Path(request.path)
    if not target.is_absolute():
        raise TreadleError(Code.INVALID, f"“{target}” is not an absolute path.")
    if target.exists():
        raise TreadleError(Code.CONFLICT, f"{target} exists. Name a new file for the backup.")

    def write() -> None:
        with call.work.store.backing_up:
            write_backup(call.work.store.home, target)

    await asyncio.to_thread(write)
    return call.commit(lambda tx: SavedFile(path=str(target), size=target.stat().st_size))


@handles(ops.FEED_READ)
async def feed(call: Call, request: ReadFeed) -> FeedPage:
    page = feed_for(call.db, call.actor, request.cursor)
    if page.items or request.cursor is None:
        return page
    with suppress(TimeoutError):
        async with asyncio.timeout(request.timeout):
            while not page.items:
                await call.work.store.waiters.wait()
                page = feed_for(call.db, call.actor, request.cursor)
    return page


@handles(ops.SETTINGS_SHOW)
async def show_settings(call: Call, request: Request) -> Settings:
    return settings.read_settings(call.db)


@handles(ops.SETTINGS_UPDATE)
async def update_settings(call: Call, request: UpdateSettings) -> Settings:
    return call.commit(lambda tx: settings.update_settings(tx, request))
