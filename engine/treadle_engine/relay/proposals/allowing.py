"""The user's Allow: bound to what was shown, used once, and for several all or none."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import NamedTuple

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.actions import Proposal
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay import Approval
from treadle_engine.relay.proposals import cards, children
from treadle_engine.relay.reading import capability
from treadle_engine.relay.reading.targets import Targets
from treadle_engine.relay.sending.letters import Letter, require_sound
from treadle_engine.relay.sending.service import Sending
from treadle_engine.relay.target import Target
from treadle_engine.store.tables import ACTIONS, THREADS, ActionRow, RelayRow, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import actions
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.message_findings import Outgoing
from treadle_engine.work.workshop import Workshop

Admit = Callable[[Transaction], RelayRow]


class Consent(NamedTuple):
    action: ActionRow
    edit: str | None = None


class _Allowed(NamedTuple):
    action: ActionRow
    proposal: Proposal
    letter: Letter
    source: ThreadRow
    target: Target | None
    """None for a child."""


def consents_of(db: Reader, approvals: list[Approval]) -> list[Consent]:
    consents: dict[str, Consent] = {}
    for approval in approvals:
        action = db.resolve(ACTIONS, approval.action, "proposal", actions.IS_PROPOSAL)
        actions.require_open(db, action)
        if action.id in consents:
            message = "One proposal is named twice, and an approval is used only once."
            raise TreadleError(Code.APPROVAL_USED, message)
        if approval.digest != cards.read(db, action).digest:
            message = "That is not the digest of the proposal, so nothing was sent. Read it again."
            raise TreadleError(Code.APPROVAL_ALTERED, message)
        consents[action.id] = Consent(action, approval.text)
    return list(consents.values())


class Allowing:
    def __init__(self, work: Workshop, targets: Targets, sending: Sending) -> None:
        self._work = work
        self._db = work.store.db
        self._targets = targets
        self._sending = sending

    @asynccontextmanager
    async def checked(
        self, consents: list[Consent], actor: Actor
    ) -> AsyncIterator[Callable[[Transaction], list[RelayRow]]]:
        """Commit the result with no `await` before it, since it trusts the last look."""
        allowed = [await self._look_up(consent) for consent in consents]
        self._ask_again_if_changed(allowed)
        async with AsyncExitStack() as hidden:
            admissions = [await self._check(each, actor, hidden) for each in allowed]
            # The one look before all, since admitting one moves the revision for the next.
            self._ask_again_if_changed(allowed)

            def admit_all(tx: Transaction) -> list[RelayRow]:
                for each in allowed:
                    actions.resolve_action(tx, each.action, "allow", actor.id, _outcome(each))
                return [admit(tx) for admit in admissions]

            yield admit_all

    async def _look_up(self, consent: Consent) -> _Allowed:
        proposal = cards.read(self._db, consent.action)
        letter = Letter(
            proposal.text if consent.edit is None else consent.edit,
            proposal.intent,
            expected_turn=proposal.target_turn,
            closed_elsewhere=proposal.confirm_closed,
        )
        require_sound(letter)
        source, target = self._db.get(THREADS, consent.action.thread), None
        if proposal.target:
            target = await self._targets.find(proposal.target, source, to_send=True)
        return _Allowed(consent.action, proposal, letter, source, target)

    async def _check(self, allowed: _Allowed, actor: Actor, hidden: AsyncExitStack) -> Admit:
        _, proposal, letter, source, target = allowed
        if target:
            await self._sending.check(source, target, letter)
            return lambda tx: self._sending.admit(tx, proposal.delivery, target, letter)
        ready = children.hidden(self._work, source, proposal, Outgoing(letter.text), actor)
        child = await hidden.enter_async_context(ready)
        agent = await self._work.agents.beside(source).get(proposal.agent_name)
        return partial(
            self._admit_child, allowed, child, agent, capability.accepted_revision(agent)
        )

    def _admit_child(
        self, allowed: _Allowed, child: str, agent: KnownAgent, revision: str, tx: Transaction
    ) -> RelayRow:
        capability.require_as_it_was(tx, agent, revision)
        children.reveal(tx, child)
        relay = allowed.proposal.delivery
        return self._sending.admit_to_child(tx, relay, child, agent, allowed.letter)

    def _ask_again_if_changed(self, allowed: list[_Allowed]) -> None:
        """In a commit of its own, which the refusal must not undo."""
        renewed = [(each, fresh) for each in allowed if (fresh := self._renewed(each))]
        if not renewed:
            return
        with self._work.store.transaction() as tx:
            for each, fresh in renewed:
                why = f"{fresh.asked_again} So you were asked again."
                actions.lapse_actions(tx, why, ACTIONS.c.id == each.action.id)
                cards.ask(tx, each.source, fresh, run=None)
        changes = dict.fromkeys(str(fresh.asked_again) for _, fresh in renewed)
        message = " ".join(["Nothing was sent.", *changes, "Look again, and decide afresh."])
        raise TreadleError(Code.STALE_REVISION, message)

    def _renewed(self, allowed: _Allowed) -> Proposal | None:
        """The proposal as it would be shown now, if its target has changed."""
        # The commit refuses one that has been closed meanwhile.
        if allowed.target is None or self._db.get(ACTIONS, allowed.action.id).status != "open":
            return None
        now = cards.of_target(self._db, allowed.source, allowed.target)
        if change := cards.what_changed(allowed.proposal, now):
            return cards.sealed(**dict(allowed.proposal) | now | {"asked_again": change})
        return None


def _outcome(allowed: _Allowed) -> str:
    if allowed.letter.text == allowed.proposal.text:
        return "You allowed it."
    return "You edited it, and it was sent as your own words."
