"""Which two snapshots each scope compares, and whose each change between them is."""

from dataclasses import dataclass, field

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.host import Host, Snapshot
from treadle_engine.contracts.host_review import Layer
from treadle_engine.contracts.jobs import JobKind
from treadle_engine.contracts.review import Changes
from treadle_engine.store.tables import ENVIRONMENTS, JOBS, RUNS, RunRow, ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import jobs, runs
from treadle_engine.threads.records import RunEnded
from treadle_engine.work.attribution import has_own_worktree
from treadle_engine.work.review.intent import intent_of
from treadle_engine.work.review.tables import MARKS

NOTHING = Changes(before=None, after=None, run=None, items=[], skipped=[])


def names_of(change: Change) -> list[str]:
    return [change.old_path, change.path] if change.old_path else [change.path]


def receipt_of(db: Reader, run: RunRow) -> RunEnded:
    if (record := runs.receipt_of(db, run)) is None:
        message = "The run has not ended, so its changes are not known yet. Wait for it first."
        raise TreadleError(Code.CONFLICT, message)
    return record.body


def of_run(db: Reader, run: RunRow) -> Changes:
    receipt = receipt_of(db, run)
    return Changes(
        before=receipt.tree_before,
        after=receipt.tree_after,
        run=run.id,
        items=receipt.changes,
        skipped=receipt.skipped,
    )


@dataclass
class _History:
    """What a thread's runs did since its work was last handed over."""

    first: str | None = None
    last: str | None = None
    layers: list[Layer] = field(default_factory=list)
    """Each of its own files, as it was before the first run that changed it."""
    own: set[str] = field(default_factory=set)
    reported: set[str] = field(default_factory=set)

    def add(self, receipt: RunEnded) -> None:
        self.last = receipt.tree_after or self.last
        if not (receipt.tree_before and receipt.changes):
            return
        self.first = self.first or receipt.tree_before
        own = [change for change in receipt.changes if not change.meanwhile]
        self.reported.update(change.path for change in own if change.reported)
        if new := {name for change in own for name in names_of(change)} - self.own:
            self.own |= new
            self.layers.append(Layer(tree=receipt.tree_before, paths=sorted(new)))


class Scopes:
    """Of one thread, at one moment."""

    def __init__(self, db: Reader, host: Host, thread: ThreadRow) -> None:
        self._host = host
        self._environment = db.get(ENVIRONMENTS, thread.environment)
        self._is_alone = has_own_worktree(db, thread)
        self._mark = db.find(MARKS, thread.id)
        self._history = _read_history(db, thread, managed=self._environment.managed)

    async def now(self) -> Snapshot:
        """A folder that is retired or gone is shown as the last run or revert left it."""
        last = self._history.last
        if self._environment.state != "ready":
            return Snapshot(tree=last)
        snapshot = await self._host.snapshot(self._environment.path)
        return snapshot if snapshot.tree else snapshot.model_copy(update={"tree": last})

    async def all(self, now: Snapshot) -> Changes:
        if now.tree is None:
            return NOTHING.model_copy(update={"skipped": now.skipped})
        return await self._between(await self._start(now.tree), now)

    async def all_with(self, receipt: RunEnded) -> list[Change]:
        """As `all` will be once this receipt is on record."""
        if self._history.first is None and not self._environment.managed:
            return receipt.changes
        self._history.add(receipt)
        return (await self.all(Snapshot(tree=receipt.tree_after))).items

    async def unreviewed(self, now: Snapshot) -> Changes:
        if self._mark is None or now.tree is None:
            return await self.all(now)
        changes = await self._between(self._mark.tree, now)
        if not (self._environment.managed and changes.items):
            return changes
        # What a merge of the base brought into the worktree is not the thread's to answer for.
        work = self._history.own.union(*map(names_of, (await self.all(now)).items))
        items = [change for change in changes.items if not work.isdisjoint(names_of(change))]
        return changes.model_copy(update={"items": items})

    async def _start(self, now: str) -> str:
        environment, history = self._environment, self._history
        if environment.managed and environment.base and await self._is_checked_out():
            at_base = await self._host.review.at_base(environment.path, environment.base, now)
            if at_base:
                return at_base
        if history.first is None:
            return now
        return await self._host.review.compose(history.first, history.layers)

    async def _is_checked_out(self) -> bool:
        path, state = self._environment.path, self._environment.state
        return state == "ready" and all(await self._host.folders_exist([path]))

    async def _between(self, before: str, now: Snapshot) -> Changes:
        assert now.tree
        files = []
        if before != now.tree:
            files = await self._host.changes(self._environment.path, before, now.tree)
        items = [self._attributed(file.change) for file in files]
        return Changes(before=before, after=now.tree, run=None, items=items, skipped=now.skipped)

    def _attributed(self, change: Change) -> Change:
        is_own = self._is_alone or not self._history.own.isdisjoint(names_of(change))
        reported = change.path in self._history.reported
        return change.model_copy(update={"reported": reported, "meanwhile": not is_own})


def handover_kind(*, managed: bool) -> JobKind:
    """Work leaves a worktree by landing, and the user's own folder by a commit."""
    return "land" if managed else "commit"


def _read_history(db: Reader, thread: ThreadRow, *, managed: bool) -> _History:
    _, since = _last_job(db, thread, handover_kind(managed=managed))
    history, last_at = _History(), since
    for run in db.all(RUNS, RUNS.c.thread == thread.id, order=RUNS.c.receipt_record):
        if (receipt := runs.receipt_of(db, run)) and receipt.at > since:
            history.add(receipt.body)
            last_at = receipt.at
    revert, reverted_at = _last_job(db, thread, "revert")
    if revert and reverted_at > last_at:
        history.last = intent_of(db, revert).after
    return history


def _last_job(db: Reader, thread: ThreadRow, kind: JobKind) -> tuple[str | None, float]:
    """The last one of its kind that succeeded, and when."""
    wanted = (JOBS.c.thread == thread.id, JOBS.c.kind == kind, JOBS.c.status == "succeeded")
    if (row := db.first(JOBS, *wanted, order=JOBS.c.ordinal.desc())) is None:
        return None, 0
    ended_at = jobs.describe(row).ended_at
    return row.id, ended_at.timestamp() if ended_at else 0
