"""The members of a thread."""

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import USER, Actor, Role
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.clients import Member
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import THREADS
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import journal
from treadle_engine.threads.access_tables import CLIENTS, MEMBERS
from treadle_engine.threads.records import MemberChanged
from treadle_engine.work.clients.credentials import state_of
from treadle_engine.work.clients.names import address_of, find_client
from treadle_engine.work.thread_rows import IS_KEPT


def members_of(db: Reader, thread: str, now: float) -> Page[Member]:
    clients = [
        Member(member=row.member, role=row.role, state=state_of(db.get(CLIENTS, row.member), now))
        for row in db.all(MEMBERS, MEMBERS.c.thread == thread, order=MEMBERS.c.member)
    ]
    return Page[Member](items=[Member(member=USER.id, role="owner"), *clients])


def roles_of(db: Reader, client: str) -> dict[str, Role]:
    is_kept = sql.exists().where(THREADS.c.id == MEMBERS.c.thread, IS_KEPT)
    return {row.thread: row.role for row in db.all(MEMBERS, MEMBERS.c.member == client, is_kept)}


def add(tx: Transaction, thread: str, reference: str, role: Role, actor: Actor) -> None:
    _refuse_the_user(reference)
    client = find_client(tx, reference)
    if client.revoked_at is not None:
        message = f"The client “{reference}” was revoked. The user can renew it first."
        raise TreadleError(Code.CONFLICT, message)
    old = tx.find(MEMBERS, thread, client.id)
    if old is None and tx.count(MEMBERS, MEMBERS.c.thread == thread) >= limits.MEMBERS:
        message = f"A thread can have {limits.MEMBERS} members at most. Remove one first."
        raise TreadleError(Code.LIMIT, message)
    if old is None or old.role != role:
        tx.insert(MEMBERS, thread=thread, member=client.id, role=role)
        _record(tx, thread, MemberChanged(member=client.id, role=role), actor)


def remove(tx: Transaction, thread: str, reference: str, actor: Actor) -> str:
    """Returns the member's address."""
    _refuse_the_user(reference)
    member = address_of(reference)
    if tx.find(MEMBERS, thread, member) is None:
        raise TreadleError(Code.NOT_FOUND, f"“{reference}” is not a member of that thread.")
    tx.delete(MEMBERS, MEMBERS.c.thread == thread, MEMBERS.c.member == member)
    _record(tx, thread, MemberChanged(member=member, role=None), actor)
    return member


def _refuse_the_user(reference: str) -> None:
    if reference == USER.id:
        raise TreadleError(Code.INVALID, "The user owns every thread, and that cannot change.")


def _record(tx: Transaction, thread: str, change: MemberChanged, actor: Actor) -> None:
    journal.append(tx, thread, change, actor=actor.id)
    tx.publish("thread", thread)
    tx.publish("clients", change.member)
