"""What a client loses with its place in a thread, or with its authorisation."""

import sqlalchemy as sql

from treadle_engine.delivery import deliveries
from treadle_engine.delivery.doubts import doubt
from treadle_engine.delivery.posts import IN_KEPT_THREAD
from treadle_engine.store.tables import DELIVERIES, SUBSCRIPTIONS
from treadle_engine.store.transaction import Transaction


def withdraw(tx: Transaction, address: str, thread: str | None = None) -> None:
    """From one thread, or by default from all."""
    own = [DELIVERIES.c.recipient == address, IN_KEPT_THREAD]
    read = [SUBSCRIPTIONS.c.reader == address]
    if thread:
        own.append(DELIVERIES.c.thread == thread)
        read.append(SUBSCRIPTIONS.c.thread == thread)
    tx.delete(SUBSCRIPTIONS, *read)
    tx.execute(sql.update(DELIVERIES.sql).where(*own).values(withdrawn=True))
    reason = f"The recipient was {'removed from the thread' if thread else 'revoked'}."
    unsettled = DELIVERIES.c.state.in_(["pending", *deliveries.UNDER_CLAIM])
    for row in tx.all(DELIVERIES, *own, unsettled):
        if row.state == "dispatching":
            doubt(tx, row, reason)
        else:
            deliveries.move(tx, row.id, "cancelled", reason=reason)
    tx.publish("mail", address)
