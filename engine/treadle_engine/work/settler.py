"""Takes the evidence of a turn that has ended, and writes the run's receipt."""

import asyncio
import logging
from contextlib import nullcontext

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.evidence import Skipped, Usage
from treadle_engine.contracts.host import Snapshot
from treadle_engine.contracts.host_links import waiting_for_host
from treadle_engine.store.store import Store
from treadle_engine.store.tables import RUNS, SESSIONS, THREADS, RunRow
from treadle_engine.threads.records import RunEnded
from treadle_engine.work.agents import Agents
from treadle_engine.work.carrying import leases
from treadle_engine.work.ending import Ending, attempt_of, without_snapshot, write_receipt
from treadle_engine.work.evidence import with_changes
from treadle_engine.work.hooks import Hooks
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.placement import host_of
from treadle_engine.work.projects import workspace_of
from treadle_engine.work.reach import until_back
from treadle_engine.work.reconciliation import found_in_history
from treadle_engine.work.tasks import Tasks

log = logging.getLogger(__name__)


class Settler:
    def __init__(
        self, store: Store, hosts: Hosts, agents: Agents, hooks: Hooks, tasks: Tasks
    ) -> None:
        self._store = store
        self._db = store.db
        self._hosts = hosts
        self._agents = agents
        self._hooks = hooks
        self._tasks = tasks
        self._settling: dict[str, asyncio.Task[None]] = {}

    def settle(self, run: str) -> asyncio.Task[None]:
        """Safe to ask for twice."""
        if run not in self._settling:
            self._settling[run] = self._tasks.spawn(self._settle(run))
            self._settling[run].add_done_callback(lambda _: self._settling.pop(run))
        return self._settling[run]

    async def _settle(self, run_id: str) -> None:
        run = self._db.get(RUNS, run_id)
        if run.receipt_record is not None:
            return
        # A message that never left has no evidence to wait for.
        has_left = attempt_of(self._db, run).snapshot is not None
        if has_left:
            # A link is not enough: an agent that is owed its end may still be writing.
            await until_back(self._store, self._hosts, host_of(self._db, run.thread))
        with waiting_for_host() if has_left else nullcontext():
            receipt = await self._receipt(run)
            changes = [await prepare(run, receipt) for prepare in self._hooks.before_receipt]
        with self._store.transaction() as tx:
            write_receipt(tx, run, receipt)
            for change in changes:
                change(tx)
            for listener in self._hooks.on_receipt:
                listener(tx, run, receipt)
        if receipt.status == "uncertain" and not leases.is_leased(self._db, run):
            self._tasks.spawn(self._look_in_history(run))

    async def _receipt(self, run: RunRow) -> RunEnded:
        attempt, thread = attempt_of(self._db, run), self._db.get(THREADS, run.thread)
        assert attempt.ending, "a run is settled only after its turn has ended"
        ending = Ending.model_validate_json(attempt.ending)
        receipt = ending.receipt
        if attempt.snapshot is None:
            return without_snapshot(receipt)
        if thread.usage:
            receipt = receipt.model_copy(update={"usage": Usage.model_validate_json(thread.usage)})
        before = Snapshot.model_validate_json(attempt.snapshot)
        host, workspace = self._hosts.of_thread(thread), workspace_of(self._db, thread)
        ending = ending.model_copy(update={"receipt": receipt})
        try:
            return await with_changes(host, self._db, run, workspace, before, ending)
        except Exception as error:
            # Without its receipt the thread would be stuck, which is worse than no evidence.
            if not isinstance(error, TreadleError):
                log.exception("The changes of run %s could not be read", run.id)
            return receipt.model_copy(update={"skipped": [Skipped(path=".", reason=str(error))]})

    async def _look_in_history(self, run: RunRow) -> None:
        thread = self._db.get(THREADS, run.thread)
        session = self._db.get(SESSIONS, thread.id).session
        agent = await self._agents.beside(thread).find(thread.agent)
        if not (session and agent and agent.probe and "history" in agent.probe.abilities):
            return
        if await self._hosts.of_thread(thread).find_message(agent.launch, session, run.delivery):
            with self._store.transaction() as tx:
                found_in_history(tx, run.id)
