"""Listing and reading threads of any source."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.relay import (
    Excerpt,
    ListRelayThreads,
    ReadRelayThread,
    ReferToThread,
    RelayThreads,
)
from treadle_engine.contracts.relay_models import ThreadReadProjectionV1
from treadle_engine.relay.operations.table import handles
from treadle_engine.relay.reading import excerpts, listing, projection
from treadle_engine.relay.service import Relay
from treadle_engine.work.operations.call import Call
from treadle_engine.work.projects import find_project
from treadle_engine.work.thread_rows import find_thread


@handles(ops.RELAY_LIST)
async def list_threads(relay: Relay, call: Call, request: ListRelayThreads) -> RelayThreads:
    project = find_project(call.db, request.project).id
    return await listing.list_threads(relay, request.model_copy(update={"project": project}))


@handles(ops.RELAY_READ)
async def read(relay: Relay, call: Call, request: ReadRelayThread) -> ThreadReadProjectionV1:
    return await projection.read(relay, request.locator, None, request.cursor, request.limit)


@handles(ops.RELAY_EXCERPT)
async def excerpt(relay: Relay, call: Call, request: ReferToThread) -> Excerpt:
    source = find_thread(call.db, request.source)
    target = await relay.targets.find(request.locator, source, to_send=False)
    return excerpts.excerpt(call.db, target, relay.targets.known_keys())
