"""Operations that check and repair the store."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Request
from treadle_engine.contracts.health import Rebuild, Rebuilt, StoreReport
from treadle_engine.store.tables import THREADS
from treadle_engine.work.health import invariants, rebuilding
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.thread_rows import find_thread

handles = Handlers()


@handles(ops.STORE_CHECK)
async def check(call: Call, request: Request) -> StoreReport:
    return await call.work.store.read_with_blobs(invariants.check_store)


@handles(ops.STORE_REBUILD)
async def rebuild(call: Call, request: Rebuild) -> Rebuilt:
    which = [THREADS.c.id == find_thread(call.db, request.thread).id] if request.thread else []
    rebuilt = await rebuilding.rebuild(call.work.store, call.work.indexer, *which)
    return call.commit(lambda tx: rebuilt)
