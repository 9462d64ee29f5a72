"""Finding an engine and calling it from another process's point of view."""

import asyncio
import os
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest

from treadle_engine import connect, start_engine
from treadle_engine.client.blocking import Client, find_engine
from treadle_engine.client.data_folder import owns_folder
from treadle_engine.client.endpoint import Endpoint, write_endpoint
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import Request
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.projects import AddProject, ShowProject
from treadle_engine.contracts.system import ReadFeed


async def code_of(call):
    with pytest.raises(TreadleError) as refused:
        await call
    return refused.value.code


@contextmanager
def stranger(reply, heard):
    """Listens on a port of its own, and says `reply` to everything."""

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                while chunk := self.request.recv(4096):
                    heard.extend(chunk)
                    self.request.sendall(reply)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


async def test_a_remote_connection_waits_for_the_engine_and_notices_its_end(data, tmp_path):
    connecting = asyncio.create_task(connect(data))
    engine = await start_engine(data)
    remote = await connecting
    try:
        feed = remote.feed((await remote.call(operations.FEED_READ, ReadFeed())).cursor)
        project = await remote.call(operations.PROJECT_ADD, AddProject(path=str(tmp_path)))
        shown = ShowProject(project=project.id)
        assert project == await engine.call(operations.PROJECT_SHOW, shown)
        while project.id not in [entry.id for entry in (await anext(feed)).items]:
            pass
        missing = remote.call(operations.PROJECT_SHOW, ShowProject(project="nothing"))
        assert await code_of(missing) == "not_found"
    finally:
        await engine.close()

    async def read_to_the_end():
        async for _ in feed:
            pass

    assert await code_of(read_to_the_end()) == "engine_unavailable"
    assert await code_of(remote.call(operations.ENGINE_STATUS, Request())) == "engine_unavailable"
    await remote.close()


async def test_the_folder_is_owned_only_while_its_engine_runs(data):
    engine = await start_engine(data)
    assert owns_folder(os.getpid(), data)
    await engine.close()
    assert not owns_folder(os.getpid(), data)


@pytest.mark.parametrize("content", [b"", b"[]", b'{"pid": 1}', b"\xff"])
def test_an_unreadable_endpoint_file_means_no_engine(data, content):
    (data / "endpoint.json").write_bytes(content)
    assert find_engine(data) is None


@pytest.mark.parametrize(
    "reply", [b"HTTP/1.1 200 OK\r\nContent-Length: 64\r\n\r\n" + b"0" * 64, b"no http\r\n", b""]
)
async def test_a_program_that_took_over_the_pid_and_port_is_told_nothing(data, reply):
    heard = bytearray()

    with stranger(reply, heard) as port:
        stale = Endpoint(os.getpid(), f"http://127.0.0.1:{port}", "made-up-token")
        write_endpoint(data, stale)

        assert await code_of(connect(data, timeout=0.2)) == "engine_unavailable"
        assert await asyncio.to_thread(find_engine, data) is None
        if reply:
            call = asyncio.to_thread(Client(stale).call, "thread.send", text="private")
            assert await code_of(call) == "engine_unavailable"

    assert b"GET /proof" in heard
    assert b"made-up-token" not in heard
    assert b"private" not in heard
