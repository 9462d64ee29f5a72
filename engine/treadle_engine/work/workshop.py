"""The parts of this room, put together."""

import asyncio

from treadle_engine.contracts.host import Host
from treadle_engine.contracts.host_links import Links
from treadle_engine.contracts.runs import Run
from treadle_engine.contracts.threads import Thread
from treadle_engine.store.store import Store
from treadle_engine.store.tables import ENVIRONMENTS, THREADS, ThreadRow
from treadle_engine.work import views
from treadle_engine.work.adoption import Adoption
from treadle_engine.work.agents import Agents
from treadle_engine.work.approvals import Approvals
from treadle_engine.work.attachments.copies import Copies
from treadle_engine.work.carriers import Carriers
from treadle_engine.work.carrying.service import Carrying
from treadle_engine.work.checks.service import Checks
from treadle_engine.work.clients.service import Clients
from treadle_engine.work.dispatcher import Dispatcher
from treadle_engine.work.hooks import Hooks
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.inbox.service import Inboxes
from treadle_engine.work.indexer import Indexer
from treadle_engine.work.jobs import Jobs
from treadle_engine.work.landing.service import Landing
from treadle_engine.work.lifecycle.service import Lifecycle
from treadle_engine.work.mail.service import Mail
from treadle_engine.work.nodes.service import Nodes
from treadle_engine.work.observer import Observer
from treadle_engine.work.preflight import Preflights
from treadle_engine.work.presence import Presence
from treadle_engine.work.reconciliation import reconcile
from treadle_engine.work.recovery import Recovery
from treadle_engine.work.review.service import Review
from treadle_engine.work.routes.access import Routes
from treadle_engine.work.settler import Settler
from treadle_engine.work.starter import Starter
from treadle_engine.work.tasks import Tasks
from treadle_engine.work.terminals import Terminals
from treadle_engine.work.turn_control import TurnControl
from treadle_engine.work.watchdog import Watchdog
from treadle_engine.work.worktrees.rehoming import follow_data_folder
from treadle_engine.work.worktrees.service import Worktrees


class Workshop:
    def __init__(self, store: Store, host: Host, links: Links) -> None:
        self.store = store
        self.url: str | None = None
        self.shutdown_requested = asyncio.Event()
        self.tasks = tasks = Tasks()
        self.hosts = Hosts(store, host, links, tasks)
        self.hooks = hooks = Hooks()
        self.jobs = Jobs(store, self.hosts, tasks)
        self.agents = Agents(store, self.hosts, tasks)
        self.routes = Routes(store, host)
        self.copies = Copies(store, tasks)
        self.terminals = Terminals(store, self.hosts, tasks)
        self.presence = Presence(store, self.hosts, tasks)
        self.indexer = Indexer(store)
        self.preflights = Preflights(
            store, self.hosts, self.presence, self.agents, self.routes, self.copies, hooks
        )
        self.carriers = carriers = Carriers(self.hosts, store.clock, tasks)
        self.approvals = Approvals(self.hosts, carriers, store.clock, tasks)
        self.settler = settler = Settler(store, self.hosts, self.agents, hooks, tasks)
        starter = Starter(store, self.hosts, self.preflights, carriers, settler, hooks, tasks)
        self.dispatcher = Dispatcher(store, starter, hooks, tasks)
        self.observer = Observer(store, self.hosts, carriers, self.approvals, settler)
        self.turns = TurnControl(self)
        self.watchdog = Watchdog(self)
        self._recovery = Recovery(self)
        self._adoption = Adoption(self)
        hooks.deciders["reconcile"] = reconcile
        self.checks = Checks(self)
        self.worktrees = Worktrees(self)
        self.review = Review(self)
        self.landing = Landing(self)
        self.lifecycle = Lifecycle(self)
        self.clients = Clients(self)
        self.mail = Mail(self)
        self.inbox = Inboxes(self)
        self.nodes = Nodes(self)
        self.carrying = Carrying(self)

    async def start(self) -> None:
        await self.hosts.local.start()
        await follow_data_folder(self.store, self.hosts.local)
        self.jobs.recover()
        self.clients.recover()
        for part in (self.mail, self.inbox, self.nodes, self.carrying):
            part.recover()
            self.tasks.spawn(part.run())
        await self._recovery.at_start()
        await self._adoption.recover()
        self.hosts.start()
        self.copies.tidy_up()
        for worker in (
            self.dispatcher,
            self.watchdog,
            self.indexer,
            self.worktrees.keeper,
            self.lifecycle.sweep,
        ):
            self.tasks.spawn(worker.run())

    async def stop(self) -> None:
        try:
            await self._recovery.at_shutdown()
        finally:
            await self.tasks.close()
            await self.hosts.close()

    def run_view(self, run: str) -> Run:
        return views.describe_run(self, run)

    def thread_view(self, thread: str, missing: set[str]) -> Thread:
        db = self.store.db
        return views.describe_threads(db, [db.get(THREADS, thread)], missing)[0]

    async def missing_workspaces(self, *threads: ThreadRow) -> set[str]:
        """The ids of their environments."""
        ids = {thread.environment for thread in threads}
        return await self.presence.missing(self.store.db.get(ENVIRONMENTS, each) for each in ids)
