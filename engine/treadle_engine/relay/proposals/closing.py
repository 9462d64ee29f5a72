"""The ends of a proposal that send nothing. Its agent gets one note that says so."""

import sqlalchemy as sql

from treadle_engine.contracts.access import THREAD_PREFIX, Actor
from treadle_engine.delivery import posts
from treadle_engine.relay.proposals import cards
from treadle_engine.relay.reading.targets import Targets
from treadle_engine.relay.sending.receipts import kept_thread
from treadle_engine.relay.sending.service import Sending
from treadle_engine.store.tables import ACTIONS, RELAYS, THREADS, ActionRow, RelayRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import actions, runs
from treadle_engine.threads.records import ENGINE

_OPEN = sql.select(ACTIONS.c.id, RELAYS.c.id, RELAYS.c.source, RELAYS.c.target_thread).where(
    actions.IS_OPEN, actions.IS_PROPOSAL, RELAYS.c.id == ACTIONS.c.request
)


class Closing:
    def __init__(self, targets: Targets, sending: Sending) -> None:
        self._targets = targets
        self._sending = sending

    def deny(self, tx: Transaction, action: ActionRow, actor: Actor) -> None:
        cards.decide(tx, action, "deny", actor.id, "You denied it.")
        row = self._sending.refuse(tx, cards.read(tx, action).delivery, "denied", "It was denied.")
        fate = "was denied by the user. Do not propose it again unless they ask you to"
        _tell_agent(tx, action.thread, row, fate)

    def lapse_hopeless(self, tx: Transaction) -> None:
        """At the end of each commit, so that a proposal lapses together with its cause."""
        changed = {thread for topic, thread in tx.published if topic == "thread"}
        if not changed:
            return
        for action_id, relay, *ends in tx.query(_OPEN):
            if changed.isdisjoint(ends):
                continue
            action, row = tx.get(ACTIONS, action_id), tx.get(RELAYS, relay)
            if why := self._why(tx, action, row):
                self._sending.refuse(tx, row.id, "cancelled", f"It lapsed because {why}.")
                _tell_agent(tx, action.thread, row, f"lapsed, because {why}")

    def _why(self, db: Reader, action: ActionRow, row: RelayRow) -> str | None:
        if db.get(THREADS, action.thread).archived_at:
            return "the thread that proposed it was archived"
        if row.target_thread is None:
            return None
        target = kept_thread(db, row.target_thread)
        if target is None:
            return "its target was deleted"
        if target.archived_at:
            return "its target was archived"
        if row.intent == "steer" and not self._is_live(db, target.id, action):
            return "the turn that it would steer has ended"
        return None

    def _is_live(self, db: Reader, thread: str, steer: ActionRow) -> bool:
        turn, run = self._targets.active_turn(db, thread), runs.started_run(db, thread)
        # Until the agent has named its turn, the run's id stands for it.
        return bool(turn and run and cards.read(db, steer).target_turn in (turn, run.id))


def _tell_agent(tx: Transaction, source: str, row: RelayRow, fate: str) -> None:
    what = "child" if row.child else "message to"
    text = f"Nothing was sent. The proposed {what} “{row.target_title}” ({row.id}) {fate}."
    posts.post(tx, source, ENGINE, [THREAD_PREFIX + source], text, purpose="note")
