"""Clients."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from treadle_engine.store.transaction import Transaction

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Clients:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self.on_revoked: list[Callable[[Transaction, str], None]] = []
        """In the commit that revokes the client with that address."""
        self.on_member_removed: list[Callable[[Transaction, str, str], None]] = []
        """In the commit that takes a member out: the thread, then the member's address."""

    def recover(self) -> None:
        """At the start, before any call."""

    async def run(self) -> None: ...
