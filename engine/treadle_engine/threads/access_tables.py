"""The rows of clients, their grants and instances, other nodes, and the members of threads."""

from typing import NamedTuple

from treadle_engine.contracts.access import Role
from treadle_engine.store.table import Table
from treadle_engine.store.tables import Json


class ClientRow(NamedTuple):
    ordinal: int
    id: str
    secret_digest: str
    created_at: float
    expires_at: float | None
    revoked_at: float | None


class GrantRow(NamedTuple):
    client: str
    name: str
    address: str


class InstanceRow(NamedTuple):
    id: str
    client: str
    token_digest: str
    label: str | None
    opened_at: float
    expires_at: float


class NodeRow(NamedTuple):
    ordinal: int
    id: str
    identity: str
    version: str
    way: Json | None
    known_as: str | None
    revoked_at: float | None


class NodeGrantRow(NamedTuple):
    node: str
    name: str
    address: str


class MemberRow(NamedTuple):
    thread: str
    member: str
    role: Role


CLIENTS = Table("clients", ClientRow)
GRANTS = Table("grants", GrantRow, key=("client", "name", "address"))
INSTANCES = Table("instances", InstanceRow)
NODES = Table("nodes", NodeRow)
NODE_GRANTS = Table("node_grants", NodeGrantRow, key=("node", "name", "address"))
MEMBERS = Table("members", MemberRow, key=("thread", "member"))
