"""What time and restarts do to messages. With no claim and no expiry ahead, it has no timer."""

import asyncio
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from treadle_engine.contracts.access import USER, Actor
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.delivery import deliveries, doubts
from treadle_engine.delivery.posts import IN_KEPT_THREAD, IS_PENDING, IS_POST
from treadle_engine.delivery.withdrawal import withdraw
from treadle_engine.store.backups import RESTORED_MARK
from treadle_engine.store.table import one_of
from treadle_engine.store.tables import DELIVERIES, SUBSCRIPTIONS, ActionRow
from treadle_engine.store.transaction import Subject, Transaction

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

log = logging.getLogger(__name__)

_CLAIMED = (DELIVERIES.c.state.in_(deliveries.UNDER_CLAIM), IS_POST, IN_KEPT_THREAD)
_EXPIRING = (IS_PENDING, DELIVERIES.c.expires_at.is_not(None), IN_KEPT_THREAD)
_TIMED = (
    f"state {one_of(deliveries.UNDER_CLAIM)} AND kind = 'post'",
    "state = 'pending' AND expires_at IS NOT NULL",
)
_SWEPT_AT_ONCE = 64
_RETRY_SECONDS = 5

_RAN_OUT = "Its claim ran out."
_RESTARTED = "Treadle stopped while it was being handed over."
_RESTORED = "The store was restored from a backup that was taken before it had arrived."


class Mail:
    def __init__(self, work: "Workshop") -> None:
        self._store = work.store
        self._woken = asyncio.Event()
        self.on_restore: list[Callable[[Transaction], None]] = []
        self._store.on_commit.append(self._committed)
        self._reconcile_run = work.hooks.deciders["reconcile"]
        work.hooks.deciders["reconcile"] = self._reconcile
        work.clients.on_revoked.append(withdraw)
        work.clients.on_member_removed.append(lambda tx, thread, who: withdraw(tx, who, thread))

    def recover(self) -> None:
        """At the start, before any call. No claim outlives its incarnation."""
        with self._store.transaction() as tx:
            tx.delete(SUBSCRIPTIONS, SUBSCRIPTIONS.c.durable == 0)
            if tx.meta(RESTORED_MARK) is not None:
                _doubt_unsettled(tx)
                for listener in self.on_restore:
                    listener(tx)
            for row in tx.all(DELIVERIES, *_CLAIMED):
                if row.state == "dispatching":
                    doubts.doubt(tx, row, _RESTARTED)
                else:
                    deliveries.move(tx, row.id, "pending")
                    tx.update(DELIVERIES, row.id, claim=None)

    async def run(self) -> None:
        while True:
            try:
                self.sweep()
                pause = self._seconds_to_next()
            except TreadleError as error:
                log.warning("The sweep of messages could not write: %s", error.message)
                pause = _RETRY_SECONDS
            self._woken.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._woken.wait()

    def sweep(self) -> None:
        """Settle a batch of what is overdue."""
        db, clock = self._store.db, self._store.clock
        if not self._may_run_out():
            return
        ran_out = DELIVERIES.c.claim_expires <= clock.awake()
        abandoned = db.all(DELIVERIES, *_CLAIMED, ran_out, limit=_SWEPT_AT_ONCE)
        too_old = DELIVERIES.c.expires_at <= clock.now()
        expired = db.all(DELIVERIES, *_EXPIRING, too_old, limit=_SWEPT_AT_ONCE)
        if abandoned or expired:
            with self._store.transaction() as tx:
                for row in abandoned:
                    doubts.doubt(tx, row, _RAN_OUT)
                for row in expired:
                    deliveries.move(tx, row.id, "expired")

    def _seconds_to_next(self) -> float | None:
        db, clock = self._store.db, self._store.clock
        if not self._may_run_out():
            return None
        pauses = []
        if row := db.first(DELIVERIES, *_CLAIMED, order=DELIVERIES.c.claim_expires):
            pauses.append((row.claim_expires or 0) - clock.awake())
        if row := db.first(DELIVERIES, *_EXPIRING, order=DELIVERIES.c.expires_at):
            pauses.append((row.expires_at or 0) - clock.now())
        return min(pauses, default=None)

    def _may_run_out(self) -> bool:
        """A quick look, since each note wakes the sweep and few messages have a time limit."""
        return any(self._store.db.plain_first(DELIVERIES, each) for each in _TIMED)

    def _committed(self, subjects: Collection[Subject]) -> None:
        if any(topic == "mail" for topic, _ in subjects):
            self._woken.set()

    def _reconcile(self, tx: Transaction, action: ActionRow, option: str, actor: Actor) -> None:
        decide = self._reconcile_run if action.run else doubts.decide
        decide(tx, action, option, actor)


def _doubt_unsettled(tx: Transaction) -> None:
    """Showing the user a message again does no harm, so theirs go on waiting."""
    waiting = IS_PENDING, IS_POST, IN_KEPT_THREAD, DELIVERIES.c.recipient != USER.id
    for row in tx.all(DELIVERIES, *_CLAIMED) + tx.all(DELIVERIES, *waiting):
        doubts.doubt(tx, row, _RESTORED)
