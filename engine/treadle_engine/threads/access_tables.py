"""The rows of clients, their grants and instances, and the members of threads."""

from typing import NamedTuple

from treadle_engine.contracts.access import Role
from treadle_engine.store.table import Table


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


class MemberRow(NamedTuple):
    thread: str
    member: str
    role: Role


CLIENTS = Table("clients", ClientRow)
GRANTS = Table("grants", GrantRow, key=("client", "name", "address"))
INSTANCES = Table("instances", InstanceRow)
MEMBERS = Table("members", MemberRow, key=("thread", "member"))
