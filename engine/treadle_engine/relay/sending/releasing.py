"""Admits each held relay once its condition is met and its target is ready. Commits wake it."""

import asyncio
import logging
from collections.abc import Callable, Collection
from contextlib import suppress

from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.preflight import Finding
from treadle_engine.relay.foreign.service import Foreign
from treadle_engine.relay.reading.targets import Targets
from treadle_engine.relay.sending import conditions, holding
from treadle_engine.relay.sending.holding import IS_HELD
from treadle_engine.relay.target import Target
from treadle_engine.store.tables import RELAYS, THREADS, RelayRow
from treadle_engine.store.transaction import Subject, Transaction
from treadle_engine.work.message_findings import Outgoing
from treadle_engine.work.thread_rows import kept_thread, require_revision
from treadle_engine.work.workshop import Workshop

log = logging.getLogger(__name__)

_MAY_UNBLOCK = {"agents", "project", "routes", "environments", "clients", "hosts"}
# An error's own message may quote an agent, which a receipt must not.
_REFUSALS: dict[str, str] = {
    Code.AGENT_DISABLED: "The target's agent was disabled while it waited.",
    Code.CAPABILITY_CHANGED: "The target's agent changed while it waited. Revalidate it.",
    Code.OTHER_PROJECT: "The two projects are no longer allowed to relay.",
    Code.STALE_REVISION: "The target changed while it waited.",
    Code.THREAD_ARCHIVED: "The target was archived while it waited.",
    Code.NOT_FOUND: "The target, or something attached, is no longer there.",
    Code.LIMIT: "The target's queue is full.",
}


class Releaser:
    def __init__(
        self,
        work: Workshop,
        targets: Targets,
        foreign: Foreign,
        enter: Callable[[Transaction, RelayRow, Target], RelayRow],
    ) -> None:
        self._work = work
        self._db = work.store.db
        self._targets = targets
        self._foreign = foreign
        self._enter = enter
        self._woken = asyncio.Event()
        self._news: set[Subject] = set()
        work.store.on_commit.append(self._committed)

    async def run(self) -> None:
        due = self._held()
        while True:
            # One at a time, so that those which waited for one run are admitted in their order.
            for row in due:
                await self._consider(row.id)
            await self._woken.wait()
            self._woken.clear()
            news, self._news = self._news, set()
            due = [row for row in self._held() if _may_have_moved(row, news)]

    def _held(self) -> list[RelayRow]:
        unsettled = self._db.plain_all(RELAYS, "settled_at IS NULL ORDER BY ordinal")
        return [row for row in unsettled if row.delivery and row.admitted_at is None]

    def _still_held(self, relay: str) -> RelayRow | None:
        return self._db.first(RELAYS, IS_HELD, RELAYS.c.id == relay)

    def _committed(self, subjects: Collection[Subject]) -> None:
        if news := {each for each in subjects if each[0] in (*_MAY_UNBLOCK, "thread", "mail")}:
            self._news |= news
            self._woken.set()

    async def _consider(self, relay: str) -> None:
        try:
            await self._release(relay)
        except TreadleError as error:
            # After a failed write it stays held, and the next commit brings it up again.
            with suppress(TreadleError):
                self._refused(relay, error)
        except Exception:
            log.exception("Delivery %s could not be released", relay)

    async def _release(self, relay: str) -> None:
        row = self._still_held(relay)
        if row is None or row.target is None or row.after_run is None:
            return
        if row.code != Code.BLOCKED and not await conditions.has_passed(self._work, row.after_run):
            return
        source = kept_thread(self._db, row.source)
        target = await self._targets.find(row.target, source, to_send=True)
        if target.locator.capability_revision != row.capability_revision:
            raise TreadleError(Code.CAPABILITY_CHANGED, _REFUSALS[Code.CAPABILITY_CHANGED])
        await self._require_ready(row, target)
        if (row := self._still_held(relay)) is None:
            return
        with self._work.store.transaction() as tx:
            # The sweep's timer stands still while the machine sleeps.
            if row.expires_at is not None and row.expires_at <= tx.now:
                holding.expire(tx, row)
                return
            self._targets.require_reach(tx, source, target)
            if target.thread:
                thread = tx.get(THREADS, target.thread)
                require_revision(thread, row.expected_revision, called="target")
            holding.release(tx, row)
            self._enter(tx, row, target)

    async def _require_ready(self, row: RelayRow, target: Target) -> None:
        if target.is_foreign:
            await self._foreign.require_free(target, closed_elsewhere=row.closed_elsewhere)
        thread = kept_thread(self._db, target.thread)
        if thread and thread.archived_at is None:
            # No fresh probe: that would be news, and news brings it here again.
            checked = await self._work.preflights.check_to_start(thread, Outgoing(), recheck=False)
            if blockers := checked.preflight.blockers:
                details = [blocker.model_dump(mode="json") for blocker in blockers]
                raise TreadleError(Code.BLOCKED, blockers[0].message, details)

    def _refused(self, relay: str, error: TreadleError) -> None:
        row = self._still_held(relay)
        if row is None or error.code == Code.STORE_FAILED:
            return
        with self._work.store.transaction() as tx:
            if error.code == Code.BLOCKED:
                holding.block(tx, row, error.blockers)
            elif error.code in OUT_OF_REACH:
                blocker = Finding(code=error.code, message=error.message)
                holding.block(tx, row, error.blockers or [blocker.model_dump(mode="json")])
            elif error.code == Code.CONDITION_FAILED:
                holding.give_up(tx, row, "failed", error.message, error.code)
            else:
                reason = _REFUSALS.get(error.code, "The target could not be reached.")
                holding.give_up(tx, row, "failed", reason, error.code)


def _may_have_moved(row: RelayRow, news: set[Subject]) -> bool:
    if row.code != Code.BLOCKED:
        return True
    return ("thread", row.target_thread) in news or any(topic in _MAY_UNBLOCK for topic, _ in news)
