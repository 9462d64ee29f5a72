import asyncio
import json
import re
import socket
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import aiohttp.web
import pytest

from tests.support.waiting import eventually
from treadle_engine.api.calls import Calls
from treadle_engine.client.endpoint import read_endpoint
from treadle_engine.contracts import events, limits
from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.store.migrations import carried_migrations
from treadle_engine.threads import journal, records

UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "Ki": 2**10, "Mi": 2**20}
UNITS |= {"": 1, "s": 1, "min": 60, "h": 3600, "days": 86_400}


@asynccontextmanager
async def http_to(world):
    await world.engine.open_api()
    endpoint = read_endpoint(world.home)
    async with aiohttp.ClientSession(endpoint.url, headers=endpoint.authorization) as session:
        yield session


@pytest.fixture
def sleepers(world, monkeypatch):
    """The subjects of each wait for a commit that is asleep, and of each that was woken."""
    asleep, woken, wait = [], [], world.store.waiters.wait

    async def counted(*subjects):
        asleep.append(subjects)
        try:
            await wait(*subjects)
        finally:
            asleep.remove(subjects)
        woken.append(subjects)

    monkeypatch.setattr(world.store.waiters, "wait", counted)
    return asleep, woken


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| ([\d,.]+) ?(\w*) \| \w.* \|$", manual, re.MULTILINE)
    stated = {name: float(amount.replace(",", "")) * UNITS[unit] for name, amount, unit in rows}
    assert stated == limits.all_limits()


async def test_the_capabilities_report_lists_everything_and_grants_nothing(world):
    client = await world.client("script")
    report = await client.call("engine.capabilities")
    assert report.migrations == [migration.name for migration in carried_migrations()]
    assert (report.schema_version, report.contract_version) == (len(report.migrations), 1)
    assert report.operations.keys() == ops.OPERATIONS.keys()
    assert (report.operations["store.check"], report.limits["json_depth"]) == ("user", 64)
    with pytest.raises(TreadleError) as refused:
        await client.call("store.check")
    assert refused.value.code == "denied"


async def test_json_may_be_as_deep_as_the_limit_and_brackets_in_text_do_not_count(world):
    def nested(depth):
        return '{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    async with http_to(world) as http:

        async def post(body):
            async with http.post("/v1/settings.update", data=body) as response:
                return await response.json()

        assert (await post(nested(limits.JSON_DEPTH)))["error"]["code"] == "invalid"
        for body in (nested(limits.JSON_DEPTH + 1), '{"a\\\\":' + "[" * 100_000):
            error = (await post(body))["error"]
            assert (error["code"], "64 levels" in error["message"]) == ("limit", True)
        text = '\\"' + "[{" * 100 + "\\"
        assert (await post(json.dumps({"editor": text})))["editor"] == text


async def test_a_record_past_the_limit_is_refused_split_or_named(world, monkeypatch):
    thread = await world.thread("shell", authority="full")
    monkeypatch.setattr(limits, "RECORD_BYTES", 2**20)
    large = "é" * 2**19 + "end"
    with world.store.transaction() as tx:
        journal.append(tx, thread, events.TextAdded(item="a", channel="message", text="gone"))
        whole = events.TextAdded(item="a", channel="message", text=large, replace=True)
        journal.append(tx, thread, whole)
        journal.append(tx, thread, events.UnknownEvent(name="huge", body=large))
        with pytest.raises(TreadleError, match="at most 1 MiB") as refused:
            journal.append(tx, thread, records.UserMessage(message="m", text=large, place=1))
    assert refused.value.code == "limit"
    message, note = await world.items(thread)
    assert (await world.call("thread.item", thread=thread, item=message.id)).item.text == large
    assert "was left out" in note.text
    assert max(blob.stat().st_size for blob in (world.home / "blobs").iterdir()) <= 2**20


async def test_a_thousand_waiters_sleep_until_a_commit_concerns_them(world, sleepers, monkeypatch):
    asleep, woken = sleepers
    monkeypatch.setattr(limits, "WAITERS", 1000)
    thread = await world.thread("shell", authority="full")
    crowd, reader = await world.client("crowd"), await world.client("reader")
    await world.join(thread, reader)
    calls = Calls(world.engine)

    def wait(client, timeout=60):
        request = ops.MESSAGE_WAIT.request(timeout=timeout)
        return asyncio.ensure_future(calls.call(client.actor, ops.MESSAGE_WAIT, request))

    waits = [wait(crowd) for _ in range(1000)]
    await eventually(lambda: len(asleep) == 1000)
    with pytest.raises(TreadleError, match="at most 1,000 calls waiting") as refused:
        await wait(crowd)
    assert refused.value.code == "limit"
    assert (await wait(crowd, timeout=0)).claim is None

    loop = asyncio.get_running_loop()
    due_soon = [timer for timer in loop._scheduled if timer.when() < loop.time() + 10]
    assert len(due_soon) < 10, "a waiter that polled would have a timer"
    concerned = wait(reader)
    await eventually(lambda: len(asleep) == 1001)
    await world.call("thread.update", thread=thread, title="Nobody waits for this")
    await world.call("message.send", thread=thread, to=[reader.id], text="Hello")
    assert (await concerned).claim.messages[0].text == "Hello"
    assert woken == [(("mail", reader.id),)]

    for each in waits:
        each.cancel()
    await eventually(lambda: not asleep)
    assert (await wait(crowd, timeout=0.001)).claim is None


async def test_a_feed_reader_that_stalls_costs_a_bounded_buffer_and_no_work(world, monkeypatch):
    sockets, prepare = [], aiohttp.web.WebSocketResponse.prepare

    async def with_small_buffer(response, request):
        request.transport.get_extra_info("socket").setsockopt(
            socket.SOL_SOCKET, socket.SO_SNDBUF, 4096
        )
        sockets.append(request.transport)
        return await prepare(response, request)

    async def publish(rounds):
        for _ in range(rounds):
            with world.store.transaction() as tx:
                for number in range(400):
                    tx.publish("thread", f"{number:0200}")
            await world.call("engine.status")

    monkeypatch.setattr(aiohttp.web.WebSocketResponse, "prepare", with_small_buffer)
    async with http_to(world) as http, http.ws_connect("/v1/feed") as feed:
        await feed.receive_json()
        incoming = feed._conn.transport
        incoming.pause_reading()
        await publish(30)
        stalled_at = sockets[0].get_write_buffer_size()
        assert 0 < stalled_at < 512 * 1024
        await publish(30)
        assert sockets[0].get_write_buffer_size() <= stalled_at

        incoming.resume_reading()
        newest, pages = (await world.call("feed.read")).cursor, 1
        while (await feed.receive_json())["cursor"] < newest:
            pages += 1
        assert pages < 30, "what it missed comes as one entry for each subject"
