"""Admits relayed messages and follows them until they settle."""

import json
from typing import Literal

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import THREAD_PREFIX, USER
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Finding
from treadle_engine.delivery import deliveries
from treadle_engine.relay.foreign.service import Foreign
from treadle_engine.relay.reading.targets import Targets
from treadle_engine.relay.sending import admission, conditions, following, holding, receipts
from treadle_engine.relay.sending.introductions import introduce_prompt
from treadle_engine.relay.sending.letters import Letter, digest_of, require_sound, require_ttl
from treadle_engine.relay.sending.progress import offers_of
from treadle_engine.relay.sending.releasing import Releaser
from treadle_engine.relay.target import Target
from treadle_engine.relay.turns import active_turn, is_active_turn
from treadle_engine.store.tables import RELAYS, RUNS, THREADS, RelayRow, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.work.admission import drop_run
from treadle_engine.work.attachments import rows as attachments
from treadle_engine.work.findings import blocked
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.message_findings import Outgoing, message_blockers
from treadle_engine.work.thread_rows import find_thread, require_revision, require_unarchived
from treadle_engine.work.workshop import Workshop

_INTENTS = {"follow_up": "a follow-up", "steer": "a steer", "message": "a note"}


class Sending:
    def __init__(self, work: Workshop, targets: Targets, foreign: Foreign) -> None:
        self._work = work
        self._db = work.store.db
        self._targets = targets
        self._foreign = foreign
        self._follower = following.Follower(work.routes.known_keys)
        self._releaser = Releaser(work, targets, foreign, self._enter)
        work.store.before_commit.append(self._follower.finish_commit)
        work.hooks.briefers.append(introduce_prompt)
        work.mail.on_restore.append(following.doubt_held)

    async def run(self) -> None:
        await self._releaser.run()

    # Before the commit.

    async def check(self, source: ThreadRow | None, target: Target, letter: Letter) -> None:
        """All that needs the host. It changes nothing."""
        _require_fit(self._db, source, target, letter)
        await self.check_message(source.id if source else target.thread, target.agent, letter)
        if letter.after_run:
            await conditions.require_possible(self._work, letter.after_run)
        if letter.intent == "steer" and target.thread:
            async with self._work.preflights.admitting(target.thread, Outgoing(), "steer"):
                pass
        if letter.intent != "follow_up":
            return
        if target.is_foreign:
            await self._foreign.require_free(target, closed_elsewhere=letter.closed_elsewhere)
        if target.thread:
            async with self._work.preflights.admitting(target.thread, Outgoing()):
                pass

    async def check_message(self, holder: str | None, agent: KnownAgent, letter: Letter) -> None:
        """Its bounds, secrets and attachments. `holder` is the thread that has those."""
        require_sound(letter)
        attached = attachments.of_message(self._db, holder or "", letter.attachments)
        await self._work.copies.wait(row.id for row in attached)
        outgoing = Outgoing(letter.text, letter.attachments, letter.allow_secret)
        keys = self._work.routes.known_keys()
        if blockers := list(message_blockers(self._db, holder or "", outgoing, agent, keys)):
            raise blocked([_for_relay(blocker) for blocker in blockers])

    # In the commit.

    def send(
        self,
        tx: Transaction,
        source: ThreadRow | None,
        target: Target,
        letter: Letter,
        *,
        again: RelayRow | None = None,
    ) -> RelayRow:
        """The user's own message. One that goes again keeps its author."""
        if source or letter.after_run:
            receipts.require_room(tx, source.id if source else None)
        row = _add(tx, source, target, target.title, letter, again.actor if again else USER.id)
        if again:
            receipts.change(tx, row.id, mode=again.mode, child=again.child)
        return self.admit(tx, row.id, target, letter)

    def propose(
        self,
        tx: Transaction,
        source: ThreadRow,
        target: Target | None,
        letter: Letter,
        *,
        child_title: str = "",
    ) -> RelayRow:
        """With no target it is for a child. Open its action with `request` set to its id."""
        require_sound(letter)
        if target:
            _require_fit(tx, source, target, letter)
        receipts.require_room(tx, source.id)
        title = target.title if target else child_title
        return _add(tx, source, target, title, letter, THREAD_PREFIX + source.id)

    def admit(self, tx: Transaction, relay: str, target: Target, letter: Letter) -> RelayRow:
        """For a proposed relay. Any other text than was proposed goes as the user's own."""
        row = tx.get(RELAYS, relay)
        source = find_thread(tx, row.source) if row.source else None
        self._targets.require_reach(tx, source, target)
        _require_fit(tx, source, target, letter)
        turn = active_turn(tx, target.thread) if letter.intent == "steer" else None
        row = _seal(tx, row, letter, target.locator.capability_revision, turn=turn)
        return holding.hold(tx, row) if letter.after_run else self._enter(tx, row, target)

    def admit_to_child(
        self, tx: Transaction, relay: str, child: str, agent: KnownAgent, letter: Letter
    ) -> RelayRow:
        """The same, for a thread that this transaction has made."""
        require_sound(letter)
        revision = agent.describe().capability_revision
        row = _seal(tx, tx.get(RELAYS, relay), letter, revision, target=child)
        return admission.enter(tx, self._work.turns, row, child)

    def refuse(
        self,
        tx: Transaction,
        relay: str,
        status: Literal["denied", "cancelled"],
        reason: str,
        code: str | None = None,
    ) -> RelayRow:
        """Settle a proposed relay. An action of its that is still open lapses."""
        _require_proposed(tx.get(RELAYS, relay))
        return receipts.settle(tx, relay, status, reason, code)

    def cancel(self, tx: Transaction, row: RelayRow) -> RelayRow:
        if "cancel" not in offers_of(tx, row):
            way_out = "" if row.settled_at else " Stop the target's run instead."
            message = f"That delivery cannot be taken back: it is {row.status}.{way_out}"
            raise TreadleError(Code.CONFLICT, message)
        if row.admitted_at is None or row.delivery is None:
            return holding.give_up(tx, row, "cancelled", "You took it back.")
        if row.run:
            drop_run(tx, tx.get(RUNS, row.run), USER)
        else:
            deliveries.move(tx, row.delivery, "cancelled", actor=USER.id)
        self._follower.follow(tx, row)
        return tx.get(RELAYS, row.id)

    def _enter(self, tx: Transaction, row: RelayRow, target: Target) -> RelayRow:
        thread = self._foreign.stand_in(tx, target, USER) if target.is_foreign else target.thread
        assert thread, "only a foreign target may have no thread yet"
        require_unarchived(tx.get(THREADS, thread))
        return admission.enter(tx, self._work.turns, row, thread)


