"""Who is in a thread, and who holds a grant. Ask inside the transaction that acts on it."""

from typing import Any

import sqlalchemy as sql

from treadle_engine.contracts.access import (
    CLIENT_PREFIX,
    NODE_PREFIX,
    ROLES,
    THREAD_PREFIX,
    USER,
    Grant,
    Role,
)
from treadle_engine.store.tables import THREADS
from treadle_engine.store.transaction import Condition, Reader
from treadle_engine.threads.access_tables import CLIENTS, GRANTS, MEMBERS, NODE_GRANTS, NODES


def is_known(db: Reader, address: str) -> bool:
    """The user, a client or node that is not revoked, or the agent of a thread that is kept."""
    if address.startswith(NODE_PREFIX):
        node = db.find(NODES, address.removeprefix(NODE_PREFIX))
        return node is not None and node.revoked_at is None
    if address.startswith(CLIENT_PREFIX):
        client = db.find(CLIENTS, address)
        return client is not None and client.revoked_at is None
    if address.startswith(THREAD_PREFIX):
        thread = db.find(THREADS, address.removeprefix(THREAD_PREFIX))
        return thread is not None and thread.deleted_at is None
    return address == USER.id


def role_of(db: Reader, actor_id: str, thread: str) -> Role | None:
    if actor_id == USER.id:
        return "owner"
    member = db.find(MEMBERS, thread, actor_id)
    return member.role if member and is_known(db, actor_id) else None


def has_role(db: Reader, actor_id: str, thread: str, least: Role) -> bool:
    role = role_of(db, actor_id, thread)
    return role is not None and ROLES.index(role) >= ROLES.index(least)


def has_grant(db: Reader, actor_id: str, grant: Grant, address: str | None = None) -> bool:
    if actor_id == USER.id:
        return True
    if actor_id.startswith(NODE_PREFIX):
        name = actor_id.removeprefix(NODE_PREFIX)
        return db.find(NODE_GRANTS, name, grant, address or "") is not None
    return db.find(GRANTS, actor_id, grant, address or "") is not None and is_known(db, actor_id)


def may_read(actor_id: str, thread: sql.ColumnElement[Any]) -> Condition:
    """Holds where that column names a thread of the actor's."""
    if actor_id == USER.id:
        return sql.true()
    return thread.in_(sql.select(MEMBERS.c.thread).where(MEMBERS.c.member == actor_id))
