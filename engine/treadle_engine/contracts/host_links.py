"""The host contract across a link, and the SSH connections that carry it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from treadle_engine.contracts.base import Model, Problem
from treadle_engine.contracts.host import Host
from treadle_engine.contracts.hosts import SshWay

WAITS_FOR_HOST: ContextVar[bool] = ContextVar("waits_for_host", default=False)


@contextmanager
def waiting_for_host() -> Iterator[None]:
    """Within it, a command outlasts a lost link, and settles when its result arrives.

    Anywhere else a host that is out of reach refuses at once, since somebody is waiting for the
    reply. A revoked host always refuses.
    """
    before = WAITS_FOR_HOST.set(True)
    try:
        yield
    finally:
        WAITS_FOR_HOST.reset(before)


class Caller(Model):
    """The engine, as it introduces itself. Each node has a daemon of its own on a host."""

    node: str
    incarnation: int


class Greeting(Model):
    identity: str
    version: str


class LivingCarrier(Model):
    id: str
    session: str | None
    in_turn: bool


class Pipe(Protocol):
    """Lines to and from a command of Treadle's on another machine."""

    async def send(self, line: bytes) -> None: ...

    async def receive(self) -> bytes:
        """The next line. Both raise `TreadleError` with the cause once the pipe has ended."""

    async def close(self) -> None: ...


class RemoteHost(Host, Protocol):
    """It lasts across connections. `close` lets go of the link, and the host's turns go on.

    `receive` and `tools.calls` wait through any outage. Asking `receive` for more confirms that
    the batches it last gave are committed. Until then the host keeps them, for a later engine too.
    A command that a daemon began and did not outlive is refused with `engine_stopped`.
    """

    async def connect(
        self, way: SshWay, identity: str | None, others: Mapping[str, str] = {}
    ) -> Greeting:
        """Start the daemon if need be. With another identity there, nothing is asked of it.

        Nor is anything of one of the `others`, which are names by identity: that is a `conflict`.
        Refuses with `host_offline`, `ssh_denied`, `host_key_unknown`, `host_key_changed`,
        `host_changed`, `treadle_missing` or `version_mismatch`. So do commands, until it succeeds.
        """

    async def try_way(self, way: SshWay, identity: str | None, others: Mapping[str, str]) -> None:
        """Refuse as `connect` would, but start nothing and leave the present link as it is."""

    async def lost(self) -> Problem:
        """Wait until the connection ends."""

    async def revoke(self, problem: Problem) -> None:
        """End the daemon and its processes if it is in reach, and refuse all until `connect`."""

    async def living_carriers(self) -> list[LivingCarrier]:
        """Of each other carrier that it ever had, `receive` has given or will give the exit."""

    async def took(self, message: str) -> bool:
        """Whether a prompt or steer with that id reached the host, and was not refused.

        If not, none that was sent before this call ever will. One that has arrived runs to its
        end, whatever becomes of its caller.
        """

    async def drained(self) -> None:
        """Wait until each batch that the host holds now is confirmed. It outlasts no link."""


class Links(Protocol):
    def host(self, name: str, caller: Caller) -> RemoteHost:
        """Not connected yet. Its refusals for want of a link carry `name`."""

    async def pipe(self, way: SshWay, words: list[str]) -> Pipe:
        """Run `treadle WORDS...` there."""

    async def install(self, way: SshWay) -> None:
        """Put this version in the remote user's home, whole or not at all, and without Qt."""
