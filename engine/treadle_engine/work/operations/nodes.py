"""Operations on linked nodes."""

import sqlalchemy as sql

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Done, Mutation, Page, PageRequest
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.contracts.nodes import (
    AddNode,
    ChangeNode,
    ChangeNodeGrants,
    ListOutbox,
    NodeInfo,
    Outgoing,
    RemoveNode,
    ShowNode,
)
from treadle_engine.delivery import far_notes, outbox
from treadle_engine.delivery.node_tables import PARCELS, ParcelRow
from treadle_engine.delivery.nodes import find_linked, find_node
from treadle_engine.store.clock import moment
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import DELIVERIES
from treadle_engine.store.transaction import Condition, Transaction
from treadle_engine.threads.access_tables import NODES
from treadle_engine.work.nodes import registry
from treadle_engine.work.operations.call import Call, Handlers

handles = Handlers()


@handles(ops.NODE_LIST)
async def list_nodes(call: Call, request: PageRequest) -> Page[NodeInfo]:
    rows, cursor = page_of_rows(call.db, NODES, request)
    return Page[NodeInfo](items=[call.work.nodes.info(row) for row in rows], next_cursor=cursor)


@handles(ops.NODE_SHOW)
async def show(call: Call, request: ShowNode) -> NodeInfo:
    return _info(call, request.node)


@handles(ops.NODE_ADD)
async def add(call: Call, request: AddNode) -> NodeInfo:
    nodes, way = call.work.nodes, SshWay.model_validate(request.model_dump())
    link, hello = await nodes.call(request.name, way, request.known_as)

    def change(tx: Transaction) -> NodeInfo:
        registry.record_called(tx, request.name, way, hello)
        return _info(call, request.name)

    try:
        call.commit(change)
    except BaseException:
        await link.close()
        raise
    nodes.keep_linked(request.name, link)
    await nodes.peer(request.name).outcome()
    return call.amend(_info(call, request.name))


@handles(ops.NODE_CONNECT)
async def connect(call: Call, request: ChangeNode) -> NodeInfo:
    peer = call.work.nodes.peer(find_linked(call.db, request.node).id)
    peer.want()
    await peer.outcome()
    return call.commit(lambda tx: _info(call, request.node))


@handles(ops.NODE_REMOVE)
async def remove(call: Call, request: RemoveNode) -> Done:
    def change(tx: Transaction) -> Done:
        node = find_node(tx, request.node)
        registry.revoke(tx, node, discard=request.discard)
        tx.after_commit(lambda: call.work.nodes.hang_up(node.id))
        return Done()

    return call.commit(change)


@handles(ops.NODE_READMIT)
async def readmit(call: Call, request: ChangeNode) -> NodeInfo:
    node = find_node(call.db, request.node)

    def change(tx: Transaction) -> NodeInfo:
        registry.readmit(tx, node)
        return _info(call, node.id)

    call.commit(change)
    if node.revoked_at is not None:
        call.work.nodes.keep_linked(node.id)
    return call.amend(_info(call, node.id))


@handles(ops.NODE_GRANT)
async def grant(call: Call, request: ChangeNodeGrants) -> NodeInfo:
    def change(tx: Transaction) -> NodeInfo:
        registry.grant(tx, find_linked(tx, request.node).id, request.grants)
        return _info(call, request.node)

    return call.commit(change)


@handles(ops.NODE_UNGRANT)
async def ungrant(call: Call, request: ChangeNodeGrants) -> NodeInfo:
    def change(tx: Transaction) -> NodeInfo:
        registry.ungrant(tx, find_node(tx, request.node).id, request.grants)
        return _info(call, request.node)

    return call.commit(change)


@handles(ops.NODE_OUTBOX)
async def list_outbox(call: Call, request: ListOutbox) -> Page[Outgoing]:
    waiting = sql.select(DELIVERIES.c.id).where(outbox.IS_FORWARD, outbox.IS_WAITING)
    wanted: list[Condition] = [PARCELS.c.id.in_(waiting)]
    if request.node:
        wanted.append(PARCELS.c.node == find_node(call.db, request.node).id)
    rows, cursor = page_of_rows(call.db, PARCELS, request, *wanted)
    return Page[Outgoing](items=[_outgoing(call, row) for row in rows], next_cursor=cursor)


@handles(ops.NODE_LISTEN)
async def listen(call: Call, request: Mutation) -> Done:
    await call.work.nodes.door.open()
    return call.done()


def _info(call: Call, name: str) -> NodeInfo:
    return call.work.nodes.info(find_node(call.db, name))


def _outgoing(call: Call, parcel: ParcelRow) -> Outgoing:
    delivery = call.db.get(DELIVERIES, parcel.id)
    said = far_notes.while_waiting(parcel.node, delivery.state)
    obstacle = call.work.nodes.obstacle(parcel.node)
    return Outgoing(
        id=parcel.id,
        node=parcel.node,
        kind="reply" if parcel.answers else "note",
        sender=delivery.sender,
        address=delivery.recipient if parcel.answers else f"{parcel.address}@{parcel.node}",
        text=parcel.text,
        at=moment(parcel.at),
        may_have_left=delivery.state != "pending",
        status=f"{said} {obstacle}" if obstacle else said,
    )
