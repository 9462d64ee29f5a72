"""What the engine promises, said as simply as possible, for the state machine to hold it to."""

from dataclasses import dataclass, field

from treadle_engine.contracts import limits

UNDER_CLAIM = ("claimed", "dispatching")
STARTED = ("starting", "running", "stopping")
LIVE = ("queued", *STARTED)


@dataclass(eq=False)
class Thread:
    id: str
    owner: "Thread | None"
    archived_at: float | None = None
    deleted: bool = False
    followed_to: int = 0

    @property
    def active(self):
        return self.archived_at is None and not self.deleted

    def is_under(self, other):
        return self is other or (self.owner is not None and self.owner.is_under(other))


@dataclass(eq=False)
class Claim:
    id: str
    holder: str
    ends_at: float


@dataclass(eq=False)
class Letter:
    """One message for one recipient."""

    message: str
    thread: Thread
    sender: str
    recipient: str
    expires_at: float | None = None
    state: str = "pending"
    claim: Claim | None = None


@dataclass(eq=False)
class Run:
    id: str
    thread: Thread
    status: str = "queued"
    held: bool = False
    arrived: bool = False
    decided: bool = False
    lease_ends_at: float = 0
    hold: "Hold | None" = None


@dataclass(eq=False)
class Hold:
    """What a carrier has after claiming an attempt. Only the one that its run has may write."""

    run: Run
    attempt: str
    message: str
    epoch: int
    checkpoint: int
    revision: int


@dataclass(eq=False)
class Watch:
    id: str
    run: Run
    notify: Thread


@dataclass
class Model:
    clock: object
    threads: list = field(default_factory=list)
    letters: list = field(default_factory=list)
    runs: list = field(default_factory=list)
    watches: list = field(default_factory=list)

    def kept_threads(self):
        return [thread for thread in self.threads if not thread.deleted]

    def letters_that_are(self, *states):
        return [each for each in self.letters if each.state in states and not each.thread.deleted]

    def runs_that_are(self, *statuses, thread=None):
        return [
            run
            for run in self.runs
            if run.status in statuses and not run.thread.deleted and thread in (None, run.thread)
        ]

    def on_offer(self, recipient):
        pending = self.letters_that_are("pending")
        return [each for each in pending if each.recipient == recipient and each.thread.active]

    def held_by(self, claim):
        return [each for each in self.letters_that_are(*UNDER_CLAIM) if each.claim is claim]

    def next_run(self, thread):
        started = self.runs_that_are(*STARTED, thread=thread)
        queued = [run for run in self.runs_that_are("queued", thread=thread) if not run.held]
        return next(iter(started + (queued if thread.active else [])), None)

    def renew(self, run):
        if run.status != "stopping":
            run.lease_ends_at = self.clock.awake() + limits.CLAIM_SECONDS

    def stop(self, run):
        self._hold_queue(run.thread)
        if run.status == "starting":
            run.status, run.hold = "cancelled", None
        else:
            run.status = "stopping"
            run.lease_ends_at = self.clock.awake() + limits.STOP_SECONDS

    def end(self, run, outcome):
        was = run.status
        if outcome == "succeeded" and run.arrived:
            run.status = "succeeded"
        elif was == "stopping":
            run.status = "cancelled"
        elif outcome == "failed" or was == "starting":
            run.status = "failed"
        else:
            run.status = outcome if run.arrived else "uncertain"
        run.hold = None
        if run.status != "succeeded" and was != "stopping":
            self._hold_queue(run.thread)

    def let_time_act(self):
        now, awake = self.clock.now(), self.clock.awake()
        for letter in self.letters_that_are(*UNDER_CLAIM):
            if letter.claim.ends_at <= awake:
                letter.state = "uncertain"
        for letter in self.letters_that_are("pending"):
            if letter.expires_at and letter.expires_at <= now:
                letter.state = "expired"
        for run in self.runs_that_are(*STARTED):
            if run.lease_ends_at <= awake:
                self._lose_carrier(run)
        for run in self.runs_that_are("running"):
            if now - (run.thread.archived_at or now) >= limits.ARCHIVE_GRACE_SECONDS:
                self.stop(run)

    def restart(self):
        for letter in self.letters_that_are(*UNDER_CLAIM):
            letter.state = "pending" if letter.state == "claimed" else "uncertain"
        for letter in self.letters:
            letter.claim = None
        for run in self.runs_that_are(*STARTED):
            run.hold = None
            self.renew(run)
            if not run.arrived:
                self._lose_carrier(run)
        self.let_time_act()

    def _lose_carrier(self, run):
        if run.status == "starting":
            run.status, run.hold = "queued", None
        else:
            self.end(run, "interrupted")

    def _hold_queue(self, thread):
        for run in self.runs_that_are("queued", thread=thread):
            run.held = True
