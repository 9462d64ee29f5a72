"""Recording nodes, revoking them, and changing their grants."""

from itertools import count

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import ADDRESSED_GRANTS, THREAD_PREFIX, Grant, split_address
from treadle_engine.contracts.clients import Granted
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.delivery import outbox
from treadle_engine.delivery.node_tables import ARRIVALS, FAR_INBOXES
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads.access_tables import GRANTS, NODE_GRANTS, NODES, NodeRow
from treadle_engine.threads.wording import counted
from treadle_engine.work.nodes.wire import Hello
from treadle_engine.work.thread_rows import find_thread

_NAME_STEM_CHARS = 56


def way_of(node: NodeRow) -> SshWay | None:
    return SshWay.model_validate_json(node.way) if node.way else None


def record_called(tx: Transaction, name: str, way: SshWay, hello: Hello) -> None:
    """A revoked node's name may pass to another, which gets nothing that was meant for it."""
    same = tx.first(NODES, NODES.c.identity == hello.identity)
    if same and same.id != name:
        message = f"That node is known here as “{same.id}”. Add it under that name."
        raise TreadleError(Code.CONFLICT, message)
    before = tx.find(NODES, name)
    if before and not same:
        if before.revoked_at is None:
            raise TreadleError(Code.CONFLICT, f"There is a node “{name}” already.")
        tx.delete(ARRIVALS, ARRIVALS.c.identity == before.identity)
    if before is None:
        require_room(tx)
        tx.insert(NODES, id=name, identity=hello.identity, version=hello.version)
    heard = {"identity": hello.identity, "version": hello.version, "known_as": hello.name}
    tx.update(NODES, name, way=way.model_dump_json(), revoked_at=None, **heard)
    tx.publish("nodes", name)


def record_caller(tx: Transaction, hello: Hello) -> NodeRow:
    """A new one gets a name that no other has had, and no rights."""
    node = tx.first(NODES, NODES.c.identity == hello.identity)
    if node and node.revoked_at is not None:
        message = (
            "Its user has revoked this node. "
            f"They can let it link again with `treadle node readmit {node.id}`."
        )
        raise TreadleError(Code.HOST_REVOKED, message)
    name = node.id if node else _free_name(tx, hello.name)
    if node is None:
        require_room(tx)
        tx.insert(NODES, id=name, identity=hello.identity, version=hello.version)
    tx.update(NODES, name, version=hello.version, known_as=hello.known_as)
    tx.publish("nodes", name)
    return tx.get(NODES, name)


def require_room(db: Reader) -> None:
    if db.count(NODES, NODES.c.revoked_at.is_(None)) >= limits.NODES:
        message = f"An engine has {limits.NODES} nodes at most. Remove one that is not used."
        raise TreadleError(Code.LIMIT, message)


def revoke(tx: Transaction, node: NodeRow, *, discard: bool) -> None:
    if not discard and (queued := outbox.count(tx, node.id)):
        message = (
            f"The outbox holds {counted(queued, 'message')} for {node.id}. Wait for them to go, "
            f"or drop them with `treadle node remove {node.id} --discard`."
        )
        raise TreadleError(Code.CONFLICT, message)
    outbox.discard(tx, node.id)
    tx.update(NODES, node.id, revoked_at=tx.now)
    tx.delete(NODE_GRANTS, NODE_GRANTS.c.node == node.id)
    tx.delete(FAR_INBOXES, FAR_INBOXES.c.node == node.id)
    for held in tx.all(GRANTS):
        if split_address(held.address)[1] == node.id:
            tx.delete(GRANTS, GRANTS.c.client == held.client, GRANTS.c.address == held.address)
            tx.publish("clients", held.client)
    tx.publish("nodes", node.id)


def readmit(tx: Transaction, node: NodeRow) -> None:
    if node.revoked_at is not None:
        require_room(tx)
        tx.update(NODES, node.id, revoked_at=None)
        tx.publish("nodes", node.id)


def grants_of(db: Reader, node: str) -> list[Granted]:
    rows = db.all(NODE_GRANTS, NODE_GRANTS.c.node == node, order=NODE_GRANTS.c.address)
    return [Granted(grant=Grant(row.name), address=row.address) for row in rows]


def grant(tx: Transaction, node: str, grants: list[Granted]) -> None:
    for each in grants:
        tx.insert(NODE_GRANTS, node=node, name=each.grant, address=_exact_address(tx, each))
    tx.publish("nodes", node)


def ungrant(tx: Transaction, node: str, grants: list[Granted]) -> None:
    columns = NODE_GRANTS.c
    for each in grants:
        # One that is held goes as it is written, even if its thread is being deleted.
        held = tx.find(NODE_GRANTS, node, each.grant, each.address)
        address = held.address if held else _exact_address(tx, each)
        if not tx.find(NODE_GRANTS, node, each.grant, address):
            message = f"“{node}” does not hold the grant “{each.grant} {address}”."
            raise TreadleError(Code.NOT_FOUND, message)
        same = columns.node == node, columns.name == each.grant, columns.address == address
        tx.delete(NODE_GRANTS, *same)
    tx.publish("nodes", node)


def _exact_address(db: Reader, granted: Granted) -> str:
    address, onward = split_address(granted.address or "")
    thread = address.removeprefix(THREAD_PREFIX) if address.startswith(THREAD_PREFIX) else None
    if granted.grant not in ADDRESSED_GRANTS or not thread or onward:
        message = "A node can be granted only send or describe, for a thread:ID of this node."
        raise TreadleError(Code.INVALID, message)
    return THREAD_PREFIX + find_thread(db, thread).id


def _free_name(db: Reader, wanted: str) -> str:
    names = (wanted if n == 1 else f"{wanted[:_NAME_STEM_CHARS]}-{n}" for n in count(1))
    return next(name for name in names if db.find(NODES, name) is None)
