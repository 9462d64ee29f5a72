"""Every operation, as every kind of actor and role."""

import pytest

from tests.clients.permissions import ALLOWED, CALLERS, LAPSED, STRANGERS
from treadle_engine.client.endpoint import AGENT_VARIABLE
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.base import Done
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.operations import OPERATIONS
from treadle_engine.store.tables import ACTIONS, JOBS, RECORDS, RUNS, THREADS
from treadle_engine.work.races.tables import RACES

RACE, ACTION, JOB = "a" * 16, "b" * 16, "c" * 16
EVERY_GRANT = ["create_threads", "observe", "carry", "lifecycle"]
# Each with its role in the thread, and its grants.
CLIENTS = {
    "owner": ("owner", []),
    "participant": ("participant", []),
    "participant who may create threads": ("participant", ["create_threads"]),
    "participant who may observe": ("participant", ["observe"]),
    "participant who may carry": ("participant", ["carry"]),
    "participant with lifecycle": ("participant", ["lifecycle"]),
    "observer": ("observer", []),
    "observer with every grant": ("observer", EVERY_GRANT),
    "stranger": (None, []),
    "stranger with every grant": (None, EVERY_GRANT),
    "removed owner": ("owner", []),
    "revoked owner": ("owner", EVERY_GRANT),
    "expired owner": ("owner", EVERY_GRANT),
}


@pytest.fixture
async def things(world):
    """A thread with one of each thing that a request can name."""
    thread = await world.thread("shell", title="Confidential", authority="full")
    run = (await world.do(thread, "echo Confidential")).id
    (world.folder / "file").write_text("text")
    attachment = await world.call("attachment.add", thread=thread, path=str(world.folder / "file"))
    await world.call("attachment.wait", attachment=attachment.id)
    row = world.store.db.get(THREADS, thread)
    with world.store.transaction() as tx:
        tx.insert(RACES, id=RACE, project=row.project, text="", started_at=0)
        tx.update(THREADS, thread, race=RACE)
        tx.insert(ACTIONS, id=ACTION, thread=thread, kind="approval", status="lapsed")
        job = {"environment": row.environment, "kind": "setup", "status": "failed", "shown": "{}"}
        tx.insert(JOBS, id=JOB, thread=thread, **job)
    yield {
        "project": row.project,
        "thread": thread,
        "winner": thread,
        "run": run,
        "attempt": world.store.db.get(RUNS, run).attempt,
        "attachment": attachment.id,
        "race": RACE,
        "action": ACTION,
        "job": JOB,
    }
    with world.store.transaction() as tx:
        tx.delete(JOBS, JOBS.c.id == JOB)
        tx.delete(ACTIONS, ACTIONS.c.id == ACTION)


async def gather_callers(world, thread):
    clients = {}
    for number, (name, (role, grants)) in enumerate(CLIENTS.items()):
        lifetime = 60 if name == "expired owner" else None
        clients[name] = await world.client(f"c{number}", grants, ttl_seconds=lifetime)
        if role:
            await world.join(thread, clients[name], role)
    clients["owner's instance"] = await clients["owner"].instance()
    clients["closed instance"] = await clients["owner"].instance()
    callers = {name: client.actor for name, client in clients.items()}
    await clients["closed instance"].call("instance.close")
    await world.call("member.remove", thread=thread, member=clients["removed owner"].id)
    await world.call("client.revoke", client=clients["revoked owner"].id)
    world.clock.sleep_machine(61)
    token = world.engine.work.carriers.of_thread(thread).terms.env[AGENT_VARIABLE]
    return callers | {"user": USER, "agent": world.engine.actor_of(token)}


def request_for(operation, things):
    fields = operation.request.model_fields
    named = {name: things[name] for name in fields if name in things and fields[name].is_required()}
    if operation.name == "watch.add":
        named["run"] = things["run"]
    return operation.request.model_construct(**named)


async def outcome(world, actor, operation, request):
    try:
        return await world.engine.call(actor, operation, request)
    except TreadleError as refusal:
        return refusal


def test_every_operation_has_a_row():
    assert set(ALLOWED) == set(OPERATIONS)


async def test_each_caller_reaches_what_its_row_says_and_no_more(world, things, monkeypatch):
    callers = await gather_callers(world, things["thread"])
    assert callers.keys() == CALLERS

    async def reached(call, request):
        """In place of each handler, since the real ones would delete, install and shut down."""
        return Done()

    for operation in OPERATIONS.values():
        monkeypatch.setitem(world.engine.handlers, operation, reached)

    for name, operation in OPERATIONS.items():
        request = request_for(operation, things)
        got = {who: await outcome(world, callers[who], operation, request) for who in callers}
        assert {who for who in got if got[who] == Done()} == ALLOWED[name], name
        for who in callers.keys() - ALLOWED[name]:
            codes = ["denied", "not_found"] if who in STRANGERS else ["denied"]
            assert got[who].code in (["unauthenticated"] if who in LAPSED else codes), (name, who)


async def test_a_stranger_cannot_tell_a_thread_from_none(world, things):
    """This time with the real handlers."""
    thread = things["thread"]
    other = await world.client("other", send=[f"thread:{thread}"])
    await world.join(thread, other)
    await world.call("inbox.allow", thread=thread, writers=[other.id])
    card = await world.call("inbox.describe", address=f"thread:{thread}")
    where = {"address": card.address, "node": card.node, "epoch": card.epoch}
    note = await other.call("inbox.send", **where, project=card.project, text="Confidential")
    message = await world.call("message.send", thread=thread, to=[other.id], text="Confidential")
    watch = await other.call("watch.add", run=things["run"], notify=thread)
    claim = (await other.call("message.claim")).claim
    real = things | {"note": note.id, "message": message.id, "watch": watch.id, "claim": claim.id}
    real["address"] = card.address
    absent = {name: value[:-3] + "xyz" for name, value in real.items()}
    rest = where | {"query": "Confidential", "text": "x", "reason": "x", "name": "x", "timeout": 0}
    rest |= {"incarnation": world.store.incarnation, "page": "x", "first": 1, "last": 1}
    stranger = (await world.client("stranger", ["observe", "carry", "lifecycle"])).actor
    records = world.store.db.count(RECORDS)

    async def answer(operation, ids):
        fields = operation.request.model_fields
        given = {name: value for name, value in (rest | ids).items() if name in fields}
        got = await outcome(world, stranger, operation, operation.request.model_construct(**given))
        said = str(got.to_json()) if isinstance(got, TreadleError) else got.model_dump_json()
        for name, value in given.items():
            said = said.replace(value, "ID") if name in ids else said
        return said

    for name, operation in OPERATIONS.items():
        if name not in ("instance.open", "client.show"):
            said = await answer(operation, real)
            assert said == await answer(operation, absent), name
            assert "Confidential" not in said and thread not in said, name
    assert world.store.db.count(RECORDS) == records
