"""One landing. Each step is on record first, so any of them can be taken up after a crash."""

import asyncio
from typing import TYPE_CHECKING

from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.checks import ProjectConfig
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_landing import Move, Moved
from treadle_engine.contracts.host_worktrees import Checkout
from treadle_engine.contracts.jobs import Job
from treadle_engine.store.tables import JOBS, EnvironmentRow
from treadle_engine.threads import jobs
from treadle_engine.threads.wording import one_line
from treadle_engine.work.checks import trust
from treadle_engine.work.landing import recovery
from treadle_engine.work.landing.act import SHORT_COMMIT, Act
from treadle_engine.work.landing.intent import last_landed
from treadle_engine.work.landing.wording import about_worktree, naming, with_reason
from treadle_engine.work.projects import source_on
from treadle_engine.work.reach import if_in_reach, without_waiting

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_TRIES = 5
_CUT_OFF = (Code.ENGINE_STOPPED, Code.HOST_REVOKED, Code.STORE_FAILED)


async def scratch_of(work: "Workshop", source: EnvironmentRow) -> Checkout:
    """Landings take turns, so a source needs one place, and what a crash left is replaced."""
    root = await work.hosts.of(source.host).worktrees.place(f"landing-{source.project}")
    return Checkout(source=source.path, root=root)


def _passed(step: Job) -> bool:
    """One that was cut off says nothing of the work, and ends the landing."""
    if step.error and step.error.code in _CUT_OFF:
        raise TreadleError(step.error.code, f"{step.error.message} Nothing was landed.")
    return step.status == "succeeded"


