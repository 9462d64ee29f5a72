"""What becomes of a call when its caller leaves or the server stops."""

import asyncio
import itertools

import pytest

from tests.support.waiting import eventually
from treadle_engine.api.server import ApiServer
from treadle_engine.client.endpoint import read_endpoint
from treadle_engine.client.remote import connect
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.attachments import WaitForAttachment
from treadle_engine.contracts.base import Done, Mutation
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operations import (
    ATTACHMENT_WAIT,
    ENGINE_SHUTDOWN,
    FEED_READ,
    TERMINAL_READ,
)
from treadle_engine.contracts.system import FeedPage, ReadFeed
from treadle_engine.contracts.terminals import ReadTerminal


class SlowService:
    """Holds each call half-way, which a real engine cannot be made to do."""

    def __init__(self):
        self.release = asyncio.Event()
        self.states = {}

    async def call(self, actor, operation, request):
        assert actor is USER
        if operation is FEED_READ and not request.timeout:
            return FeedPage(items=[], cursor=0)
        self.states[operation] = "begun"
        try:
            await self.release.wait()
        except asyncio.CancelledError:
            self.states[operation] = "cancelled"
            raise
        self.states[operation] = "finished"
        return Done()

    async def reaches(self, operation, state):
        await eventually(lambda: self.states.get(operation) == state, describe=lambda: self.states)


@pytest.fixture
def service():
    return SlowService()


@pytest.fixture
async def server(service, data):
    server = ApiServer(service, data)
    await server.start()
    yield server
    await server.stop()


@pytest.fixture
async def client(server, data):
    client = await connect(data)
    yield client
    await client.close()


async def begin_a_mutation_and_a_wait(service, client):
    mutation = asyncio.create_task(client.call(ENGINE_SHUTDOWN, Mutation()))
    wait = asyncio.create_task(client.call(FEED_READ, ReadFeed(cursor=0, timeout=60)))
    await service.reaches(ENGINE_SHUTDOWN, "begun")
    await service.reaches(FEED_READ, "begun")
    return mutation, wait


async def test_leaving_ends_a_wait_but_not_a_mutation(service, client):
    for call in await begin_a_mutation_and_a_wait(service, client):
        call.cancel()
    await service.reaches(FEED_READ, "cancelled")
    service.release.set()
    await service.reaches(ENGINE_SHUTDOWN, "finished")


async def test_leaving_ends_the_wait_for_a_terminal_or_an_attachment(service, client):
    for operation, request in (
        (TERMINAL_READ, ReadTerminal(terminal="a", timeout=60)),
        (ATTACHMENT_WAIT, WaitForAttachment(attachment="a")),
    ):
        call = asyncio.create_task(client.call(operation, request))
        await service.reaches(operation, "begun")
        call.cancel()
        await service.reaches(operation, "cancelled")


async def test_leaving_the_feed_ends_its_wait(service, client):
    reading = asyncio.ensure_future(anext(client.feed(0)))
    await service.reaches(FEED_READ, "begun")
    reading.cancel()
    await service.reaches(FEED_READ, "cancelled")


async def test_stopping_ends_waits_and_feeds_and_lets_a_reply_out(service, server, client, data):
    feed = client.feed(1)
    await anext(feed)
    mutation, wait = await begin_a_mutation_and_a_wait(service, client)
    stopping = asyncio.create_task(server.stop())

    for ended in (wait, anext(feed)):
        with pytest.raises(TreadleError) as refused:
            await ended
        assert refused.value.code == "engine_unavailable"
    service.release.set()
    assert await mutation == Done()
    await stopping
    assert read_endpoint(data) is None


@pytest.mark.parametrize(
    "ask",
    [lambda client: client.call(FEED_READ, ReadFeed()), lambda client: anext(client.feed(1))],
    ids=["call", "feed"],
)
async def test_closing_at_any_step_says_that_the_engine_is_unavailable(server, data, ask):
    refusals = set()
    for steps in itertools.count():
        client = await connect(data)
        asking = asyncio.ensure_future(ask(client))
        for _ in range(steps):
            await asyncio.sleep(0)
        was_answered = asking.done()
        await client.close()
        try:
            await asking
        except TreadleError as error:
            refusals.add(error.code)
        if was_answered:
            break
    assert refusals == {Code.ENGINE_UNAVAILABLE}
