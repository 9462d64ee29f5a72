"""Outside carriers: clients that run an agent themselves, and tell Treadle what it does."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_serializer

from treadle_engine.contracts import events, limits
from treadle_engine.contracts.base import Authority, Model, Mutation, Name, Ref, Request, Timeout
from treadle_engine.contracts.host import Prompt
from treadle_engine.contracts.runs import DeliveryState, RunStatus

# The largest whole number that every JSON reader keeps exact.
Counter = Annotated[int, Field(ge=0, lt=2**53)]

# Nothing here speaks for the user or decides an action, and only `attempt.settle` ends a turn.
Observed = Annotated[
    events.MessageArrived
    | events.TurnStarted
    | events.TextAdded
    | events.ToolUpdated
    | events.PlanUpdated
    | events.ApprovalAsked
    | events.QuestionAsked
    | events.RequestWithdrawn
    | events.UsageUpdated
    | events.NoteAdded
    | events.UnknownEvent,
    Field(discriminator="type"),
]


class NewCarriedThread(Mutation):
    project: Ref
    title: Name | None = None
    agent: Name | None = None
    """What to call the agent. By default the carrier's own name."""
    worktree: bool = False


class AssignCarrier(Mutation):
    thread: Ref
    carrier: Name | None = None
    """A client's name. Without one, an agent that Treadle starts goes on from a recap."""
    agent: Name | None = None
    """That agent, or what to call the client's."""


class AdmitRun(Mutation):
    thread: Ref
    text: str
    """Shown as the caller's words."""


class StartAttempt(Request):
    thread: Ref
    timeout: Timeout = limits.WAIT_SECONDS


class Attempt(Model):
    id: str
    thread: str
    run: str
    status: RunStatus
    """Its run's. Only while that is `starting` is there a turn to start."""
    message: str
    """The id that `message_arrived` gives back."""
    delivery: DeliveryState
    epoch: int
    checkpoint: int
    """The number of the last batch that was committed."""
    revision: int
    position: str
    """What the carrier stored with that batch."""
    session: str | None
    """The agent's own session, as it was last attached to this thread."""
    workspace: str
    authority: Authority
    model: str | None


class NextAttempt(Model):
    attempt: Attempt | None
    """None when the time ran out."""


class ClaimAttempt(Mutation):
    attempt: Ref


class Fenced(Model):
    attempt: Ref
    epoch: Counter
    """From `attempt.claim`."""


class StartTurn(Mutation, Fenced):
    pass


class Turn(Prompt):
    thread: str


class AttachSession(Mutation, Fenced):
    session: Name


class Observe(Mutation, Fenced):
    revision: Counter
    checkpoint: Annotated[Counter, Field(ge=1)]
    """This batch's number. One that is not above the stored checkpoint is a replay."""
    position: str = Field(default="", max_length=limits.POSITION_CHARS)
    """Where to go on reading, such as an offset in a transcript, for whoever takes over."""
    origin: Literal["stream", "hook", "transcript", "mcp"] = "stream"
    events: list[Observed]

    @field_serializer("events")
    def _as_given(self, batch: list[Observed]) -> list[dict[str, Any]]:
        """A tool call's time is now by default, which would make a retry another request."""
        return [
            event.model_dump(mode="json", exclude_unset=True) | {"type": event.type}
            for event in batch
        ]


class Checkpoint(Model):
    checkpoint: int
    revision: int
    replayed: bool


class WaitForOrders(Request, Fenced):
    requests: list[Name] = Field(default=[], max_length=limits.OPEN_REQUESTS)
    """The approvals and questions whose answers the agent waits for."""
    timeout: Timeout = limits.WAIT_SECONDS


class Decision(Model):
    request: str
    allow: bool
    """False also for a question that was skipped, and for whatever lapsed."""
    answers: dict[str, str]


class Orders(Model):
    stop: bool
    """End the turn now, and settle."""
    decisions: list[Decision]


class Settle(Mutation, Fenced):
    outcome: Literal["succeeded", "failed", "cancelled", "interrupted"]
    error: str = Field(default="", max_length=limits.AGENT_STDERR_CHARS)
    """What went wrong, for the user."""
