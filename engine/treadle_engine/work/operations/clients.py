"""Operations on clients, their instances, and the members of threads."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.base import Done, Page, PageRequest
from treadle_engine.contracts.clients import (
    AddClient,
    AddMember,
    AuthorisedClient,
    ChangeClient,
    ChangeGrants,
    Client,
    CloseInstance,
    Member,
    OpenedInstance,
    OpenInstance,
    RemoveMember,
    RenewClient,
    ShowClient,
)
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.threads import ShowThread
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads.access_tables import CLIENTS, INSTANCES
from treadle_engine.work.clients import members, registry
from treadle_engine.work.clients.credentials import new_secret
from treadle_engine.work.clients.names import address_of, find_client
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.thread_rows import find_thread

handles = Handlers()


@handles(ops.CLIENT_ADD)
async def add(call: Call, request: AddClient) -> AuthorisedClient:
    if request.name == USER.id:
        raise TreadleError(Code.INVALID, "A client cannot be named “user”. Choose another name.")
    secret = new_secret()

    def change(tx: Transaction) -> AuthorisedClient:
        client = registry.add(tx, request.name, secret, request.ttl_seconds)
        registry.grant(tx, client, request.grants)
        return AuthorisedClient(client=registry.describe(tx, client, tx.now))

    # The committed reply is stored for a retry, so the secret joins it only afterwards.
    return call.commit(change).model_copy(update={"secret": secret})


@handles(ops.CLIENT_RENEW)
async def renew(call: Call, request: RenewClient) -> AuthorisedClient:
    secret = new_secret()

    def change(tx: Transaction) -> AuthorisedClient:
        client = find_client(tx, request.client)
        registry.renew(tx, client, secret, request.ttl_seconds)
        return AuthorisedClient(client=registry.describe(tx, client.id, tx.now))

    return call.commit(change).model_copy(update={"secret": secret})


@handles(ops.CLIENT_LIST)
async def list_clients(call: Call, request: PageRequest) -> Page[Client]:
    rows, cursor = page_of_rows(call.db, CLIENTS, request)
    now = call.work.store.clock.now()
    items = [registry.describe(call.db, row.id, now) for row in rows]
    return Page[Client](items=items, next_cursor=cursor)


@handles(ops.CLIENT_SHOW)
async def show(call: Call, request: ShowClient) -> Client:
    if call.actor == USER:
        if request.client is None:
            raise TreadleError(Code.INVALID, "You are the user. Name the client to show.")
    elif address_of(request.client or call.actor.id) != call.actor.id:
        raise TreadleError(Code.DENIED, "Only the user may look at another client.")
    client = find_client(call.db, request.client or call.actor.id)
    return registry.describe(call.db, client.id, call.work.store.clock.now())


@handles(ops.CLIENT_GRANT)
async def grant(call: Call, request: ChangeGrants) -> Client:
    def change(tx: Transaction) -> Client:
        client = find_client(tx, request.client).id
        registry.grant(tx, client, request.grants)
        return registry.describe(tx, client, tx.now)

    return call.commit(change)


@handles(ops.CLIENT_UNGRANT)
async def ungrant(call: Call, request: ChangeGrants) -> Client:
    def change(tx: Transaction) -> Client:
        client = find_client(tx, request.client).id
        registry.ungrant(tx, client, request.grants)
        return registry.describe(tx, client, tx.now)

    return call.commit(change)


@handles(ops.CLIENT_REVOKE)
async def revoke(call: Call, request: ChangeClient) -> Client:
    def change(tx: Transaction) -> Client:
        client = find_client(tx, request.client)
        if client.revoked_at is None:
            registry.revoke(tx, client)
            for listener in call.work.clients.on_revoked:
                listener(tx, client.id)
        return registry.describe(tx, client.id, tx.now)

    return call.commit(change)


@handles(ops.INSTANCE_OPEN)
async def open_instance(call: Call, request: OpenInstance) -> OpenedInstance:
    if call.actor == USER or call.actor.instance:
        raise TreadleError(Code.DENIED, "An instance is opened with a client's own secret.")
    token = new_secret()

    def change(tx: Transaction) -> OpenedInstance:
        instance = registry.open_instance(tx, call.actor.id, token, request.label)
        return OpenedInstance(instance=instance, threads=members.roles_of(tx, call.actor.id))

    return call.commit(change).model_copy(update={"token": token})


@handles(ops.INSTANCE_CLOSE)
async def close_instance(call: Call, request: CloseInstance) -> Done:
    reference = request.instance or call.actor.instance
    if reference is None:
        raise TreadleError(Code.INVALID, "Name the instance to close.")
    own = [] if call.actor == USER else [INSTANCES.c.client == call.actor.id]

    def change(tx: Transaction) -> Done:
        instance = tx.resolve(INSTANCES, reference, "open instance", *own)
        registry.close_instances(tx, instance.client, INSTANCES.c.id == instance.id)
        return Done()

    return call.commit(change)


@handles(ops.MEMBER_LIST)
async def list_members(call: Call, request: ShowThread) -> Page[Member]:
    thread = find_thread(call.db, request.thread).id
    return members.members_of(call.db, thread, call.work.store.clock.now())


@handles(ops.MEMBER_ADD)
async def add_member(call: Call, request: AddMember) -> Page[Member]:
    def change(tx: Transaction) -> Page[Member]:
        thread = find_thread(tx, request.thread).id
        members.add(tx, thread, request.member, request.role, call.actor)
        return members.members_of(tx, thread, tx.now)

    return call.commit(change)


@handles(ops.MEMBER_REMOVE)
async def remove_member(call: Call, request: RemoveMember) -> Page[Member]:
    def change(tx: Transaction) -> Page[Member]:
        thread = find_thread(tx, request.thread).id
        member = members.remove(tx, thread, request.member, call.actor)
        for listener in call.work.clients.on_member_removed:
            listener(tx, thread, member)
        return members.members_of(tx, thread, tx.now)

    return call.commit(change)
