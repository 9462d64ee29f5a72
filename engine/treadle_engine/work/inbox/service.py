"""Joins inboxes to the prompts of Treadle's own agents, and sweeps for notices that were missed."""

import asyncio
import logging
import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.delivery import deliveries, inbox_notes, inbox_offers, inbox_wording, watches
from treadle_engine.delivery.inbox_tables import NOTES
from treadle_engine.store.backups import RESTORED_MARK
from treadle_engine.store.tables import DELIVERIES, RUNS, ThreadRow
from treadle_engine.store.transaction import Subject, Transaction

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

log = logging.getLogger(__name__)

_SLASH_COMMAND = re.compile(r"/[\w:-]+(\s|$)")


class Inboxes:
    def __init__(self, work: "Workshop") -> None:
        self._store = work.store
        self._woken = asyncio.Event()
        work.hooks.briefers.append(_offer_beside_prompt)
        work.hooks.on_prompted.append(self._prompted)
        work.store.on_commit.append(self._committed)

    def recover(self) -> None:
        """At the start, before any call."""
        with self._store.transaction() as tx:
            inbox_offers.recover(tx, restored=tx.meta(RESTORED_MARK) is not None)
            watches.tell_due(tx)
            tx.delete(NOTES, NOTES.c.orphaned_at < tx.now - limits.NOTE_FATE_SECONDS)

    async def run(self) -> None:
        while True:
            await self._woken.wait()
            self._woken.clear()
            if watches.due(self._store.db):
                try:
                    with self._store.transaction() as tx:
                        watches.tell_due(tx)
                except TreadleError as error:
                    log.warning("Notices wait for the next commit: %s", error.message)

    def _committed(self, subjects: Collection[Subject]) -> None:
        if any(topic == "thread" for topic, _ in subjects):
            self._woken.set()

    def _prompted(self, run_id: str) -> None:
        db = self._store.db
        run = db.find(RUNS, run_id)
        # The agent's proof may have come first, so the note's state says nothing here.
        if run and (note := db.plain_first(NOTES, "attempt = ? ORDER BY ordinal", run.attempt)):
            with self._store.transaction() as tx:
                inbox_offers.mark_piped(tx, note)


def _offer_beside_prompt(tx: Transaction, thread: ThreadRow) -> str | None:
    # An outside carrier asks for its notes.
    attempt = None if thread.carried_by else inbox_notes.live_attempt(tx, thread.id)
    if attempt is None:
        return None
    message = deliveries.content_of(tx, tx.get(DELIVERIES, tx.get(RUNS, attempt.run).delivery))
    # An agent would take the command for prose after a note, or obey it and drop the note.
    if _SLASH_COMMAND.match(message.text):
        return None
    note = inbox_offers.offer(tx, attempt)
    return inbox_wording.quoted(tx, note) if note else None
