"""Where a thread's work stands, and so what can be done with it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_landing import Standing
from treadle_engine.contracts.landing import WorkOffer
from treadle_engine.store.tables import ENVIRONMENTS, THREADS, EnvironmentRow, ThreadRow
from treadle_engine.work.landing.share import share_of

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_OFFERS: tuple[WorkOffer, ...] = ("commit", "land", "push", "pull_request")


@dataclass(frozen=True)
class Situation:
    thread: ThreadRow
    environment: EnvironmentRow
    standing: Standing
    uncommitted: list[str]
    """In the user's own folder, only the thread's files."""
    with_your_edits: list[str] = field(default_factory=list)

    @classmethod
    async def read(cls, work: "Workshop", thread_id: str) -> Self:
        db = work.store.db
        thread = db.get(THREADS, thread_id)
        environment = db.get(ENVIRONMENTS, thread.environment)
        if environment.state != "ready":
            return cls(thread, environment, Standing(), [])
        host = work.hosts.of(environment.host)
        standing = await host.landing.standing(environment.path, environment.base)
        if environment.managed:
            return cls(thread, environment, standing, standing.uncommitted)
        own, mixed = await share_of(work, thread, environment.path, standing.uncommitted)
        return cls(thread, environment, standing, sorted(own), sorted(mixed))

    @property
    def needs_commit(self) -> bool:
        return bool(self.uncommitted or (self.environment.managed and self.standing.merging))

    @property
    def unlanded(self) -> bool:
        return bool(self.environment.managed and (self.uncommitted or self.standing.ahead))

    @property
    def message(self) -> str:
        return self.thread.title or "Update files"

    @property
    def offers(self) -> list[WorkOffer]:
        return [offer for offer in _OFFERS if self.refusal(offer) is None]

    def refusal(self, offer: WorkOffer) -> TreadleError | None:
        if self.thread.archived_at is not None:
            return TreadleError(Code.THREAD_ARCHIVED, "The thread is archived. Unarchive it first.")
        if self.environment.state != "ready":
            return TreadleError(Code.CONFLICT, "The thread's worktree is not ready yet.")
        if not self.standing.is_repository:
            return _unsupported(f"There is no git repository at {self.environment.path}.")
        if offer == "commit":
            return None if self.needs_commit else _nothing("commit")
        return self._against_landing() if offer == "land" else self._against_publishing(offer)

    def obstacle(self, offer: WorkOffer) -> TreadleError | None:
        """What the user must put right first. The offer stays, so that they learn of it."""
        if offer == "commit":
            return None
        if stranded := ", ".join(self.standing.stranded):
            message = f"The submodule {stranded} is at a commit that no remote has. Push it first."
            return TreadleError(Code.CONFLICT, message)
        if mixed := ", ".join(self.with_your_edits):
            message = (
                f"Edits that are not this thread's would be published too, in {mixed}. "
                "Look at them, and commit first."
            )
            return TreadleError(Code.CONFLICT, message)
        return None

    def _against_landing(self) -> TreadleError | None:
        base = self.environment.base
        if not self.environment.managed:
            return _unsupported("This thread works in the project's own folder. Commit instead.")
        if not self.standing.base_is_branch:
            return _unsupported(
                f"The worktree's base, {base or 'a commit'}, is not a local branch, so there is "
                "nowhere to land. Push its branch instead."
            )
        if self.standing.branch == base:
            return _unsupported(f"The worktree has {base} itself checked out. Commit instead.")
        return None if self.unlanded else _nothing(f"land: {base} has all of this thread's work")

    def _against_publishing(self, offer: WorkOffer) -> TreadleError | None:
        standing = self.standing
        if standing.branch is None:
            return _unsupported("The workspace is on no branch, so there is none to push.")
        if standing.remote is None:
            return _unsupported(
                "The repository has no remote to push to. Add one with `git remote add origin URL`."
            )
        if offer == "push":
            return None if self.needs_commit or standing.unpushed else _nothing("push")
        if not standing.has_gh:
            return _unsupported(
                "A pull request is opened with GitHub's gh, which is not installed."
            )
        has_work = self.unlanded or not self.environment.managed
        return None if has_work else _nothing("open a pull request for")


def _unsupported(message: str) -> TreadleError:
    return TreadleError(Code.UNSUPPORTED, message)


def _nothing(what: str) -> TreadleError:
    return TreadleError(Code.CONFLICT, f"There is nothing to {what}.")
