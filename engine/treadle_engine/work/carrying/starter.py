"""A carried run's way from the head of its queue to its carrier. No process is started."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from treadle_engine.contracts.carrying import Turn
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Preflight
from treadle_engine.delivery import deliveries, queue
from treadle_engine.store.tables import ATTEMPTS, DELIVERIES, RUNS, THREADS, RunRow, ThreadRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import attempts, runs
from treadle_engine.threads.records import RunStarted
from treadle_engine.work.attachments.handover import shelve_all
from treadle_engine.work.carrying import leases
from treadle_engine.work.instructions import digests_of
from treadle_engine.work.message_findings import Outgoing
from treadle_engine.work.placement import free_places, host_of
from treadle_engine.work.projects import workspace_of
from treadle_engine.work.starter import beside_prompt

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class OutsideStarter:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._db = work.store.db

    async def start_next(self, thread_id: str) -> None:
        thread, head = self._db.get(THREADS, thread_id), queue.head_of(self._db, thread_id)
        if head is None:
            return
        attachments = tuple(deliveries.content_of(self._db, head).attachment_ids)
        message = Outgoing(attachments=attachments, allow_secret=True)
        checked = await self._work.preflights.check_to_start(thread, message, recheck=False)
        with self._work.store.transaction() as tx:
            self._claim(tx, thread, head.id, checked.preflight)

    async def prepare_turn(self, run: RunRow) -> Callable[[Transaction], Turn]:
        """Take the snapshot. The change that is returned commits the intent to send."""
        work, thread = self._work, self._db.get(THREADS, run.thread)
        content = deliveries.content_of(self._db, self._db.get(DELIVERIES, run.delivery))
        facts = (await work.preflights.check_to_start(thread, Outgoing(), recheck=False)).preflight
        host, workspace = work.hosts.of_thread(thread), facts.workspace.path
        snapshot = await host.snapshot(workspace)
        attachments = await shelve_all(host, self._db, content, workspace, takes_images=True)

        def commit_intent(tx: Transaction) -> Turn:
            require_unsent(tx.get(RUNS, run.id))
            deliveries.commit_intent(tx, run.delivery)
            runs.move(tx, run, "running")
            leases.renew(tx, run)
            tx.update(ATTEMPTS, run.attempt, snapshot=snapshot.model_dump_json())
            beside = beside_prompt(tx, facts, work.hooks)
            return Turn(
                thread=thread.id,
                message=run.delivery,
                text=content.text,
                beside=beside,
                attachments=attachments,
            )

        return commit_intent

    def _claim(self, tx: Transaction, before: ThreadRow, delivery: str, facts: Preflight) -> None:
        thread, head = tx.get(THREADS, before.id), queue.head_of(tx, before.id)
        if head is None or head.id != delivery or thread.revision != before.revision:
            return
        if thread.carried_by is None or workspace_of(tx, thread) != facts.workspace.path:
            return
        if not facts.ready:
            queue.set_hold(tx, head, "blocker", facts.blockers)
        elif free_places(tx, host_of(tx, thread.id)) <= 0:
            queue.set_hold(tx, head, "cap")
        elif not self._work.hooks.hold_of(tx, thread):
            run = tx.get(RUNS, head.run)
            deliveries.claim(tx, [head.id])
            started = RunStarted(
                number=runs.next_number(tx, run),
                agent=thread.agent,
                authority=thread.authority,
                model=thread.model,
                instruction_digests=digests_of(facts.instructions),
            )
            runs.start(tx, run, started)
            leases.grant(tx, attempts.start_attempt(tx, run, thread.carried_by).attempt)


def require_unsent(run: RunRow) -> None:
    if run.status != "starting":
        message = "That turn has started, and its message is never handed over twice."
        raise TreadleError(Code.CONFLICT, message)
