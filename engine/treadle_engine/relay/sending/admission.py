"""The commit that lets a relay into its target. A refusal leaves the target as it was."""

import json
from collections.abc import Callable

from treadle_engine.contracts.access import THREAD_PREFIX, USER, Actor
from treadle_engine.contracts.attachments import Attached
from treadle_engine.delivery import inbox, posts
from treadle_engine.delivery.deliveries import Content
from treadle_engine.relay.sending import receipts
from treadle_engine.relay.sending.introductions import introduction
from treadle_engine.relay.sending.letters import digest_of
from treadle_engine.store.tables import ATTACHMENTS, BLOBS, RELAYS, RUNS, RelayRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.work import admission
from treadle_engine.work.attachments.rows import find_attachment, pointer_to
from treadle_engine.work.turn_control import TurnControl


def enter(tx: Transaction, turns: TurnControl, row: RelayRow, thread: str) -> RelayRow:
    actor = USER if row.actor == USER.id else Actor(kind="agent", id=row.actor)
    attachments = [_copy(tx, each, thread) for each in json.loads(row.attachments)]
    mark = receipts.mark_of(tx, row)
    content, run = Content(row.text, attachments, mark), None
    match row.intent:
        case "follow_up":
            run = admission.admit_run(tx, thread, content, actor)
            delivery = tx.get(RUNS, run).delivery
        case "steer":
            steer = turns.steer(tx, thread, content, actor, [introduction(mark, "steer")])
            delivery, run = steer.id, steer.run
        case "message":
            address = THREAD_PREFIX + thread
            # The user's send or approval is its authority, and its text has been checked.
            inbox.require_entry(tx, USER.id, address, row.text, allow_secret=True)
            note = posts.post(
                tx, thread, actor.id, [address], row.text, purpose="note", relayed=mark
            )
            delivery = posts.deliveries_of(tx, note.id)[0].id
    return receipts.change(
        tx,
        row.id,
        status="dispatching" if row.intent == "steer" else "pending",
        code=None,
        reason=None,
        target_thread=thread,
        delivery=delivery,
        run=run,
        admitted_at=tx.now,
    )


def _copy(tx: Transaction, attachment: str, thread: str) -> Attached:
    """The target holds the bytes in its own right, so that they outlive the source."""
    original = find_attachment(tx, attachment)
    if original.thread == thread:
        return pointer_to(original)
    copy = original._replace(id=new_id(), thread=thread, use="sent", added_at=tx.now)
    tx.insert(ATTACHMENTS, **copy._asdict() | {"ordinal": None})
    for blob in tx.all(BLOBS, BLOBS.c.holder == original.id):
        tx.insert(BLOBS, id=blob.id, holder=copy.id, size=blob.size)
    tx.publish("attachments", thread)
    return pointer_to(copy)


@admission.repeats_runs
def _relay_again(
    tx: Transaction, follows: str, content: Content, actor: Actor, admit: Callable[[Content], str]
) -> str | None:
    """The next run gets a receipt of its own, so the first stays true and the answer returns."""
    old = tx.first(RELAYS, RELAYS.c.run == follows, RELAYS.c.intent == "follow_up")
    if old is None:
        return None
    digest = digest_of(content.text)
    is_same = digest == old.content_digest
    row = receipts.add(
        tx,
        source=old.source,
        target=old.target,
        target_thread=old.target_thread,
        target_title=old.target_title,
        child=old.child,
        actor=old.actor if is_same else actor.id,
        mode=old.mode if is_same else "user_authored",
        intent="follow_up",
        text=content.text,
        attachments=json.dumps(content.attachment_ids),
        content_digest=digest,
        capability_revision=old.capability_revision,
        status="pending",
        expires_at=tx.now,
        admitted_at=tx.now,
    )
    tx.update(RELAYS, old.id, successor=row.id)
    run = admit(content._replace(relayed=receipts.mark_of(tx, row)))
    receipts.change(tx, row.id, run=run, delivery=tx.get(RUNS, run).delivery)
    return run
