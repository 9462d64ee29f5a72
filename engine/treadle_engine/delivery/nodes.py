"""Naming another node, and an address on it."""

import re

from treadle_engine.contracts.access import NODE_PREFIX, split_address
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.access_tables import NODES, NodeRow

_WHOLE_THREAD = re.compile(r"thread:[0-9a-f]{16}")


def find_node(db: Reader, reference: str) -> NodeRow:
    name = reference.removeprefix(NODE_PREFIX)
    if node := db.find(NODES, name):
        return node
    raise TreadleError(Code.NOT_FOUND, f"There is no node “{name}”. See `treadle node list`.")


def find_linked(db: Reader, reference: str) -> NodeRow:
    node = find_node(db, reference)
    if node.revoked_at is not None:
        raise revoked(node.id)
    return node


def revoked(name: str) -> TreadleError:
    message = f"The node {name} was removed. `treadle node readmit {name}` brings it back."
    return TreadleError(Code.HOST_REVOKED, message)


def find_far_address(db: Reader, address: str) -> str:
    """Only that node knows its threads, so the start of an id will not do."""
    there, node = split_address(address)
    find_linked(db, node or "")
    if not _WHOLE_THREAD.fullmatch(there):
        message = "An address on another node is thread:ID@NODE, with the thread's whole id."
        raise TreadleError(Code.INVALID, message)
    return address
