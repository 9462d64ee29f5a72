"""The ends of a proposal that is not allowed. Its agent gets one note that says so."""

from treadle_engine.contracts.access import THREAD_PREFIX, Actor
from treadle_engine.contracts.errors import Code
from treadle_engine.delivery import posts
from treadle_engine.relay.proposals import cards
from treadle_engine.relay.sending import receipts
from treadle_engine.relay.sending.service import Sending
from treadle_engine.relay.turns import is_active_turn
from treadle_engine.store.tables import RELAYS, ActionRow, RelayRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import actions
from treadle_engine.threads.records import ENGINE
from treadle_engine.work.thread_rows import kept_thread

_IS_PROPOSED = "settled_at IS NULL AND status = 'proposed'"
_RESTORED = "a backup was restored, and it may have been allowed since that was taken"


class Closing:
    def __init__(self, sending: Sending) -> None:
        self._sending = sending

    def deny(self, tx: Transaction, action: ActionRow, actor: Actor) -> None:
        actions.resolve_action(tx, action, "deny", actor.id, "You denied it.")
        row = self._sending.refuse(tx, cards.read(tx, action).delivery, "denied", "It was denied.")
        _tell_agent(tx, row, "was denied by the user. Propose it again only if they ask you to")

    def lapse_hopeless(self, tx: Transaction) -> None:
        """At the end of each commit, so that a proposal lapses together with its cause."""
        changed = {thread for topic, thread in tx.published if topic == "thread"}
        if not changed:
            return
        for row in tx.plain_all(RELAYS, _IS_PROPOSED):
            if changed & {row.source, row.target_thread} and (cause := _cause_to_lapse(tx, row)):
                code, why = cause
                self._sending.refuse(tx, row.id, "cancelled", f"It lapsed because {why}.", code)
                _tell_agent(tx, row, f"was not sent, because {why}")


def _cause_to_lapse(db: Reader, row: RelayRow) -> tuple[Code, str] | None:
    for name, end in (("its sender", row.source), ("its target", row.target_thread)):
        thread = kept_thread(db, end)
        if end and thread is None:
            return Code.NOT_FOUND, f"{name} was deleted"
        if thread and thread.archived_at:
            return Code.THREAD_ARCHIVED, f"{name} was archived"
    if row.intent == "steer":
        [action] = actions.open_actions(db, receipts.proposal_of(row))
        if not is_active_turn(db, row.target_thread, cards.read(db, action).target_turn):
            return Code.WRONG_TURN, "the turn that it would steer has ended"
    return None


def lapse_after_restore(tx: Transaction) -> None:
    """Otherwise one approval could be used a second time."""
    for row in tx.plain_all(RELAYS, _IS_PROPOSED):
        why = f"It lapsed because {_RESTORED}."
        receipts.settle(tx, row.id, "uncertain", why, Code.ENGINE_STOPPED)
        _tell_agent(tx, row, f"lapsed, because {_RESTORED}")


def _tell_agent(tx: Transaction, row: RelayRow, fate: str) -> None:
    if source := kept_thread(tx, row.source):
        what = "child" if row.child else "message to"
        text = f"The proposed {what} “{row.target_title}” {fate}."
        posts.post(tx, source.id, ENGINE, [THREAD_PREFIX + source.id], text, purpose="note")