class Lander(Act):
    def __init__(self, work: "Workshop", job: str, turn: asyncio.Lock) -> None:
        super().__init__(work, job)
        self._turn = turn
        self._base = self.environment.base or ""
        self._project = self.environment.project

    async def land(self) -> None:
        if self.intent.head is None:
            before, head = await self.commit_work()
            self.intent = self.intent.but(head=head)
            self.work.jobs.update(self.job, intent=self.intent, paths=before.uncommitted)
        if self._turn.locked():
            self.tell("Waits for another landing.", status="queued")
        async with self._turn:
            if self.intent.catch_up:
                self.work.jobs.forbid_cancel(self.job)
                self._succeed(await self._catch_up(self.intent.catch_up, was_cut=True))
            elif not await self._take_up_move():
                await self._merge_until_moved()

    async def _take_up_move(self) -> bool:
        """Whether a move that was cut off is now dealt with."""
        if (move := self.intent.move) is None:
            return False
        self.work.jobs.forbid_cancel(self.job)
        return await self._settle(move, await self._move_again(move))

    async def _merge_until_moved(self) -> None:
        for _ in range(_TRIES):
            self.intent = self.intent.but(move=None, keep_copies=False)
            self.tell(f"Merging with {self._base}.")
            self.work.jobs.allow_cancel(self.job)
            move = await self._merge()
            if move.new == move.old:
                self.work.jobs.forbid_cancel(self.job)
                self.intent = self.intent.but(move=move)
                await self._finish(move, copies=[])
                return
            # Better to hear of a file in the way now than after the checks.
            moved = await self.host.look_ahead(self.folder, move)
            if moved.state == "ready":
                await self._check(move)
                moved = await self._move(move)
            if await self._settle(move, moved):
                return
        message = f"{self._base} moved {_TRIES} times while the checks ran. Nothing was landed."
        raise TreadleError(Code.CONFLICT, message)

    async def _merge(self) -> Move:
        intent = self.intent
        message = intent.message
        if not intent.squash:
            branch = self.environment.branch
            message = f"Merge branch '{branch}' into {self._base}\n\n{intent.message}"
        earlier = last_landed(self.db, self.environment.id)
        merge = await self.host.merge(
            self.folder, self._base, intent.head or "", message, intent.squash, earlier
        )
        if merge.conflicts:
            raise self.failure(
                Code.MERGE_CONFLICT,
                f"This work conflicts with {self._base} in {naming(merge.conflicts)}. "
                "Nothing was landed.",
                paths=merge.conflicts,
                offers=["send_back"],
            )
        commit = merge.base_commit
        if merge.made:
            commit = self.require(merge.made, "Git or one of its hooks refused the commit")
        return Move(branch=self._base, old=merge.base_commit, new=commit)

    # Checking.

    async def _check(self, move: Move) -> None:
        if self.intent.anyway and self.intent.checked_on == move.old:
            return
        config = await self.work.checks.config(self._project, self.environment.host)
        if self.intent.anyway and trust.obstacle(config, self._project):
            self.intent = self.intent.but(failed=[], verdict="anyway, without running its checks")
            return
        trust.require_runnable(config, self._project)
        if not config.checks:
            self.intent = self.intent.but(failed=[], verdict="unchecked: no checks are set up")
            return
        self.tell(f"Checking the work merged with {self._base}.")
        failed = await self._run_steps(move.new, config)
        verdict = "after its checks passed on the merged files"
        if failed:
            verdict = f"anyway, though {naming(failed)} did not pass"
        self.intent = self.intent.but(checked_on=move.old, failed=failed, verdict=verdict)
        if failed and not self.intent.anyway:
            raise self.failure(
                Code.CHECK_FAILED,
                f"Merged with {self._base}, {naming(failed)} did not pass. Nothing was landed.",
                offers=["send_back", "land_anyway"],
            )

    async def _run_steps(self, commit: str, config: ProjectConfig) -> list[str]:
        """In a scratch checkout. Returns what did not pass, in words."""
        source = source_on(self.db, self._project, self.environment.host)
        worktrees = self.work.hosts.of(source.host).worktrees
        scratch = await scratch_of(self.work, source)
        try:
            folder = await worktrees.create(scratch, commit)
            await worktrees.copy_included(scratch)
            if config.setup:
                with self.work.store.transaction() as tx:
                    setup = self.work.worktrees.run_setup(tx, self.thread, folder, parent=self.job)
                if not _passed(await self.work.jobs.wait(setup.id)):
                    return ["the setup"]
            steps = await self.work.checks.run_in(folder, self.thread, parent=self.job)
            return [f"the check “{step.name}”" for step in steps if not _passed(step)]
        finally:
            for step in jobs.unfinished(self.db, JOBS.c.parent == self.job):
                await self.work.jobs.cancel(step.id)
            with without_waiting(), if_in_reach():
                await worktrees.remove(scratch)

    # Moving.

    async def _move(self, move: Move) -> Moved:
        # Mending relies on the files having been clean when the move went on record.
        if (ahead := await self.host.look_ahead(self.folder, move)).state != "ready":
            return ahead
        self.work.jobs.forbid_cancel(self.job)
        self.intent = self.intent.but(move=move)
        self.tell(f"Moving {self._base}.")
        try:
            return await self.host.move(self.folder, move)
        except TreadleError as error:
            if not self._daemon_died(error):
                raise
            return await self._move_again(move)

    def _daemon_died(self, error: TreadleError) -> bool:
        """Then no start of the engine follows, to mend what was cut off."""
        return error.code == Code.ENGINE_STOPPED and self.environment.host != LOCAL_HOST

    async def _move_again(self, move: Move) -> Moved:
        moved = await self.host.mend(self.folder, move, keep_copies=self.intent.keep_copies)
        return await self.host.move(self.folder, move) if moved.state == "ready" else moved

    async def _settle(self, move: Move, moved: Moved) -> bool:
        """False when the base has moved, and the landing starts again."""
        self.work.jobs.write(self.job, moved.output)
        match moved.state:
            case "overtaken":
                return False
            case "moved":
                await self._finish(move, copies=moved.paths)
            case "half_done":
                with self.work.store.transaction() as tx:
                    recovery.ask(tx, self.job, move, moved)
            case "in_the_way":
                raise self.failure(
                    Code.FILES_IN_THE_WAY,
                    f"Landing would overwrite your own {naming(moved.paths)} in {moved.checkout}. "
                    "Commit, stash or move what you have there, and land again.",
                    paths=moved.paths,
                )
            case _:
                message = with_reason(moved.reason.rstrip("."), moved.output)
                raise TreadleError(Code.GIT_FAILED, message)
        return True

    async def _finish(self, move: Move, copies: list[str]) -> None:
        if copies:
            verdict = f"{self.intent.verdict}. What was in the way is kept as {naming(copies)}"
            self.intent = self.intent.but(verdict=verdict)
        self._succeed(await self._bring_worktree_up(move.new))

    # Catching up. The work has landed, so whatever goes wrong here is only told.

    async def _bring_worktree_up(self, landed: str) -> Moved | None:
        """None where there is nothing to do."""
        try:
            own = await self.host.plan_catch_up(self.folder, self.intent.head or "", landed)
            if own is None:
                return None
            if (ahead := await self.host.look_ahead(self.folder, own)).state != "ready":
                return ahead
        except TreadleError as error:
            return Moved(state="failed", reason=error.message)
        self.intent = self.intent.but(catch_up=own)
        self.tell(f"Bringing the worktree up to {self._base}.", commit=landed)
        return await self._catch_up(own, was_cut=False)

    async def _catch_up(self, own: Move, *, was_cut: bool) -> Moved:
        try:
            moved = await self.host.mend(self.folder, own) if was_cut else Moved(state="ready")
            if moved.state == "ready":
                moved = await self.host.move(self.folder, own)
                self.work.jobs.write(self.job, moved.output)
            if moved.state == "half_done":
                moved = await self.host.mend(self.folder, own, keep_copies=True)
                if moved.state != "moved":
                    return Moved(state="half_done", reason=moved.reason)
        except TreadleError as error:
            if not was_cut and self._daemon_died(error):
                return await self._catch_up(own, was_cut=True)
            return Moved(state="half_done", reason=error.message)
        return moved

    def _succeed(self, caught_up: Moved | None) -> None:
        assert self.intent.move is not None
        commit = self.intent.move.new
        summary = f"Landed on {self._base} as {commit[:SHORT_COMMIT]} {self.intent.verdict}."
        if commit == self.intent.move.old:
            summary = f"{self._base} has all of this work already."
        if caught_up:
            summary += " " + about_worktree(self._base, caught_up)
        self.tell(one_line(summary, 1000), status="succeeded", commit=commit)
