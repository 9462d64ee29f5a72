"""What happens to a message that may or may not have arrived: somebody decides, on record."""

from treadle_engine.contracts.access import Actor
from treadle_engine.delivery import deliveries
from treadle_engine.store.tables import ACTIONS, DELIVERIES, RUNS, SESSIONS, ActionRow, RunRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import actions
from treadle_engine.work.admission import admit_run
from treadle_engine.work.choices import Choice, Option

_RECONCILE = Choice(
    "reconcile",
    arrived=Option("It arrived", "You confirmed that the message arrived."),
    resend=Option("Send again", "You sent the message again."),
    drop=Option("Drop it", "You dropped the message."),
)


def ask_to_reconcile(tx: Transaction, run: RunRow) -> None:
    detail = (
        "Nothing shows whether it did, so Treadle will not send it again by itself. "
        "The agent may have begun to act on it."
    )
    _RECONCILE.ask(tx, run.thread, "Did this message reach the agent?", detail, run=run.id)


def reconcile(tx: Transaction, action: ActionRow, option: str, actor: Actor) -> None:
    _RECONCILE.resolve(tx, action, option, actor)
    if option == "resend":
        run = tx.get(RUNS, action.run)
        content = deliveries.content_of(tx, tx.get(DELIVERIES, run.delivery))
        admit_run(tx, run.thread, content, actor, follows=run.id)


def found_in_history(tx: Transaction, run: str) -> None:
    for action in actions.open_actions(tx, ACTIONS.c.run == run, ACTIONS.c.kind == "reconcile"):
        actions.resolve_action(
            tx, action, "arrived", "history", "The message is in the agent's own history."
        )
        tx.update(SESSIONS, action.thread, had_turn=True)
