"""An agent proposes a message or replies to a note, and the user allows what it proposed."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay import ApproveProposals, Receipts
from treadle_engine.contracts.tool_replies import ThreadSendReply
from treadle_engine.contracts.tools import INBOX, ThreadSend
from treadle_engine.relay.operations.table import handles
from treadle_engine.relay.proposals.allowing import consents_of
from treadle_engine.relay.reading import notes
from treadle_engine.relay.sending.receipts import receipt_of
from treadle_engine.relay.service import Relay
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.operations.call import Call


@handles(ops.TOOL_THREAD_SEND)
async def thread_send(relay: Relay, call: Call, request: ThreadSend) -> ThreadSendReply:
    if note := request.reply_to:

        def reply(tx: Transaction) -> ThreadSendReply:
            filed = notes.reply(tx, relay.targets, call.actor, note, request.text)
            return ThreadSendReply(receipt=None, next=filed)

        return call.commit(reply)
    if request.thread == INBOX:
        raise TreadleError(Code.INVALID, "To reply to a note, give its id as reply_to.")
    source = notes.thread_of(call.db, call.actor)
    return call.commit(await relay.proposals.proposing.prepare(source, request))


@handles(ops.RELAY_APPROVE)
async def approve(relay: Relay, call: Call, request: ApproveProposals) -> Receipts:
    consents = consents_of(call.db, request.proposals)
    async with relay.proposals.allowing.checked(consents, call.actor) as admit:
        return call.commit(lambda tx: Receipts(items=[receipt_of(row) for row in admit(tx)]))
