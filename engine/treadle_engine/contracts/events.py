"""What an agent does, in Treadle's own words. Adapters turn wire messages into these.

Events are stored, so each `type` is a fixed name. `item` is an id that the adapter chooses: unique
within a turn, and the same for all events about one message, thought or tool call.
"""

import time
from typing import Annotated, Literal

from pydantic import Field

from treadle_engine.contracts.actions import Question
from treadle_engine.contracts.agents import SessionOption, SlashCommand
from treadle_engine.contracts.base import Model, Problem
from treadle_engine.contracts.evidence import ReportedDiff, Usage

ToolKind = Literal["command", "edit", "read", "search", "fetch", "proposal", "other"]
ToolStatus = Literal["running", "completed", "failed", "declined", "stopped"]
NoteLevel = Literal["info", "warning", "error"]


class PlanStep(Model):
    text: str
    status: Literal["pending", "in_progress", "completed"]


class MessageArrived(Model):
    """The agent's own proof that it has a prompt or a steer. It precedes what that caused."""

    type: Literal["message_arrived"] = "message_arrived"
    message: str


class TurnStarted(Model):
    """Only from an agent that has its own id for the exchange."""

    type: Literal["turn_started"] = "turn_started"
    turn: str


class TextAdded(Model):
    """More text for a message, a thought, or the output of the tool call `item`."""

    type: Literal["text_added"] = "text_added"
    item: str
    channel: Literal["message", "reasoning", "output"]
    text: str
    replace: bool = False
    """The text so far is withdrawn. Adapters send only what is new wherever they can."""


class ToolUpdated(Model):
    """Starts or changes a tool call. A field that is None stays as it was."""

    type: Literal["tool_updated"] = "tool_updated"
    item: str
    tool: ToolKind | None = None
    title: str | None = None
    status: ToolStatus | None = None
    command: str | None = None
    exit_code: int | None = None
    paths: list[str] | None = None
    """Here and in `diffs`, relative to the workspace where they lie inside it."""
    diffs: list[ReportedDiff] | None = None
    at: float = Field(default_factory=time.time)
    """By the host's clock, which is also the clock of its files."""
    allowed_at: float | None = None
    """When its approval reached the agent, by the same clock."""


class PlanUpdated(Model):
    type: Literal["plan_updated"] = "plan_updated"
    steps: list[PlanStep]


class ApprovalAsked(Model):
    type: Literal["approval_asked"] = "approval_asked"
    request: str
    item: str | None = None
    tool: ToolKind
    title: str
    reason: str = ""
    command: str | None = None
    folder: str | None = None
    diffs: list[ReportedDiff] = []
    inside_workspace: bool = False
    """It names files, and with links resolved all lie in the workspace and outside `.git`."""


class QuestionAsked(Model):
    type: Literal["question_asked"] = "question_asked"
    request: str
    questions: list[Question]


class RequestWithdrawn(Model):
    """The agent no longer waits for an approval or an answer."""

    type: Literal["request_withdrawn"] = "request_withdrawn"
    request: str


class UsageUpdated(Model):
    """A field that is None stays as it was."""

    type: Literal["usage_updated"] = "usage_updated"
    usage: Usage


class SessionUpdated(Model):
    """What the session offers now. A field that is None stays as it was."""

    type: Literal["session_updated"] = "session_updated"
    commands: list[SlashCommand] | None = None
    options: list[SessionOption] | None = None


class NoteAdded(Model):
    """A remark by the agent's program, such as that it is waiting for the network."""

    type: Literal["note_added"] = "note_added"
    level: NoteLevel
    text: str
    item: str | None = None
    """A later note with the same item replaces this one."""


class UnknownEvent(Model):
    type: Literal["unknown_event"] = "unknown_event"
    name: str
    body: str


class TurnSpan(Model):
    """By the host's clock. The engine's may differ, and may hear of the end hours later."""

    began: float
    ended: float
    waited: float = 0
    """Seconds in which an approval or a question was open."""


class TurnEnded(Model):
    """One for each prompt, unless the agent exits first.

    After a stop it comes only once the turn's commands have ended. An error's code is
    `sign_in_required` or `agent_failed`.
    """

    type: Literal["turn_ended"] = "turn_ended"
    outcome: Literal["succeeded", "failed", "cancelled"]
    error: Problem | None = None
    span: TurnSpan | None = None


class AgentExited(Model):
    """A carrier's last event, sent once its whole process tree is gone, whatever ended it."""

    type: Literal["agent_exited"] = "agent_exited"
    message: str
    """A sentence with the cause or the exit status, followed by the end of its stderr."""
    span: TurnSpan | None = None
    """Of the turn that this cuts short, if the host saw it end."""


AgentEvent = Annotated[
    MessageArrived
    | TurnStarted
    | TextAdded
    | ToolUpdated
    | PlanUpdated
    | ApprovalAsked
    | QuestionAsked
    | RequestWithdrawn
    | UsageUpdated
    | SessionUpdated
    | NoteAdded
    | UnknownEvent
    | TurnEnded
    | AgentExited,
    Field(discriminator="type"),
]
