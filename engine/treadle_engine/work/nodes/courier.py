"""Takes one node's outbox over a link: one at a time, oldest first."""

from contextlib import suppress

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.delivery import far_notes, outbox
from treadle_engine.delivery.node_tables import ParcelRow
from treadle_engine.store.store import Store
from treadle_engine.threads.access_tables import NodeRow
from treadle_engine.work.nodes import wire
from treadle_engine.work.nodes.link import Link


async def carry(store: Store, node: NodeRow, link: Link) -> None:
    # First, so that notes which that node lost by a restore keep their place in the order.
    followed = far_notes.open_on(store.db, node)
    for start in range(0, len(followed), limits.CLAIM_BATCH):
        await link.ask(wire.Follow(notes=followed[start : start + limits.CLAIM_BATCH]))
    while True:
        if outbox.count(store.db, node.id):
            await _hand_over(store, node, link)
        else:
            await store.waiters.wait(("nodes", node.id))


async def _hand_over(store: Store, node: NodeRow, link: Link) -> None:
    with store.transaction() as tx:
        parcel = outbox.lease(tx, node.id)
    try:
        answer = await link.ask(_question(parcel))
    except BaseException:
        # If this cannot be written, the next lease or the next start does it.
        with suppress(TreadleError), store.transaction() as tx:
            outbox.doubt(tx, parcel.id)
        raise
    with store.transaction() as tx:
        if answer.refusal:
            outbox.end(tx, parcel.id, "failed", answer.refusal)
        else:
            outbox.accept(tx, parcel)
        if answer.card:
            far_notes.remember(tx, node, answer.card)


def _question(parcel: ParcelRow) -> wire.Question:
    if parcel.answers:
        return wire.Reply(note=parcel.answers, text=parcel.text)
    return wire.Leave(
        note=parcel.id,
        address=parcel.address or "",
        project=parcel.project,
        epoch=parcel.epoch,
        text=parcel.text,
        allow_secret=parcel.allow_secret,
    )
