"""The far end of a link between nodes: joins standard input and output to the engine."""

import os
import select
import socket
import sys
import threading
from contextlib import chdir, suppress
from pathlib import Path

FOLDER = "nodes"
SOCKET = "link.sock"
BELL = "bell"
"""A named pipe, which an engine opens and closes when it starts."""
ASLEEP = b'{"kind":"asleep"}\n'
"""The last words of an engine that stops in good order."""

_CHUNK_BYTES = 64 * 1024


def bridge(home: Path) -> None:
    """Once the engine has stopped, stay until it is back: ending then tells the other node."""
    link = socket.socket(socket.AF_UNIX)
    # An address holds only about a hundred bytes.
    with chdir(home / FOLDER):
        link.connect(SOCKET)
        with suppress(FileExistsError):
            os.mkfifo(BELL, 0o600)
        bell = os.open(BELL, os.O_RDONLY | os.O_NONBLOCK)
    caller_left, leaving = os.pipe()
    threading.Thread(target=_pass_in, args=(link, leaving), daemon=True).start()
    if _pass_out(link) == ASLEEP:
        select.select([bell, caller_left], [], [])


def ring(home: Path) -> None:
    with suppress(OSError):
        os.close(os.open(home / FOLDER / BELL, os.O_WRONLY | os.O_NONBLOCK))


def _pass_in(link: socket.socket, leaving: int) -> None:
    while chunk := os.read(sys.stdin.fileno(), _CHUNK_BYTES):
        with suppress(OSError):
            link.sendall(chunk)
    with suppress(OSError):
        link.shutdown(socket.SHUT_WR)
    os.close(leaving)


def _pass_out(link: socket.socket) -> bytes:
    """Returns the last line. Half a line, from an engine that was killed, is left out."""
    line = b""
    with suppress(ConnectionError), link.makefile("rb") as lines:
        for line in lines:
            if line.endswith(b"\n"):
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
    return line
