"""What the user can do to a live turn: stop it, restart it, or steer it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.host import Prompt
from treadle_engine.delivery import deliveries, queue
from treadle_engine.delivery.deliveries import Content
from treadle_engine.store.tables import ACTIONS, DELIVERIES, RUNS, THREADS, DeliveryRow, RunRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import actions, runs
from treadle_engine.work.admission import note_user_message
from treadle_engine.work.attachments.handover import hand_over
from treadle_engine.work.carriers import Carrier
from treadle_engine.work.carrying import leases
from treadle_engine.work.ending import Outcome, attempt_of, end_turn, end_unstarted, turn_is_live

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class TurnControl:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._hosts = work.hosts
        self._carriers = work.carriers

    def stop(self, tx: Transaction, thread: str, actor: Actor, *, kill: bool = False) -> None:
        """The stop is committed before the agent hears of it, so it survives a crash.

        A host that is out of reach is told when it returns.
        """
        run = runs.started_run(tx, thread)
        if run is None and (head := queue.head_of(tx, thread)):
            # Stop just after Send must end that run, whether or not the dispatcher has met it.
            end_unstarted(tx, tx.get(RUNS, head.run), "cancelled")
        queue.hold_for_user(tx, thread)
        if run is None or run.status == "stopping" or attempt_of(tx, run).ending:
            return
        runs.move(tx, run, "stopping", actor.id)
        why = "It lapsed because the run was stopped."
        actions.lapse_actions(tx, why, ACTIONS.c.attempt == run.attempt)
        carrier = self._carriers.of_thread(thread)
        if run.status == "starting":
            tx.after_commit(lambda: self._work.dispatcher.abort(thread))
            self.end(tx, run, "cancelled")
        elif leases.is_leased(tx, run):
            leases.cut_short(tx, run)
            if kill:
                self.end(tx, run, "cut")
        elif carrier and kill:
            tx.after_commit(lambda: self._carriers.dismiss(carrier))
        elif carrier:
            host = self._hosts.of(carrier.host)
            tx.after_commit(lambda: self._work.tasks.spawn(host.stop_turn(carrier.id)))

    def end(
        self, tx: Transaction, run: RunRow, outcome: Outcome, error: Problem | None = None
    ) -> None:
        """The receipt follows, once the evidence is taken."""
        end_turn(tx, tx.get(RUNS, run.id), outcome, error)
        tx.after_commit(lambda: self._work.settler.settle(run.id))

    def can_steer(self, db: Reader, thread: str) -> bool:
        live = self._live_turn(db, thread)
        return live is not None and "steer" in live[1].abilities

    def steer(
        self,
        tx: Transaction,
        thread: str,
        content: Content,
        actor: Actor,
        beside: Sequence[str] = (),
    ) -> DeliveryRow:
        if tx.get(THREADS, thread).carried_by:
            message = "An outside carrier cannot be steered. Queue the message instead."
            raise TreadleError(Code.UNSUPPORTED, message)
        live = self._live_turn(tx, thread)
        if live is None:
            message = "No turn is at work, so there is nothing to steer. Send it as a new message."
            raise TreadleError(Code.CONFLICT, message)
        run, carrier = live
        if "steer" not in carrier.abilities:
            message = "This agent cannot be steered. Queue the message, or stop the run first."
            raise TreadleError(Code.UNSUPPORTED, message)
        self._hosts.require(carrier.host)
        delivery = deliveries.commit_message(
            tx, thread, content, kind="steer", sender=actor.id, run=run.id
        )
        # A steer is for this very turn and never waits, so its intent is committed with it.
        deliveries.claim(tx, [delivery.id])
        deliveries.commit_intent(tx, delivery.id)
        note_user_message(tx, thread, content)
        self._send_after_commit(tx, carrier, delivery.id, content, beside)
        return delivery

    def steer_again(self, tx: Transaction, delivery_id: str) -> None:
        """For a steer that its host never got."""
        delivery = tx.get(DELIVERIES, delivery_id)
        content = deliveries.content_of(tx, delivery)
        live = self._live_turn(tx, delivery.required_thread)
        # Another thread's steer was allowed for that moment, and its sender is told that it failed.
        if live is None or content.relayed:
            deliveries.move(tx, delivery.id, "failed")
            return
        _, carrier = live
        self._send_after_commit(tx, carrier, delivery.id, content, ())

    def _send_after_commit(
        self,
        tx: Transaction,
        carrier: Carrier,
        delivery: str,
        content: Content,
        beside: Sequence[str],
    ) -> None:
        spawn = self._work.tasks.spawn
        tx.after_commit(lambda: spawn(self._send_steer(carrier, delivery, content, beside)))

    async def _send_steer(
        self, carrier: Carrier, delivery: str, content: Content, beside: Sequence[str]
    ) -> None:
        def is_open() -> bool:
            return self._work.store.db.get(DELIVERIES, delivery).state == "dispatching"

        host = self._hosts.of(carrier.host)
        try:
            attachments = await hand_over(host, self._work.store.db, content, carrier)
            # The turn may have ended meanwhile, and the next one must not get this steer.
            if is_open():
                prompt = Prompt(
                    message=delivery,
                    text=content.text,
                    beside=list(beside),
                    attachments=attachments,
                )
                await host.steer(carrier.id, prompt)
        except TreadleError as error:
            # With the link lost, only the host can say whether it got this.
            if is_open() and error.code not in OUT_OF_REACH:
                with self._work.store.transaction() as tx:
                    deliveries.move(tx, delivery, "failed")

    def _live_turn(self, db: Reader, thread: str) -> tuple[RunRow, Carrier] | None:
        run, carrier = runs.started_run(db, thread), self._carriers.of_thread(thread)
        if run and carrier and run.status != "stopping" and turn_is_live(db, run):
            return run, carrier
        return None
