"""The typed records of a journal, and their canonical JSON envelope.

Each `type` is a stored name, so it never changes. Nor does the default of any field within a
record, since a field that has its default is not stored. `tests/threads/stored_defaults.txt` pins
them. Encoding and decoding are pure.
"""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_args

from treadle_engine.contracts import events, limits
from treadle_engine.contracts.access import Role
from treadle_engine.contracts.actions import Action, ActionStatus
from treadle_engine.contracts.attachments import Attached
from treadle_engine.contracts.base import Authority, Model, Problem
from treadle_engine.contracts.evidence import Change, Skipped, Usage
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.narrative import Purpose
from treadle_engine.contracts.relay_models import Intent, RelayStatus
from treadle_engine.contracts.runs import DeliveryState, FinalStatus, Relayed, RunStatus

ENGINE = "engine"
Origin = Literal["stream", "hook", "transcript", "mcp"]


class UserMessage(Model):
    type: Literal["user_message"] = "user_message"
    message: str
    text: str
    attachments: list[Attached] = []
    steer: bool = False
    relayed: Relayed | None = None
    place: int
    """Its place in the queue."""


class Posted(Model):
    """Its sender is the record's actor."""

    type: Literal["posted"] = "posted"
    message: str
    purpose: Purpose
    text: str
    deliveries: list[tuple[str, str]]
    """Each recipient's address, with the id of its delivery."""
    reply_to: str | None = None
    expires_at: float | None = None
    relayed: Relayed | None = None


class PostedAgain(Model):
    type: Literal["posted_again"] = "posted_again"
    message: str
    delivery: str
    follows: str
    """The uncertain delivery that it takes over from."""


class RelayChanged(Model):
    """In the journal of the thread that sent it."""

    type: Literal["relay_changed"] = "relay_changed"
    delivery: str
    intent: Intent
    status: RelayStatus
    target_thread: str | None
    target_title: str
    child: bool = False
    text: str | None = None
    """Only the first has it."""


class RunAdmitted(Model):
    type: Literal["run_admitted"] = "run_admitted"
    follows: str | None = None


class RunStarted(Model):
    """Comes again when a run goes back to the queue before its message has left."""

    type: Literal["run_started"] = "run_started"
    number: int
    agent: str
    runs_commands: bool = False
    authority: Authority
    model: str | None = None
    route: str | None = None
    instruction_digests: dict[str, str] = {}


class RunMoved(Model):
    type: Literal["run_moved"] = "run_moved"
    status: RunStatus


class AttemptStarted(Model):
    type: Literal["attempt_started"] = "attempt_started"
    epoch: int
    carrier: str


class RunEnded(Model):
    type: Literal["run_ended"] = "run_ended"
    status: FinalStatus
    error: Problem | None = None
    turn_ended_at: float | None = None
    """After a crash, when the run was last heard of."""
    waited_seconds: float | None = None
    """For the user, as its host measured it. News of a question or an answer may travel late."""
    tree_before: str | None = None
    tree_after: str | None = None
    changes: list[Change] = []
    skipped: list[Skipped] = []
    usage: Usage | None = None

    @property
    def own_changes(self) -> list[Change]:
        return [change for change in self.changes if not change.meanwhile]


class ThreadChanged(Model):
    type: Literal["thread_changed"] = "thread_changed"
    settings: dict[str, Any]


class SessionLeft(Model):
    type: Literal["session_left"] = "session_left"
    recap: str


class DeliveryMoved(Model):
    type: Literal["delivery_moved"] = "delivery_moved"
    delivery: str
    state: DeliveryState
    steer: bool = False
    post: str | None = None
    reason: str | None = None


class ActionOpened(Model):
    type: Literal["action_opened"] = "action_opened"
    action: Action
    item: str | None = None
    """The tool call that it is about."""


class ActionClosed(Model):
    type: Literal["action_closed"] = "action_closed"
    action: str
    status: ActionStatus
    decision: str | None = None
    answers: dict[str, str] = {}
    decided_by: str | None = None
    outcome: str


class JobChanged(Model):
    type: Literal["job_changed"] = "job_changed"
    job: Job


class MemberChanged(Model):
    type: Literal["member_changed"] = "member_changed"
    member: str
    role: Role | None


class InboxChanged(Model):
    type: Literal["inbox_changed"] = "inbox_changed"
    epoch: int
    writers: list[str]


