"""Where the parts that work in a workspace take part in a run's life."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.actions import ActionKind
from treadle_engine.contracts.jobs import Job, JobKind, JobOffer, Taken
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.runs import Hold
from treadle_engine.store.tables import ActionRow, RunRow, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads.records import RunEnded

OfferChange = Callable[[Transaction], Taken]
Decision = Callable[[Transaction], object]
CheckedDecider = Callable[[ActionRow, str, Actor], AbstractAsyncContextManager[Decision]]


class Advice(NamedTuple):
    blockers: list[Finding] = []
    warnings: list[Finding] = []


@dataclass
class Hooks:
    advisers: list[Callable[[ThreadRow], Awaitable[Advice]]] = field(default_factory=list)
    """Add to a thread's preflight. They are asked at each send, so they must be quick."""
    warners: list[Callable[[ThreadRow], Awaitable[list[Finding]]]] = field(default_factory=list)
    """Add only warnings, and so are asked only for a preflight that is shown."""
    gates: list[Callable[[Reader, ThreadRow], Hold | None]] = field(default_factory=list)
    """Keep a thread's next run in the queue. Any commit that publishes a thread asks again."""
    on_queued: list[Callable[[ThreadRow], None]] = field(default_factory=list)
    """When the dispatcher meets a thread whose run a gate keeps. It may meet it many times."""
    briefers: list[Callable[[Transaction, ThreadRow], str | None]] = field(default_factory=list)
    """Give what the agent should hear beside its next prompt, in the commit of the intent."""
    on_prompted: list[Callable[[str], None]] = field(default_factory=list)
    """Once the pipe of that run's agent has taken the prompt."""
    before_receipt: list[Callable[[RunRow, RunEnded], Awaitable[Callable[[Transaction], None]]]] = (
        field(default_factory=list)
    )
    """Look at the host, and return a change for the commit that ends the run. They never raise."""
    on_receipt: list[Callable[[Transaction, RunRow, RunEnded], None]] = field(default_factory=list)
    """In the commit that ends a run that had started."""
    offers: dict[tuple[JobKind, JobOffer], Callable[[Job, Actor], Awaitable[OfferChange]]] = field(
        default_factory=dict
    )
    """Prepare what a job offers, and return the change that is committed for it."""
    deciders: dict[ActionKind, Callable[[Transaction, ActionRow, str, Actor], None]] = field(
        default_factory=dict
    )
    """Close an action with the option that was chosen."""
    checked_deciders: dict[ActionKind, CheckedDecider] = field(default_factory=dict)
    """Like `deciders`, for a decision that has to ask the host first. It is committed inside."""

    def hold_of(self, db: Reader, thread: ThreadRow) -> Hold | None:
        return next(filter(None, (gate(db, thread) for gate in self.gates)), None)