def _require_fit(db: Reader, source: ThreadRow | None, target: Target, letter: Letter) -> None:
    """All that the store can tell. Each commit asks again."""
    require_sound(letter)
    if source and source.id == target.thread:
        message = "A thread cannot relay to itself. Choose another thread."
        raise TreadleError(Code.INVALID, message)
    if target.is_foreign and letter.expected_revision is not None:
        message = "A thread that was started elsewhere has no revision. Send without one."
        raise TreadleError(Code.UNSUPPORTED, message)
    if target.thread:
        thread = find_thread(db, target.thread)
        require_unarchived(thread)
        require_revision(thread, letter.expected_revision, called="target")
    if letter.intent not in target.intents:
        message = f"“{target.title}” cannot take {_INTENTS[letter.intent]}. Send a follow-up."
        raise TreadleError(Code.UNSUPPORTED, message)
    if letter.intent == "steer":
        _require_turn(db, target, letter.expected_turn)


def _require_turn(db: Reader, target: Target, expected: str | None) -> None:
    if active_turn(db, target.thread) is None:
        message = "No turn is at work there, so there is nothing to steer. Send a follow-up."
        raise TreadleError(Code.WRONG_TURN, message)
    if not is_active_turn(db, target.thread, expected):
        message = "That is not the turn that is at work there. Read the thread again."
        raise TreadleError(Code.WRONG_TURN, message)


def _add(
    tx: Transaction,
    source: ThreadRow | None,
    target: Target | None,
    title: str,
    letter: Letter,
    actor: str,
) -> RelayRow:
    return receipts.add(
        tx,
        source=source.id if source else None,
        target=target.locator.thread if target else None,
        target_thread=target.thread if target else None,
        target_title=title,
        child=target is None,
        actor=actor,
        mode="user_authored" if actor == USER.id else "agent_proposed_user_approved",
        intent=letter.intent,
        text=letter.text,
        content_digest=digest_of(letter.text),
        capability_revision=target.locator.capability_revision if target else None,
        status="proposed",
    )


def _seal(
    tx: Transaction, row: RelayRow, letter: Letter, revision: str | None, **columns: object
) -> RelayRow:
    """Fix what is delivered. Its expiry counts from now."""
    _require_proposed(row)
    expires_at = letter.expires_at or tx.now + limits.RELAY_DEFAULT_TTL_SECONDS
    require_ttl(expires_at - tx.now)
    if letter.text != row.text:
        columns |= {"actor": USER.id, "mode": "user_authored"}
    holder = row.source or row.target_thread or ""
    attached = attachments.take_for_message(tx, holder, letter.attachments)
    return receipts.change(
        tx,
        row.id,
        text=letter.text,
        content_digest=digest_of(letter.text),
        attachments=json.dumps([each.id for each in attached]),
        capability_revision=revision,
        expected_revision=letter.expected_revision,
        after_run=letter.after_run,
        closed_elsewhere=letter.closed_elsewhere,
        expires_at=expires_at,
        **columns,
    )


def _require_proposed(row: RelayRow) -> None:
    if row.status != "proposed":
        message = f"That proposal has been decided already, and its delivery is {row.status}."
        raise TreadleError(Code.APPROVAL_USED, message)


def _for_relay(blocker: Finding) -> Finding:
    if blocker.code != Code.SECRET_IN_MESSAGE or blocker.fix is None:
        return blocker
    fix = blocker.fix.model_copy(update={"command": "treadle relay send ... --allow-secret"})
    return blocker.model_copy(update={"fix": fix})