class NoteOffered(Model):
    """Comes again, with `piped`, once the agent's pipe has taken it."""

    type: Literal["note_offered"] = "note_offered"
    note: str
    digest: str
    epoch: int
    piped: bool = False


class Branched(Model):
    type: Literal["branched"] = "branched"
    source: str
    text: str
    """Says where it came from and what its agent knows, for the narrative."""


Observation = (
    events.TextAdded
    | events.ToolUpdated
    | events.PlanUpdated
    | events.UsageUpdated
    | events.NoteAdded
    | events.UnknownEvent
)

_FAMILIES: dict[str, tuple[type[Model], ...]] = {
    "message": (UserMessage, Posted),
    "observation": get_args(Observation),
    "run": (RunAdmitted, RunStarted, RunMoved),
    "attempt": (AttemptStarted,),
    "turn": (events.TurnStarted, events.TurnEnded),
    "receipt": (RunEnded,),
    "control": (
        ThreadChanged,
        SessionLeft,
        DeliveryMoved,
        PostedAgain,
        RelayChanged,
        ActionOpened,
        ActionClosed,
        JobChanged,
        MemberChanged,
        InboxChanged,
        NoteOffered,
        Branched,
    ),
}
_FAMILY_OF = {body: family for family, bodies in _FAMILIES.items() for body in bodies}
_TYPE_OF: dict[type[Model], str] = {body: body.model_fields["type"].default for body in _FAMILY_OF}
_BODY_OF = {name: body for body, name in _TYPE_OF.items()}

_CANONICAL = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, check_circular=False
)

BodyT = TypeVar("BodyT", bound=Model, covariant=True)


class Record(NamedTuple, Generic[BodyT]):
    thread: str
    number: int
    at: float
    actor: str
    body: BodyT
    run: str | None = None
    attempt: str | None = None
    origin: Origin | None = None

    @property
    def family(self) -> str:
        return _FAMILY_OF[type(self.body)]

    @property
    def type(self) -> str:
        return _TYPE_OF[type(self.body)]


def encode(record: Record[Model], write_blob: Callable[[bytes], str]) -> str:
    """The same as `canonical` gives for the whole envelope, whose keys stand here in order."""
    thread, number, at, actor, body, run, attempt, origin = record
    model = type(body)
    text = canonical(
        model.__pydantic_serializer__.to_python(body, mode="json", exclude_defaults=True)
    )
    if len(encoded := text.encode()) > limits.INLINE_BODY_BYTES:
        content = f'"blob":"{write_blob(encoded)}"'
    else:
        content = f'"body":{text}'
    first, last = _shared_members(actor, at, attempt, origin, run, thread)
    return (
        f'{{{first},{content},"family":"{_FAMILY_OF[model]}","number":{number},'
        f'{last},"type":"{_TYPE_OF[model]}","v":1}}'
    )


@lru_cache(maxsize=64, typed=True)
def _shared_members(
    actor: str, at: float, attempt: str | None, origin: str | None, run: str | None, thread: str
) -> tuple[str, str]:
    """They are the same for all records of a batch."""
    first = _members(actor=actor, at=at, attempt=attempt)
    return first, _members(origin=origin, run=run, thread=thread)


def _members(**values: object) -> str:
    return canonical({name: value for name, value in values.items() if value is not None})[1:-1]


def whole_envelope(text: str, read_blob: Callable[[str], bytes]) -> dict[str, Any]:
    """With its body in it, also where that is kept as a blob."""
    envelope: dict[str, Any] = json.loads(text)
    if "blob" in envelope:
        envelope["body"] = json.loads(read_blob(envelope.pop("blob")))
    return envelope


def decode(text: str, read_blob: Callable[[str], bytes]) -> Record[Model]:
    envelope = whole_envelope(text, read_blob)
    fields = envelope["body"]
    if body_type := _BODY_OF.get(envelope["type"]):
        body = body_type.model_validate(fields)
    else:
        body = events.UnknownEvent(name=envelope["type"], body=canonical(fields))
    return Record(
        thread=envelope["thread"],
        number=envelope["number"],
        at=envelope["at"],
        actor=envelope["actor"],
        body=body,
        run=envelope.get("run"),
        attempt=envelope.get("attempt"),
        origin=envelope.get("origin"),
    )


def canonical(value: object) -> str:
    return _CANONICAL.encode(value)
