"""An agent's wish becomes a proposal, unless it could never be sent."""

from collections.abc import Callable
from functools import partial
from typing import Any

from treadle_engine.contracts.actions import Proposal
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.tool_replies import ThreadSendReply
from treadle_engine.contracts.tools import NEW_CHILD, SENT, ThreadSend
from treadle_engine.relay.proposals import cards, children
from treadle_engine.relay.reading.targets import Targets
from treadle_engine.relay.sending import receipts
from treadle_engine.relay.sending.letters import Letter, require_sound
from treadle_engine.relay.sending.service import Sending
from treadle_engine.relay.target import Target
from treadle_engine.relay.turns import active_turn
from treadle_engine.store.tables import RelayRow, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import runs
from treadle_engine.threads.secrets import find_secret
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.thread_rows import find_thread, require_unarchived
from treadle_engine.work.workshop import Workshop


class Proposing:
    def __init__(self, work: Workshop, targets: Targets, sending: Sending) -> None:
        self._work = work
        self._targets = targets
        self._sending = sending

    async def prepare(
        self, source: ThreadRow, request: ThreadSend
    ) -> Callable[[Transaction], ThreadSendReply]:
        require_sound(Letter(request.text))
        self._refuse_secrets(request)
        _require_able(self._work.store.db, source.id)
        if request.thread == NEW_CHILD:
            agent = await children.agent_for(self._work, source, request)
            return partial(self._propose_child, source.id, agent, request)
        if request.agent or request.authority:
            message = "A thread keeps its own agent and authority. Leave those out."
            raise TreadleError(Code.INVALID, message)
        target = await self._targets.find(request.thread, source, to_send=True)
        return partial(self._propose, source.id, target, request)

    def _propose(
        self, thread: str, target: Target, request: ThreadSend, tx: Transaction
    ) -> ThreadSendReply:
        source, turn = _require_able(tx, thread), None
        self._targets.require_reach(tx, source, target)
        if request.intent == "steer":
            turn = request.expected_turn or active_turn(tx, target.thread)
        letter = Letter(
            request.text,
            request.intent,
            expected_revision=request.expected_revision,
            expected_turn=turn,
        )
        row = self._sending.propose(tx, source, target, letter)
        return _ask(tx, source, row, cards.of_target(tx, source, target) | {"target_turn": turn})

    def _propose_child(
        self, thread: str, agent: KnownAgent, request: ThreadSend, tx: Transaction
    ) -> ThreadSendReply:
        manager = _require_able(tx, thread)
        child, letter = cards.of_child(tx, manager, agent, request), Letter(request.text)
        row = self._sending.propose(tx, manager, None, letter, child_title=child["target_title"])
        return _ask(tx, manager, row, child)

    def _refuse_secrets(self, request: ThreadSend) -> None:
        """Whatever the target, since a proposal is kept, and shown in notifications."""
        for part, text in (("text", request.text), ("title", request.title or "")):
            if secret := find_secret(text, self._work.routes.known_keys()):
                message = (
                    f"Line {secret[1]} of the {part} seems to hold {secret[0]}. "
                    "Take it out, and propose the message again."
                )
                raise TreadleError(Code.SECRET_IN_MESSAGE, message)


def _require_able(db: Reader, thread: str) -> ThreadRow:
    source = find_thread(db, thread)
    require_unarchived(source)
    # A process that a relayed run left behind must not relay onward once that run has ended.
    live = runs.started_run(db, thread)
    if (run := live.id if live else source.last_run) and receipts.is_relayed(db, run):
        message = (
            "A relay started or steered this run, so it cannot relay onward. "
            "Say what you have to say in your answer."
        )
        raise TreadleError(Code.DEPTH_EXCEEDED, message)
    return source


def _ask(
    tx: Transaction, source: ThreadRow, row: RelayRow, target: dict[str, Any]
) -> ThreadSendReply:
    proposal = cards.sealed(
        delivery=row.id,
        text=row.text,
        intent=row.intent,
        answer_returns=row.intent == "follow_up",
        **target,
    )
    run = runs.started_run(tx, source.id)
    cards.ask(tx, source, proposal, run.id if run else None)
    return ThreadSendReply(receipt=receipts.receipt_of(row), next=_what_is_next(proposal))


def _what_is_next(proposal: Proposal) -> str:
    sentences = ["Nothing is sent until the user allows it, which may be after your turn."]
    if proposal.runs_commands:
        sentences.append("That thread has no model, and would run the text as a command.")
    if proposal.answer_returns:
        sentences.append("Its outcome then comes to your inbox, as one note.")
    sentences.append(f'To follow it, call thread_status with thread "{SENT}" and wait.')
    return " ".join(sentences)
