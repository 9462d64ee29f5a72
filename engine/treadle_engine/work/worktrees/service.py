"""Where threads work: the project's own folder, a worktree of their own, or another thread's."""

from collections.abc import Callable
from pathlib import PurePath
from typing import TYPE_CHECKING

from treadle_engine.contracts.environments import Losses
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.host_worktrees import Holdings
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.runs import Hold
from treadle_engine.contracts.threads import WorkspaceChoice
from treadle_engine.delivery import queue
from treadle_engine.store.tables import (
    ENVIRONMENTS,
    NOTICES,
    PROJECTS,
    THREADS,
    EnvironmentRow,
    ThreadRow,
)
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.threads import notices
from treadle_engine.threads.wording import listed
from treadle_engine.work.findings import workspace_missing
from treadle_engine.work.hooks import Advice
from treadle_engine.work.projects import source_on
from treadle_engine.work.reach import if_in_reach, without_waiting
from treadle_engine.work.thread_rows import find_thread
from treadle_engine.work.worktrees import blockers, rows
from treadle_engine.work.worktrees.keeper import Keeper
from treadle_engine.work.worktrees.losses import describe_losses
from treadle_engine.work.worktrees.naming import folder_name
from treadle_engine.work.worktrees.rows import Worktree
from treadle_engine.work.worktrees.tables import WORKTREES

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

Place = Callable[[Transaction], str]
"""Makes or finds an environment, in the commit that puts a thread there."""


