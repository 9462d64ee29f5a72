"""Private unix sockets, at paths of any length."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def listen_at(path: Path) -> socket.socket:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.chmod(0o700)
    path.unlink(missing_ok=True)
    with _address_of(path) as address:
        return socket.create_server(address, family=socket.AF_UNIX)


def connect_to(path: Path, timeout: float) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as connection, _address_of(path) as address:
        connection.settimeout(timeout)
        connection.connect(address)
        return connection.dup()


@contextmanager
def _address_of(path: Path) -> Iterator[str]:
    # An address holds only about a hundred bytes, so it goes through a short-lived link.
    with TemporaryDirectory(dir="/tmp") as short:
        link = Path(short, "folder")
        link.symlink_to(path.parent)
        yield str(link / path.name)
