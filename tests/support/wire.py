"""A TCP relay on loopback that a test can cut."""

import socket
import threading
from contextlib import suppress


class Wire:
    def __init__(self, target):
        self._target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.attempts = 0
        self._lock = threading.Lock()
        self._down = self._silent = False
        self._carried, self._swallowed = set(), set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, *, silent=False):
        """Stay down until `restore`. When silent, neither end is told, and bytes just vanish."""
        with self._lock:
            self._down, self._silent = True, silent
            self._swallowed |= self._carried
            self._carried = set()
            if not silent:
                _hang_up(*self._swallowed)

    def restore(self):
        """New connections work. Those that were cut in silence stay deaf, as after a sleep."""
        with self._lock:
            self._down = False

    def close(self):
        self.cut()
        _hang_up(self._listener)
        for each in (self._listener, *self._swallowed):
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                with self._lock:
                    self.attempts += 1
                    self._take(near)

    def _take(self, near):
        if self._down:
            self._swallowed.add(near)
            if not self._silent:
                _hang_up(near)
            return
        far = socket.create_connection(self._target)
        self._carried |= {near, far}
        for source, sink in ((near, far), (far, near)):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._carry, args=(source, sink), daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if source in self._carried:
                    sink.sendall(data)
        if source in self._carried:
            with suppress(OSError):
                sink.shutdown(socket.SHUT_WR)


def _hang_up(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
