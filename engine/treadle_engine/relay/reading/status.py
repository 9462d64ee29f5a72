"""How a thread, or all that an agent sent, stands, and waiting until that has changed."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Done
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.tool_replies import SentMessage, ThreadStatusReply
from treadle_engine.contracts.tools import INBOX, SENT, ThreadStatus
from treadle_engine.delivery import watches
from treadle_engine.delivery.inbox_tables import WATCHES
from treadle_engine.relay.reading import notes, outcomes, pairs
from treadle_engine.relay.reading.projection import status_of
from treadle_engine.relay.service import Relay
from treadle_engine.relay.turns import active_turn
from treadle_engine.store.tables import JOBS, RELAYS, RUNS, THREADS
from treadle_engine.store.transaction import Condition, Subject, Transaction
from treadle_engine.threads import jobs, runs
from treadle_engine.work.operations.call import Call
from treadle_engine.work.views import describe_threads

_SENT_LISTED = 12
# A note may lie unread for good, so nobody waits for one that has been left.
_GOES_ON = RELAYS.c.settled_at.is_(None) & (
    (RELAYS.c.intent != "message") | RELAYS.c.admitted_at.is_(None)
)
_WAIT_AGAIN = "It has not finished. Call again with wait, or end your turn: answers keep."


class Status:
    """One call of `thread_status`."""

    def __init__(self, relay: Relay, call: Call, request: ThreadStatus) -> None:
        self._relay = relay
        self._call = call
        self._db = call.db
        self._request = request
        self._source = notes.thread_of(call.db, call.actor)
        self._own = RELAYS.c.source == self._source.id

    async def reply(self) -> ThreadStatusReply:
        if self._request.thread not in (INBOX, SENT):
            return await self._of_thread()
        if self._request.notify:
            message = "`notify` needs one thread. A follow-up's answer comes to your inbox anyway."
            raise TreadleError(Code.INVALID, message)
        return await (self._of_inbox() if self._request.thread == INBOX else self._of_sent())

    async def _of_inbox(self) -> ThreadStatusReply:
        await self._wait(lambda: self._unseen() > 0)
        return self._reply(INBOX, finished=self._unseen() > 0, next="No new note has come.")

    async def _of_sent(self) -> ThreadStatusReply:
        await self._wait(lambda: self._all_ended(self._own) or self._unseen() > 0)
        finished = self._all_ended(self._own)
        sent = await self._sent(self._own, with_answers=True)
        ending = "All that you sent has ended." if sent else "You have sent nothing."
        return self._reply(SENT, finished, sent=sent, next=ending if finished else _WAIT_AGAIN)

    async def _of_thread(self) -> ThreadStatusReply:
        db, targets = self._db, self._relay.targets
        target = await targets.find(self._request.thread, self._source, to_send=False)
        locator, unseen = target.locator.thread, self._unseen()
        to_it = self._own & (RELAYS.c.target == locator)

        def thread() -> str | None:
            """A foreign thread's stand-in may be made during the wait."""
            stand_in = target.thread is None and db.first(THREADS, THREADS.c.stands_for == locator)
            return stand_in.id if stand_in else target.thread

        def is_finished() -> bool:
            pairs.require_project(db, self._source, target.locator.project)
            return self._all_ended(to_it) and not self._is_busy(thread())

        is_own = target.thread == self._source.id
        if is_own and (self._request.wait or self._request.notify):
            raise TreadleError(Code.INVALID, "That is your own thread, so you cannot wait for it.")
        told = self._ask_for_notice(target.thread) if self._request.notify else None
        await self._wait(
            lambda: is_finished() or self._unseen() > unseen, ("thread", thread() or "")
        )
        finished = is_finished()
        fields: dict[str, object] = {"status": "unknown"}
        if shown := thread():
            fields = await self._standing(shown)
        sent = await self._sent(to_it, with_answers=False)
        advice = told or (None if finished or is_own else _WAIT_AGAIN)
        return self._reply(locator, finished, title=target.title, sent=sent, next=advice, **fields)

    async def _standing(self, thread: str) -> dict[str, object]:
        db = self._db
        row = self._relay.targets.own_thread(thread, self._source)
        last = db.find(RUNS, row.last_run)
        return {
            "status": status_of(describe_threads(db, [row], missing=set())[0]),
            "revision": row.revision,
            "active_turn": active_turn(db, row.id),
            "last_run": await outcomes.outcome_of(self._relay.work, last) if last else None,
        }

    async def _sent(self, which: Condition, *, with_answers: bool) -> list[SentMessage]:
        work, source = self._relay.work, self._source
        rows = self._db.all(RELAYS, which, order=RELAYS.c.ordinal.desc(), limit=_SENT_LISTED)
        return [
            await outcomes.sent_message(work, source, row, with_answer=with_answers)
            for row in reversed(rows)
        ]

    def _reply(self, thread: str, finished: bool, **fields: object) -> ThreadStatusReply:
        if unread := self._unseen():
            advice = None if thread == INBOX else fields["next"]
            fields["next"] = f"{advice or ''} {notes.how_to_read(unread)}".strip()
        whole = {"thread": thread, "finished": finished, "unread_notes": unread} | fields
        return ThreadStatusReply.model_validate(whole)

    async def _wait(self, has_news: Callable[[], bool], *more: Subject) -> None:
        own = self._source.id
        subjects: list[Subject] = [("thread", own), ("relay", own), ("pairs", ""), *more]
        with suppress(TimeoutError):
            async with asyncio.timeout(min(self._request.wait, limits.TOOL_WAIT_SECONDS)):
                while not has_news() and notes.turn_of(self._db, self._call.actor):
                    await self._relay.work.store.waiters.wait(*subjects)

    def _unseen(self) -> int:
        return notes.count_unseen(self._db, self._source.id)

    def _all_ended(self, which: Condition) -> bool:
        """With the checks of their runs."""
        of_its_runs = JOBS.c.run.in_(sql.select(RELAYS.c.run).where(which))
        return not (
            self._db.first(RELAYS, which, _GOES_ON) or jobs.unfinished(self._db, of_its_runs)
        )

    def _is_busy(self, thread: str | None) -> bool:
        live = self._db.first(RUNS, runs.IS_LIVE, RUNS.c.thread == thread)
        return bool(live or jobs.unfinished(self._db, JOBS.c.thread == thread))

    def _ask_for_notice(self, thread: str | None) -> str:
        """Each run gets one notice, however often it is asked for."""
        db, agent = self._db, self._call.actor.id
        queued = db.first(RUNS, runs.IS_LIVE, RUNS.c.thread == thread, order=RUNS.c.ordinal)
        run = (thread and runs.started_run(db, thread)) or queued
        if run is None:
            return "It has no run at work or queued, so no note will come."

        def watch(tx: Transaction) -> Done:
            watches.add(tx, agent, self._source.id, run, None)
            return Done()

        answers = db.first(
            RELAYS, self._own, RELAYS.c.run == run.id, RELAYS.c.intent == "follow_up"
        )
        if not (answers or db.first(WATCHES, WATCHES.c.watcher == agent, WATCHES.c.run == run.id)):
            self._call.commit(watch)
        return "One note comes to your inbox when its current run ends."
