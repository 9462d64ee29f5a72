"""Operations that only a foreign thread takes."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Done
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay import ChangeForeign
from treadle_engine.contracts.threads import Thread
from treadle_engine.relay.foreign.stand_ins import neutral_title, thread_on_session
from treadle_engine.relay.operations.table import handles
from treadle_engine.relay.service import Relay
from treadle_engine.relay.target import Target
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.operations.call import Call


@handles(ops.RELAY_FORK)
async def fork(relay: Relay, call: Call, request: ChangeForeign) -> Thread:
    target = await _find_foreign(relay, request.locator)
    copy, agent = await relay.foreign.copy(target), target.agent.title
    title = f"Fork: {neutral_title(agent, target.locator.thread)}"
    explanation = (
        f"Forked from a thread that was started elsewhere. {agent} has its own copy of the "
        "session, up to this moment, and the original stays as it is."
    )

    def change(tx: Transaction) -> Thread:
        thread = thread_on_session(tx, target.locator.thread, copy, title, explanation, call.actor)
        return call.work.thread_view(thread, set())

    return call.commit(change)


@handles(ops.RELAY_CONFIRM_CLOSED)
async def confirm_closed(relay: Relay, call: Call, request: ChangeForeign) -> Done:
    target = await _find_foreign(relay, request.locator)

    def change(tx: Transaction) -> Done:
        tx.after_commit(lambda: relay.foreign.stand_ins.confirm_closed(target.locator.thread))
        if target.thread:
            tx.publish("thread", target.thread)
        return Done()

    return call.commit(change)


async def _find_foreign(relay: Relay, locator: str) -> Target:
    target = await relay.targets.find(locator, None, to_send=True)
    if not target.is_foreign:
        message = "That thread is Treadle's own. This is for one that was started elsewhere."
        raise TreadleError(Code.INVALID, message)
    return target
