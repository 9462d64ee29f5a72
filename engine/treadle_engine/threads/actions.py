"""Durable actions: opened once, and closed once."""

from treadle_engine.contracts.actions import Action
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import ACTIONS, ITEMS, NOTICES, ActionRow
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads import journal, notices
from treadle_engine.threads.folding import action_id
from treadle_engine.threads.items import read_fields
from treadle_engine.threads.records import ENGINE, ActionClosed, ActionOpened
from treadle_engine.threads.wording import one_line

IS_OPEN = ACTIONS.c.status == "open"
IS_PROPOSAL = ACTIONS.c.kind == "proposal"


def open_actions(db: Reader, *conditions: Condition) -> list[ActionRow]:
    return db.all(ACTIONS, IS_OPEN, *conditions, order=ACTIONS.c.ordinal)


def read_action(db: Reader, row: ActionRow) -> Action:
    item = db.get(ITEMS, row.thread, action_id(row.id))
    return Action.model_validate(read_fields(item)["action"])


def subject_of(action: Action) -> str:
    """What it is about, in one line."""
    files = ", ".join(diff.path for diff in action.diffs)
    questions = " ".join(question.text for question in action.questions)
    proposed = action.proposal.text if action.proposal else ""
    return one_line(action.command or files or questions or proposed or action.detail)


def open_action(
    tx: Transaction,
    action: Action,
    *,
    attempt: str | None = None,
    request: str | None = None,
    item: str | None = None,
) -> ActionRow:
    """The record holds all that the user is shown, and so all that they decide on."""
    opened = ActionOpened(action=action, item=item)
    journal.append(tx, action.thread, opened, run=action.run, attempt=attempt)
    tx.insert(
        ACTIONS,
        id=action.id,
        thread=action.thread,
        run=action.run,
        attempt=attempt,
        request=request,
        kind=action.kind,
        status="open",
    )
    text = ": ".join(filter(None, [action.title, subject_of(action)]))
    notices.notify(tx, action.thread, action.id, "needs_you", text, action_id(action.id))
    _publish(tx, action.thread)
    return tx.get(ACTIONS, action.id)


def require_open(db: Reader, row: ActionRow) -> None:
    if row.kind == "proposal" and row.decision == "allow":
        message = "That proposal was allowed already, and an approval is used only once."
        raise TreadleError(Code.APPROVAL_USED, message)
    if row.status != "open":
        message = f"That action is no longer open. {read_action(db, row).outcome}"
        raise TreadleError(Code.CONFLICT, message)


def close_action(tx: Transaction, closed: ActionClosed, actor: str = ENGINE) -> None:
    row = tx.get(ACTIONS, closed.action)
    require_open(tx, row)
    journal.append(tx, row.thread, closed, run=row.run, attempt=row.attempt, actor=actor)
    tx.update(ACTIONS, row.id, status=closed.status, decision=closed.decision)
    notices.withdraw(tx, NOTICES.c.id == row.id)
    _publish(tx, row.thread)


def resolve_action(
    tx: Transaction,
    row: ActionRow,
    option: str,
    by: str,
    outcome: str,
    answers: dict[str, str] | None = None,
) -> None:
    closed = ActionClosed(
        action=row.id,
        status="resolved",
        decision=option,
        answers=answers or {},
        decided_by=by,
        outcome=outcome,
    )
    close_action(tx, closed, by)


def lapse_actions(tx: Transaction, why: str, *conditions: Condition) -> None:
    for row in open_actions(tx, *conditions):
        close_action(tx, ActionClosed(action=row.id, status="lapsed", outcome=why))


def _publish(tx: Transaction, thread: str) -> None:
    tx.publish("actions")
    tx.publish("thread", thread)
