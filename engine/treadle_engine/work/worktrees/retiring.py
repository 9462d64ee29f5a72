"""Retiring a worktree that no thread uses, and removing its folder. The caller has its turn."""

from typing import TYPE_CHECKING, Any

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import OUT_OF_REACH, TreadleError
from treadle_engine.contracts.host_worktrees import HostWorktrees
from treadle_engine.store.tables import JOBS, RUNS, THREADS, ActionRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import actions, jobs, runs
from treadle_engine.threads.wording import listed
from treadle_engine.work.choices import Choice, Option
from treadle_engine.work.worktrees import rows
from treadle_engine.work.worktrees.blockers import needs_folder
from treadle_engine.work.worktrees.naming import BRANCH_PREFIX
from treadle_engine.work.worktrees.rows import Worktree

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_KEPT = Choice(
    "kept_worktree",
    keep=Option("Keep the folder", "You kept the folder."),
    remove=Option("Remove it anyway", "You let the folder be removed."),
)


class Retirer:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._store = work.store
        self._db = work.store.db
        work.hooks.deciders[_KEPT.kind] = self._decide

    def is_busy(self, environment: str) -> bool:
        threads = {each.id for each in self._db.all(THREADS, THREADS.c.environment == environment)}
        return bool(
            self._db.count(RUNS, runs.IS_STARTED, RUNS.c.thread.in_(rows.ids_in(environment)))
            or jobs.unfinished(self._db, JOBS.c.environment == environment)
            or any(map(self._work.dispatcher.is_starting, threads))
            or any(each.live and each.thread in threads for each in self._work.terminals.all())
        )

    async def retire(self, worktree: Worktree) -> None:
        with self._store.transaction() as tx:
            rows.forget_job(tx, worktree)
            rows.change(tx, worktree.id, closed=True)
        obstacle = await self._save(worktree)
        with self._store.transaction() as tx:
            remove_at = tx.now + limits.RETIRED_SECONDS if worktree.row.folder != "none" else None
            rows.change(tx, worktree.id, state="retired", remove_at=remove_at)
            if obstacle:
                self._keep(tx, worktree, obstacle)

    async def remove(self, worktree: Worktree, *, discard: bool) -> str | None:
        """Returns why the folder stays, if it does."""
        # The user may have worked in the folder since it was retired.
        obstacle = await self._save(worktree)
        if rows.active_thread(self._db, worktree.id):
            return "A thread uses it again."
        if obstacle and not discard:
            with self._store.transaction() as tx:
                self._keep(tx, worktree, obstacle)
            return obstacle
        await self._remove_folder(worktree)
        with self._store.transaction() as tx:
            actions.lapse_actions(tx, "The folder was removed.", *rows.kept_actions(worktree.id))
        return None

    async def release(self, worktree: Worktree) -> None:
        """On a revoked host, all of it stays."""
        if self._work.hosts.is_revoked(worktree.place.host):
            return
        self._work.hosts.require(worktree.place.host)
        await self._remove_folder(worktree)
        branch = worktree.place.branch or ""
        own_branch = branch if branch.startswith(BRANCH_PREFIX) else None
        await self._host_of(worktree).forget(worktree.checkout, own_branch, worktree.place.base)

    def _host_of(self, worktree: Worktree) -> HostWorktrees:
        return self._work.hosts.of(worktree.place.host).worktrees

    async def _remove_folder(self, worktree: Worktree) -> None:
        if worktree.row.folder != "none":
            self._change(worktree, folder="partial")
            await self._host_of(worktree).remove(worktree.checkout)
        self._change(worktree, folder="none", remove_at=None, discard=False)

    async def _save(self, worktree: Worktree) -> str | None:
        """Returns what the save does not hold."""
        if await needs_folder(self._work, worktree):
            return None
        try:
            saved = await self._host_of(worktree).save(worktree.checkout)
        except TreadleError as error:
            if error.code in OUT_OF_REACH:
                raise
            return f"Its work could not be saved. {error.message}"
        self._change(worktree, saved_head=saved.head, branch=saved.branch or worktree.place.branch)
        if saved.unsaveable:
            return f"It holds work that cannot be saved: {listed(saved.unsaveable)}."
        return None

    def _change(self, worktree: Worktree, **fields: Any) -> None:
        with self._store.transaction() as tx:
            rows.change(tx, worktree.id, **fields)

    def _keep(self, tx: Transaction, worktree: Worktree, why: str) -> None:
        rows.change(tx, worktree.id, remove_at=None)
        threads = rows.threads_in(tx, worktree.id)
        if threads and not actions.open_actions(tx, *rows.kept_actions(worktree.id)):
            title = "The worktree's folder is kept"
            _KEPT.ask(tx, threads[-1].id, title, why, folder=worktree.row.root)

    def _decide(self, tx: Transaction, action: ActionRow, option: str, actor: Actor) -> None:
        _KEPT.resolve(tx, action, option, actor)
        if option == "remove":
            environment = tx.get(THREADS, action.thread).environment
            rows.change(tx, environment, discard=True, remove_at=tx.now)
