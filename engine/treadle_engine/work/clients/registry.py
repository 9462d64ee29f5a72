"""Adding clients, and changing their secrets, grants and instances."""

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import (
    ADDRESSED_GRANTS,
    CLIENT_PREFIX,
    THREAD_PREFIX,
    USER,
    Grant,
    split_address,
)
from treadle_engine.contracts.clients import Client, Granted, Instance
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.delivery.nodes import find_far_address
from treadle_engine.store.clock import moment
from treadle_engine.store.transaction import Condition, Reader, Transaction, new_id
from treadle_engine.threads.access_tables import CLIENTS, GRANTS, INSTANCES, ClientRow, InstanceRow
from treadle_engine.work.clients.credentials import digest_of, state_of
from treadle_engine.work.clients.members import roles_of
from treadle_engine.work.clients.names import address_of, find_client
from treadle_engine.work.thread_rows import find_thread


def add(tx: Transaction, name: str, secret: str, ttl_seconds: float | None) -> str:
    client = address_of(name)
    if tx.find(CLIENTS, client):
        raise TreadleError(
            Code.CONFLICT,
            f"There is a client “{name}” already. Choose another name, or give that one a new "
            f"secret with `treadle client renew {name}`.",
        )
    _require_room(tx)
    tx.insert(CLIENTS, id=client, created_at=tx.now, **_terms(tx, secret, ttl_seconds))
    tx.publish("clients", client)
    return client


def renew(tx: Transaction, client: ClientRow, secret: str, ttl_seconds: float | None) -> None:
    if client.revoked_at is not None:
        _require_room(tx)
    tx.update(CLIENTS, client.id, revoked_at=None, **_terms(tx, secret, ttl_seconds))
    close_instances(tx, client.id)


def revoke(tx: Transaction, client: ClientRow) -> None:
    tx.update(CLIENTS, client.id, revoked_at=tx.now)
    close_instances(tx, client.id)


def end_all_secrets(tx: Transaction) -> None:
    for client in tx.all(CLIENTS):
        tx.update(CLIENTS, client.id, expires_at=tx.now)
        close_instances(tx, client.id)


def _terms(tx: Transaction, secret: str, ttl_seconds: float | None) -> dict[str, object]:
    return {"secret_digest": digest_of(secret), "expires_at": ttl_seconds and tx.now + ttl_seconds}


def _require_room(db: Reader) -> None:
    if db.count(CLIENTS, CLIENTS.c.revoked_at.is_(None)) >= limits.CLIENTS:
        message = f"There can be {limits.CLIENTS} clients at most. Revoke one that you do not use."
        raise TreadleError(Code.LIMIT, message)


def grant(tx: Transaction, client: str, grants: list[Granted]) -> None:
    for each in grants:
        tx.insert(GRANTS, client=client, name=each.grant, address=_exact_address(tx, each))
    tx.publish("clients", client)


def ungrant(tx: Transaction, client: str, grants: list[Granted]) -> None:
    for each in grants:
        # One that is held goes as it is written, even if its thread is being deleted.
        held = tx.find(GRANTS, client, each.grant, each.address or "")
        address = held.address if held else _exact_address(tx, each)
        if not tx.find(GRANTS, client, each.grant, address):
            wanted = f"{each.grant} {address}".strip()
            message = f"“{client.removeprefix(CLIENT_PREFIX)}” does not hold the grant “{wanted}”."
            raise TreadleError(Code.NOT_FOUND, message)
        same = GRANTS.c.client == client, GRANTS.c.name == each.grant, GRANTS.c.address == address
        tx.delete(GRANTS, *same)
    tx.publish("clients", client)


def _exact_address(db: Reader, granted: Granted) -> str:
    address = granted.address or ""
    if granted.grant not in ADDRESSED_GRANTS:
        if address:
            raise TreadleError(Code.INVALID, f"The grant “{granted.grant}” takes no address.")
        return ""
    if split_address(address)[1]:
        return find_far_address(db, address)
    if address == USER.id:
        return address
    if address.startswith(CLIENT_PREFIX):
        return find_client(db, address).id
    if address.startswith(THREAD_PREFIX) and (thread := address.removeprefix(THREAD_PREFIX)):
        return THREAD_PREFIX + find_thread(db, thread).id
    raise TreadleError(
        Code.INVALID,
        f"The grant “{granted.grant}” is for one address: user, client:NAME or thread:ID.",
    )


def open_instance(tx: Transaction, client: str, token: str, label: str | None) -> Instance:
    close_instances(tx, client, INSTANCES.c.expires_at <= tx.now)
    if tx.count(INSTANCES, INSTANCES.c.client == client) >= limits.CLIENT_INSTANCES:
        raise TreadleError(
            Code.LIMIT,
            f"A client can have {limits.CLIENT_INSTANCES} open instances at most. "
            "Close one with instance.close.",
        )
    until = min(
        tx.now + limits.INSTANCE_SECONDS, tx.get(CLIENTS, client).expires_at or float("inf")
    )
    row = InstanceRow(new_id(), client, digest_of(token), label, tx.now, until)
    tx.insert(INSTANCES, **row._asdict())
    return _describe_instance(row)


def close_instances(tx: Transaction, client: str, *conditions: Condition) -> None:
    tx.delete(INSTANCES, INSTANCES.c.client == client, *conditions)
    tx.publish("clients", client)


def describe(db: Reader, client: str, now: float) -> Client:
    row = db.get(CLIENTS, client)
    is_open = INSTANCES.c.client == client, INSTANCES.c.expires_at > now
    instances = db.all(INSTANCES, *is_open, order=INSTANCES.c.opened_at)
    return Client(
        id=client,
        name=client.removeprefix(CLIENT_PREFIX),
        state=state_of(row, now),
        created_at=moment(row.created_at),
        expires_at=None if row.expires_at is None else moment(row.expires_at),
        grants=[
            Granted(grant=Grant(each.name), address=each.address or None)
            for each in db.all(GRANTS, GRANTS.c.client == client)
        ],
        instances=[_describe_instance(each) for each in instances],
        threads=len(roles_of(db, client)),
    )


def _describe_instance(row: InstanceRow) -> Instance:
    return Instance(
        id=row.id,
        label=row.label,
        opened_at=moment(row.opened_at),
        expires_at=moment(row.expires_at),
    )
