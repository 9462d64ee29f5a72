"""One commit, landing, push or pull request under way, and the commit that each begins with."""

from typing import TYPE_CHECKING, Any

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_landing import Outcome
from treadle_engine.store.tables import ENVIRONMENTS, JOBS, EnvironmentRow
from treadle_engine.threads import jobs
from treadle_engine.threads.wording import counted
from treadle_engine.work.landing.intent import conflicted_paths, intent_of
from treadle_engine.work.landing.situation import Situation
from treadle_engine.work.landing.wording import naming, with_reason

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

SHORT_COMMIT = 8


async def require_tree(work: "Workshop", place: EnvironmentRow, seen: str | None) -> str | None:
    """The workspace's snapshot, if it is still the one that the user saw."""
    tree = (await work.hosts.of(place.host).snapshot(place.path)).tree
    if seen and tree != seen:
        message = "The files have changed since you saw them. Look at them again first."
        raise TreadleError(Code.STALE, message)
    return tree


class Act:
    def __init__(self, work: "Workshop", job: str) -> None:
        self.work = work
        self.db = work.store.db
        row = self.db.get(JOBS, job)
        self.job = job
        self.thread = row.thread
        self.environment = self.db.get(ENVIRONMENTS, row.environment)
        self.host = work.hosts.of(self.environment.host).landing
        self.folder = self.environment.path
        self.intent = intent_of(row)

    def tell(self, summary: str, **fields: Any) -> None:
        """The intent goes on record with it."""
        fields.setdefault("status", "running")
        self.work.jobs.update(self.job, intent=self.intent, summary=summary, **fields)

    def failure(self, code: Code, message: str, **fields: Any) -> TreadleError:
        self.work.jobs.update(self.job, intent=self.intent, **fields)
        return TreadleError(code, message)

    def require(self, outcome: Outcome, failed: str) -> str:
        self.work.jobs.write(self.job, outcome.output)
        if not outcome.ok:
            raise TreadleError(Code.GIT_FAILED, with_reason(failed, outcome.output))
        return outcome.result or ""

    async def commit_work(self) -> tuple[Situation, str]:
        """Returns how things stood before, and the commit that holds the work."""
        self.tell("Committing the work.")
        before = await Situation.read(self.work, self.thread)
        await require_tree(self.work, self.environment, jobs.read_job(self.db, self.job).tree)
        await self._require_no_markers()
        if not before.needs_commit:
            return before, before.standing.head or ""
        message, is_worktree = self.intent.message, self.environment.managed
        if is_worktree and before.standing.merging and message == before.message:
            message = f"Merge {self.environment.base} into {before.standing.branch or 'HEAD'}"
        paths = None if is_worktree else before.uncommitted
        outcome = await self.host.commit(self.folder, message, paths)
        commit = self.require(outcome, "Git or one of its hooks refused the commit")
        # A hook may have formatted the files.
        tree = await require_tree(self.work, self.environment, None)
        self.work.jobs.update(self.job, tree=tree)
        return before, commit

    async def _require_no_markers(self) -> None:
        suspects = conflicted_paths(self.db, self.environment.id)
        if paths := await self.host.marked(self.folder, self.environment.base, suspects):
            message = f"Conflict markers remain in {naming(paths)}. Nothing was committed."
            is_landing = self.db.get(JOBS, self.job).kind == "land"
            offers = ["send_back"] if is_landing else []
            raise self.failure(Code.MERGE_CONFLICT, message, paths=paths, offers=offers)


async def commit(work: "Workshop", job: str) -> None:
    act = Act(work, job)
    before, made = await act.commit_work()
    files = counted(len(before.uncommitted), "file") if before.uncommitted else "the merge"
    place = f" on {before.standing.branch}" if before.standing.branch else ""
    summary = f"Committed {files}{place} as {made[:SHORT_COMMIT]}."
    act.tell(summary, status="succeeded", commit=made, paths=before.uncommitted)


async def publish(work: "Workshop", job: str) -> None:
    """A push, and the pull request if one is wanted."""
    act = Act(work, job)
    before, head = await act.commit_work()
    branch, remote = before.standing.branch, before.standing.remote
    if branch is None or remote is None:
        raise TreadleError(Code.CONFLICT, "The workspace no longer has a branch and a remote.")
    act.tell(f"Pushing {branch} to {remote}.", commit=head, paths=before.uncommitted)
    act.require(await act.host.push(act.folder, remote, branch), f"The push to {remote} failed")
    if (request := act.intent.pull_request) is None:
        act.tell(f"Pushed {branch} to {remote}.", status="succeeded")
        return
    act.tell("Opening the pull request.")
    outcome = await act.host.open_pull_request(act.folder, branch, request)
    url = act.require(outcome, f"{branch} was pushed, but gh could not open the pull request")
    act.tell(f"The pull request for {branch} is open.", status="succeeded", url=url or None)