class Worktrees:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._db = work.store.db
        self.keeper = Keeper(work)
        work.hooks.advisers.append(self._advise)
        work.hooks.gates.append(_gate)
        work.hooks.on_queued.append(self._queued)

    # Choosing.

    def host_for(self, project: str, choice: WorkspaceChoice) -> str:
        if not choice.share:
            return source_on(self._db, project, choice.host).host
        return _place_of(self._db, choice, choice.share, project).host

    async def prepare(self, project: str, choice: WorkspaceChoice, *, pin: bool = False) -> Place:
        """Each use of the result makes a new worktree. `pin` starts all at today's commit."""
        if choice.share and (choice.worktree or choice.base):
            raise TreadleError(Code.INVALID, "Choose a new worktree or a shared place, not both.")
        if choice.base and not choice.worktree:
            raise TreadleError(Code.INVALID, "Only a worktree has a base. Ask for a worktree too.")
        if shared := choice.share:
            return lambda tx: _place_of(tx, choice, shared, project).id
        if not choice.worktree:
            return lambda tx: source_on(tx, project, choice.host).id
        return await self._prepare_worktree(project, choice, pin=pin or not choice.on_send)

    async def _prepare_worktree(self, project: str, choice: WorkspaceChoice, *, pin: bool) -> Place:
        source = source_on(self._db, project, choice.host)
        host = self._work.hosts.of(source.host).worktrees
        repository = await host.repository(source.path)
        if choice.base and choice.base not in repository.branches:
            known = f" There is {listed(repository.branches)}." if repository.branches else ""
            raise TreadleError(Code.NOT_FOUND, f"There is no branch “{choice.base}”.{known}")
        base = choice.base or repository.current
        start = await host.start_of(source.path, base) if pin else None
        folder = PurePath(await host.place("any")).parent

        def place(tx: Transaction) -> str:
            # The source may have been removed meanwhile.
            source_on(tx, project, source.host)
            environment = new_id()
            root = folder / folder_name(tx.get(PROJECTS, project).name, environment)
            tx.insert(
                ENVIRONMENTS,
                id=environment,
                project=project,
                host=source.host,
                path=str(root / repository.prefix),
                managed=True,
                state="provisioning",
                base=base,
            )
            tx.insert(
                WORKTREES,
                id=environment,
                root=str(root),
                source=source.path,
                start=start,
                wanted=not choice.on_send,
            )
            return environment

        return place

    def moved_in(self, tx: Transaction, thread: str, choice: WorkspaceChoice) -> None:
        if choice.worktree and not choice.on_send:
            self.keeper.preparer.begin_next(tx, tx.get(THREADS, thread).environment)
        if choice.worktree or choice.share:
            tx.publish("environments")

    def run_setup(self, tx: Transaction, thread: str, folder: str, *, parent: str) -> Job:
        """Run the project's setup command in any folder, as a step of a job."""
        return self.keeper.preparer.run_setup(tx, thread, folder, parent)

    # Giving up.

    async def holdings(self, worktree: Worktree) -> Holdings:
        place = worktree.place
        if worktree.row.folder != "whole" and not place.branch:
            return Holdings()
        host = self._work.hosts.of(place.host).worktrees
        return await host.holdings(worktree.checkout, place.base, place.branch)

    async def losses(self, environment: str, delete: bool) -> Losses:
        worktree = rows.read_worktree(self._db, environment)
        folder = None if worktree.row.folder == "none" else worktree.row.root
        if self._work.hosts.is_revoked(host := worktree.place.host):
            stays = [f"The worktree {folder} stays on {host}, which is revoked."] if folder else []
            return Losses(threads=[], worktree=None, sentences=stays)
        try:
            held = await self.holdings(worktree)
        except TreadleError as error:
            if error.code in OUT_OF_REACH:
                raise
            held = Holdings(unsaveable=[f"whatever it holds ({error.message.removesuffix('.')})"])
        return describe_losses(folder, held, delete=delete)

    async def release(self, environment: str) -> None:
        """Remove the folder and the save of a worktree whose threads have all been deleted."""
        async with self.keeper.turn_of(environment):
            worktree = rows.find_worktree(self._db, environment)
            if worktree and not rows.threads_in(self._db, environment):
                await self.keeper.retirer.release(worktree)

    # A run's way.

    async def _advise(self, thread: ThreadRow) -> Advice:
        worktree = rows.find_worktree(self._db, thread.environment)
        if worktree is None or thread.archived_at:
            return Advice()
        with without_waiting(), if_in_reach():
            return await self._advice_on(worktree, thread)
        return Advice()

    async def _advice_on(self, worktree: Worktree, thread: ThreadRow) -> Advice:
        if worktree.is_open:
            host = self._work.hosts.of(worktree.place.host)
            place, source = worktree.place, worktree.checkout.source
            folders = [source, place.path, worktree.row.root]
            has_source, has_path, has_root = await host.folders_exist(folders)
            # Without its repository, git no longer works in the worktree.
            if not has_source:
                return Advice([workspace_missing(source, place.project, place.host)])
            if not (has_path and has_root):
                return Advice([blockers.for_vanished(worktree, thread, is_all_gone=not has_root)])
        if worktree.is_prepared:
            return Advice()
        await self.keeper.look_again(worktree)
        obstacle = await blockers.find_obstacle(self._work, worktree)
        worktree = rows.find_worktree(self._db, thread.environment) or worktree
        if worktree.failure:
            return Advice([blockers.for_failure(self._db, worktree.failure, worktree, thread)])
        is_set_up = worktree.is_prepared or (worktree.job and worktree.job.command)
        if obstacle and not is_set_up:
            return Advice([blockers.for_obstacle(self._db, obstacle, worktree, thread)])
        return Advice()

    def _queued(self, thread: ThreadRow) -> None:
        worktree = rows.find_worktree(self._db, thread.environment)
        if worktree is None or thread.archived_at or thread.deleted_at:
            return
        if not worktree.row.wanted:
            with self._work.store.transaction() as tx:
                rows.change(tx, worktree.id, wanted=True)
        head = queue.head_of(self._db, thread.id)
        if worktree.failure and head and head.hold != "blocker":
            blocker = blockers.for_failure(self._db, worktree.failure, worktree, thread)
            with self._work.store.transaction() as tx:
                # The blocked message has a notice of its own.
                notices.withdraw(tx, NOTICES.c.id == worktree.failure.id)
                queue.set_hold(tx, head, "blocker", [blocker])


def _gate(db: Reader, thread: ThreadRow) -> Hold | None:
    worktree = rows.find_worktree(db, thread.environment)
    if worktree is None or worktree.is_prepared or thread.archived_at:
        return None
    waits_for = [worktree.job.id] if worktree.job else []
    if worktree.failure:
        blocker = blockers.for_failure(db, worktree.failure, worktree, thread)
        return Hold(reason="blocker", message=blocker.message, blockers=[blocker], jobs=waits_for)
    message = "Waits for the worktree's setup." if worktree.is_open else "Waits for its worktree."
    return Hold(reason="job", message=message, jobs=waits_for)


def _place_of(db: Reader, choice: WorkspaceChoice, reference: str, project: str) -> EnvironmentRow:
    other = find_thread(db, reference)
    if other.project != project:
        raise TreadleError(Code.INVALID, "Only threads of one project can share a place.")
    place = db.get(ENVIRONMENTS, other.environment)
    if choice.host not in (None, place.host):
        message = (
            f"That thread works on {place.host}, so no place on {choice.host} is shared with it."
        )
        raise TreadleError(Code.INVALID, message)
    return place
