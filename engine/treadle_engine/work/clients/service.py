"""Tells who holds a token, and ends the waits of a client that has lost its access."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.store.backups import RESTORED_MARK
from treadle_engine.store.transaction import Subject, Transaction
from treadle_engine.work.clients.credentials import holder_of
from treadle_engine.work.clients.registry import end_all_secrets

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Clients:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._waits: dict[str, set[Callable[[], None]]] = defaultdict(set)
        self.on_revoked: list[Callable[[Transaction, str], None]] = []
        """In the commit that revokes the client with that address."""
        self.on_member_removed: list[Callable[[Transaction, str, str], None]] = []
        """In the commit that takes a member out: the thread, then the member's address."""
        work.store.on_commit.append(self._review_waits)

    def recover(self) -> None:
        """A restored backup knows nothing of the secrets that were revoked after it was taken."""
        if self._work.store.db.meta(RESTORED_MARK) is not None:
            with self._work.store.transaction() as tx:
                end_all_secrets(tx)

    def actor_of(self, token: str) -> Actor | None:
        return self._work.carriers.holder_of(token) or holder_of(self._work.store.db, token)

    @asynccontextmanager
    async def while_allowed(self, actor: Actor, check: Callable[[], None]) -> AsyncIterator[None]:
        """End the block with `check`'s refusal, once a commit has taken the access away."""
        refusals: list[TreadleError] = []
        scope = asyncio.timeout(None)

        def review() -> None:
            try:
                check()
            except TreadleError as refusal:
                if not refusals:
                    scope.reschedule(0)
                refusals.append(refusal)

        self._waits[actor.id].add(review)
        try:
            async with scope:
                yield
        except TimeoutError:
            if scope.expired():
                raise refusals[0] from None
            raise
        finally:
            self._waits[actor.id].discard(review)

    def _review_waits(self, published: Collection[Subject]) -> None:
        for topic, subject in published:
            if topic == "clients":
                for review in self._waits.get(subject, ()):
                    review()
