"""An agent whose every byte the test writes. Its process only joins its pipes to the test."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager, suppress

EXIT_STATUS = 3
MARK = "test/mark"

_PROGRAM = f"""
import _socket, os, select, sys
test = _socket.socket()
test.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
test.connect(("127.0.0.1", int(sys.argv[1])))
while True:
    source = select.select([0, test.fileno()], [], [])[0][0]
    if not (data := os.read(source, 65536)):
        os._exit({EXIT_STATUS})
    test.sendall(data) if source == 0 else os.write(1, data)
"""


def line_of(message):
    return json.dumps(message).encode() + b"\n"


class Puppet:
    """One process."""

    def __init__(self, writer):
        self._writer = writer
        self.written = b""
        self.replies = []
        self.is_gone = False
        self._changed = asyncio.Event()

    def write(self, data):
        self.written += data
        self._writer.write(data)

    def exit(self):
        self._writer.write_eof()

    def note_change(self):
        self._changed.set()

    async def until(self, condition):
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    async def until_read(self):
        """Treadle refuses an unknown request, which shows that it has read all before it."""
        mark = f"mark-{len(self.written)}"
        self.write(b"\n" + line_of({"id": mark, "method": MARK, "params": {}}))
        await self.until(lambda: self.is_gone or any(each["id"] == mark for each in self.replies))


class Puppets:
    """All the processes of one agent. They open a session by themselves, and pass prompts on."""

    def __init__(self, protocol):
        self.protocol = protocol
        self.prompts = asyncio.Queue()
        self.spoil = {}
        """For a method of the opening: what happens in place of its next reply."""
        self.command = None

    @asynccontextmanager
    async def serving(self):
        async with await asyncio.start_server(self._serve, "127.0.0.1", 0) as server:
            port = server.sockets[0].getsockname()[1]
            self.command = [sys.executable, "-I", "-S", "-c", _PROGRAM, str(port)]
            yield self

    async def _serve(self, reader, writer):
        puppet = Puppet(writer)
        with suppress(ConnectionError):
            async for line in reader:
                self._take(puppet, json.loads(line))
                puppet.note_change()
        puppet.is_gone = True
        puppet.note_change()
        writer.close()

    def _take(self, puppet, message):
        method = message.get("method")
        if method is None:
            puppet.replies.append(message)
        elif method == self.protocol.PROMPT:
            self.prompts.put_nowait((puppet, message))
        elif method in self.protocol.OPENING:
            reply = {"id": message["id"], "result": self.protocol.OPENING[method]}
            if spoil := self.spoil.pop(method, None):
                spoil(puppet, reply)
            else:
                puppet.write(line_of(reply))
