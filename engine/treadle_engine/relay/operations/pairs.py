"""Letting two projects' threads reach each other."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Done, Page, PageRequest
from treadle_engine.contracts.relay import ChangePair, ProjectPair
from treadle_engine.relay.operations.table import handles
from treadle_engine.relay.reading import pairs
from treadle_engine.relay.reading.tables import PAIRS
from treadle_engine.relay.service import Relay
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.operations.call import Call


@handles(ops.PAIR_LIST)
async def list_pairs(relay: Relay, call: Call, request: PageRequest) -> Page[ProjectPair]:
    rows, cursor = page_of_rows(call.db, PAIRS, request)
    items = [pairs.describe(call.db, row) for row in rows]
    return Page[ProjectPair](items=items, next_cursor=cursor)


@handles(ops.PAIR_ALLOW)
async def allow(relay: Relay, call: Call, request: ChangePair) -> ProjectPair:
    return call.commit(lambda tx: pairs.describe(tx, pairs.allow(tx, request.projects)))


@handles(ops.PAIR_REVOKE)
async def revoke(relay: Relay, call: Call, request: ChangePair) -> Done:
    def change(tx: Transaction) -> Done:
        pairs.revoke(tx, request.projects)
        return Done()

    return call.commit(change)
