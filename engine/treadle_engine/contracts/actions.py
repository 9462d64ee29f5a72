"""Actions: what waits on the user. Standing rules answer approvals in advance."""

from datetime import datetime
from typing import Literal

from treadle_engine.contracts.agents import Choice
from treadle_engine.contracts.base import Authority, Model, Mutation, Name, PageRequest, Ref
from treadle_engine.contracts.evidence import ReportedDiff
from treadle_engine.contracts.relay_models import Intent

ActionKind = Literal[
    "approval",
    "question",
    "proposal",
    "reconcile",
    "recover_revert",
    "recover_landing",
    "kept_worktree",
]
ActionStatus = Literal["open", "resolved", "lapsed"]


class Question(Model):
    id: str
    text: str
    choices: list[Choice] = []
    takes_text: bool = True
    """An answer other than the choices is accepted."""


class Proposal(Model):
    """All that the user is shown of an agent's wish to address another thread."""

    delivery: str
    """The id of its receipt."""
    text: str
    intent: Intent
    target: str | None
    """A thread's id, or a foreign thread's locator. None for a new child."""
    target_title: str
    target_project: str
    """Its name."""
    other_project: bool = False
    target_revision: int | None
    target_changed_at: datetime | None = None
    """In place of that, for a foreign thread."""
    target_turn: str | None = None
    agent: str
    """The title of the target's agent."""
    agent_name: str = ""
    route: str | None = None
    model: str | None = None
    """Those of the target. None is the agent's own."""
    authority: Authority
    """What it would run under."""
    runs_commands: bool = False
    """The target has no model, and would run the text as a command."""
    child: bool = False
    """Allowing it makes the target, in a worktree of its own."""
    answer_returns: bool
    confirm_closed: bool = False
    """Allowing it is the user's word that the foreign thread is open in no other client."""
    asked_again: str | None = None
    """What changed in the target since the user was first asked."""
    digest: str
    """Of all the above. An approval is bound to it."""


class Action(Model):
    id: str
    kind: ActionKind
    thread: str
    run: str | None
    status: ActionStatus = "open"
    opened_at: datetime
    title: str
    detail: str = ""
    command: str | None = None
    folder: str | None = None
    diffs: list[ReportedDiff] = []
    questions: list[Question] = []
    proposal: Proposal | None = None
    options: list[str]
    """An approval takes `allow` and `deny`, and for a command `allow_thread` and `allow_project`.
    A question takes `answer` and `skip`. A reconciliation takes `arrived`, `resend` and `drop`.
    A proposal takes `allow` and `deny`."""
    labels: dict[str, str]
    """The words to show for each option."""
    decision: str | None = None
    """The option chosen."""
    answers: dict[str, str] = {}
    decided_by: str | None = None
    """An actor's id, or `authority`, `rule` or `history` when Treadle could decide."""
    outcome: str | None = None
    """A sentence that says how it was decided, or why it lapsed."""


class ListActions(PageRequest):
    thread: Ref | None = None


class ResolveAction(Mutation):
    action: Ref
    option: Name
    answers: dict[str, str] = {}
    """For `answer`: each question's id, with a choice's id or free text."""


class StandingRule(Model):
    """Allows one exact command in a project, or in one thread of it."""

    id: str
    command: str
    project: str
    thread: str | None
    created_at: datetime


class RevokeRule(Mutation):
    rule: Ref
