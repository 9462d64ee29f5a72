"""The program that an ACP agent starts as its MCP server: `bridge.py SOCKET VARIABLE`.

It joins its standard streams to the server in the host, and ends when either side does. The `mcp`
library takes a second and 70 MB to load, which each agent would otherwise pay for itself.
"""

import os
import socket
import sys
import threading
from contextlib import suppress

_CHUNK_BYTES = 64 * 1024


def main(path: str, token_variable: str) -> None:
    folder, name = os.path.split(path)
    # A socket's address holds only about a hundred bytes.
    os.chdir(folder)
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(name)
        host.sendall(os.fsencode(os.environ.get(token_variable, "")) + b"\n")
        threading.Thread(target=_send_input, args=(host,), daemon=True).start()
        while chunk := host.recv(_CHUNK_BYTES):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()


def _send_input(host: socket.socket) -> None:
    with suppress(OSError):
        while chunk := os.read(sys.stdin.fileno(), _CHUNK_BYTES):
            host.sendall(chunk)
    with suppress(OSError):
        host.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(f"Treadle's tools cannot be reached: {error.strerror}.")
