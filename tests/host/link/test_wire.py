import asyncio
import hashlib
import json

import pytest
from pydantic import TypeAdapter

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.host_links import Caller
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.host.link.commands import _UNRECORDED, commands
from treadle_engine.host.link.greeting import CONTRACT, greeting_line
from treadle_engine.host.link.proxy import HostProxy
from treadle_engine.host.link.wire import LINE_BYTES, Hello, Wire


class QueuePipe:
    def __init__(self, *lines):
        self.incoming, self.outgoing = asyncio.Queue(), asyncio.Queue()
        self.closed = False
        for line in lines:
            self.incoming.put_nowait(line)

    async def send(self, line):
        assert len(line) < LINE_BYTES and line.isascii() and b"\n" not in line
        self.outgoing.put_nowait(line)

    async def receive(self):
        return await self.incoming.get()

    async def close(self):
        self.closed = True


def proxy_on(pipe):
    async def open_pipe(way, words):
        return pipe

    return HostProxy("box", open_pipe, Caller(node="laptop", incarnation=1))


def without_prose(schema):
    if isinstance(schema, dict):
        return {
            key: without_prose(value)
            for key, value in schema.items()
            if not (key in ("description", "title") and isinstance(value, str))
        }
    return [without_prose(each) for each in schema] if isinstance(schema, list) else schema


def test_the_greeting_names_the_contract_as_it_is():
    hints = {
        f"{name} {part}": hint
        for name, command in commands().items()
        for part, hint in command.hints.items()
    }
    schema = TypeAdapter(tuple[Hello, *(hints[name] for name in sorted(hints))]).json_schema()
    described = json.dumps([sorted(hints), without_prose(schema)], sort_keys=True)
    digest = hashlib.sha256(described.encode()).hexdigest()[:8]
    assert digest == CONTRACT, f"The host contract has changed. Set CONTRACT to {digest}."


def test_only_the_contract_crosses_a_link():
    assert commands().keys() >= _UNRECORDED
    assert not {"close", "start", "shelve", "parts", "terminals.close_all"} & commands().keys()
    assert not hasattr(proxy_on(None).terminals, "close_all")


async def test_a_big_message_holds_up_only_its_own_lane():
    pipe = QueuePipe()
    pipe.incoming = pipe.outgoing
    wire, arrived = Wire(pipe), asyncio.Queue()
    big = {"kind": "big", "text": '\\"项\n\udcff\x00' * 100_000}
    wire.send(big, "first")
    wire.send({"kind": "after"}, "first")
    wire.send({"kind": "small"}, "second")
    running = asyncio.create_task(wire.run(arrived.put_nowait))
    assert [await arrived.get() for _ in range(3)] == [{"kind": "small"}, big, {"kind": "after"}]
    pipe.incoming.put_nowait(b'{"kind": "rep')
    assert "broke off" in (await running).message


async def test_silence_ends_a_link_or_an_attempt_at_one(monkeypatch):
    monkeypatch.setattr(limits, "LINK_SILENCE_SECONDS", 0.2)
    pipe = QueuePipe(greeting_line("box"), b'{"kind": "welcome"}')
    host = proxy_on(pipe)
    await host.connect(SshWay(ssh="box"), "box")
    with pytest.raises(TreadleError, match=r"silent.*may or may not"):
        await host.landing.push("/work", "origin", "main")
    assert (await host.lost()).code == "host_offline"
    await host.close()
    assert pipe.closed

    quiet = QueuePipe()
    assert json.loads(await Wire(quiet)._next_line()) == {"kind": "beat"}
    monkeypatch.setattr(limits, "LINK_GREETING_SECONDS", 0.01)
    with pytest.raises(TreadleError, match="box did not answer"):
        await proxy_on(quiet).connect(SshWay(ssh="box"), None)
    assert quiet.closed
