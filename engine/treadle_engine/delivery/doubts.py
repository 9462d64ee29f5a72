"""A message that may or may not have reached its recipient: somebody decides, on record."""

from treadle_engine.contracts.access import USER, Actor
from treadle_engine.contracts.actions import Action
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.mail import name_of
from treadle_engine.delivery import deliveries, posts
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import DELIVERIES, POSTS, ActionRow, DeliveryRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.threads import actions
from treadle_engine.threads.wording import one_line

_LABELS = {"arrived": "It arrived", "resend": "Send again", "drop": "Drop it"}
_OUTCOMES = {
    "arrived": "confirmed that the message arrived.",
    "resend": "sent the message again.",
    "drop": "dropped the message.",
}
_QUOTED_CHARS = 120


def doubt(tx: Transaction, row: DeliveryRow, reason: str) -> None:
    deliveries.move(tx, row.id, "uncertain", reason=reason)
    quoted = one_line(posts.text_of(tx, tx.get(POSTS, row.post)), _QUOTED_CHARS)
    labels = {key: label for key, label in _LABELS.items() if key != "resend" or not row.withdrawn}
    action = Action(
        id=new_id(),
        kind="reconcile",
        thread=row.required_thread,
        run=None,
        opened_at=moment(tx.now),
        title=f"Did this message reach {name_of(row.recipient)}?",
        detail=f"“{quoted}” {reason} It may have been acted on, so Treadle will not send it "
        "again by itself.",
        options=list(labels),
        labels=labels,
    )
    actions.open_action(tx, action, request=row.id)


def decide(tx: Transaction, action: ActionRow, option: str, actor: Actor) -> None:
    row = tx.get(DELIVERIES, action.request)
    who = "You" if actor.id == USER.id else name_of(actor.id)
    actions.resolve_action(tx, action, option, actor.id, f"{who} {_OUTCOMES[option]}")
    if option == "arrived":
        deliveries.move(tx, row.id, "delivered", actor=actor.id)
    elif option == "drop":
        deliveries.move(tx, row.id, "cancelled", actor=actor.id, reason="It was dropped.")
    elif row.withdrawn:
        message = f"{row.recipient} has lost access, so the message cannot go to it again."
        raise TreadleError(Code.CONFLICT, message)
    else:
        posts.require_room(tx, row.recipient)
        posts.post_again(tx, row, actor.id)
