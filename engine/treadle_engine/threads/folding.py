"""Folds records into the narrative. It reads nothing but the record and the items so far."""

from collections.abc import Iterable

from treadle_engine.contracts import events
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.base import Model
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.narrative import Recipient
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import records
from treadle_engine.threads.item_writer import ItemWriter, OpenItem
from treadle_engine.threads.items import QUEUE_POSITION
from treadle_engine.threads.records import Record

_RECORDS_IN_MEMORY = 100
_SHOWN_OF_A_TOOL = events.ToolUpdated.model_fields.keys() - {"type", "item", "at", "allowed_at"}


def evidence_id(run: str | None) -> str:
    return f"{run}/evidence"


def action_id(action: str) -> str:
    return f"action/{action}"


def job_id(job: str) -> str:
    return f"job/{job}"


def post_id(post: str) -> str:
    return f"post/{post}"


def relay_id(relay: str) -> str:
    return f"relay/{relay}"


def _message_id(run: str | None) -> str:
    return f"{run}/request"


def _header_id(run: str | None) -> str:
    return f"{run}/header"


def fold(tx: Transaction, thread: str, in_order: Iterable[Record[Model]]) -> None:
    if ("thread", thread) not in tx.published:
        # A subscriber wakes for every record, also for one that changes no item.
        tx.publish("narrative", thread)
    items = ItemWriter(tx, thread)
    for count, record in enumerate(in_order, 1):
        items.record = record
        _fold_one(items, record)
        if count % _RECORDS_IN_MEMORY == 0:
            items.write()
    items.write()


def _fold_one(items: ItemWriter, record: Record[Model]) -> None:
    run = record.run
    match record.body:
        case events.TextAdded() as body:
            _add_text(items, run, body)
        case events.ToolUpdated() as body:
            said = vars(body)
            fields = {name: said[name] for name in _SHOWN_OF_A_TOOL if said[name] is not None}
            items.put(f"{run}/tool/{body.item}", "tool", **fields)
        case events.PlanUpdated() as body:
            items.put(f"{run}/plan", "plan", steps=body.steps)
        case events.NoteAdded() as body:
            note_id = f"{run}/note/{body.item}" if body.item else f"note/{record.number}"
            items.set_text(items.put(note_id, "note", level=body.level), body.text)
        case events.UnknownEvent() as body:
            unknown = items.put(f"unknown/{record.number}", "unknown", name=body.name)
            items.set_text(unknown, body.body)
        case records.UserMessage() as body:
            _add_user_message(items, run, body, record.actor)
        case records.Posted() as body:
            _add_post(items, body, record.actor)
        case records.PostedAgain() as body:
            fresh = {"delivery": body.delivery, "state": "pending", "reason": None}
            _change_recipient(items, body.message, body.follows, fresh)
        case records.DeliveryMoved(post=str(post)) as body:
            moved = {"state": body.state, "reason": body.reason}
            _change_recipient(items, post, body.delivery, moved)
        case records.DeliveryMoved(steer=True) as body:
            items.put(f"steer/{body.delivery}", "message", delivery=body.state)
        case records.RelayChanged() as body:
            _show_relay(items, body)
        case records.RunStarted() as body:
            _start_run(items, run, body)
        case records.RunMoved() as body:
            _move_run(items, run, body.status, record.at)
        case records.RunEnded() as body:
            _end_run(items, run, body, body.turn_ended_at or record.at)
        case records.ActionOpened() as body:
            items.put(action_id(body.action.id), "action", action=body.action)
        case records.ActionClosed() as body:
            _close_action(items, body)
        case records.JobChanged() as body:
            _show_job(items, body.job)
        case records.Branched() as body:
            items.set_text(items.put(f"note/{record.number}", "note", level="info"), body.text)
        case records.SessionLeft() as body:
            note = items.put(f"note/{record.number}", "note", level="info")
            start = "from a recap" if body.recap else "with no memory of what is above"
            items.set_text(note, f"The agent goes on in a fresh session, {start}.")


def _add_text(items: ItemWriter, run: str | None, body: events.TextAdded) -> None:
    kind = "tool" if body.channel == "output" else body.channel
    item_id = f"{run}/{kind}/{body.item}"
    if (item := items.find(item_id)) is None:
        item = items.add(item_id, kind)
        if kind == "message":
            item.fields["role"] = "agent"
    if body.replace:
        items.set_text(item, body.text)
    else:
        items.add_text(item, body.text)


def _add_user_message(
    items: ItemWriter, run: str | None, body: records.UserMessage, sender: str
) -> None:
    if body.steer:
        item_id = f"steer/{body.message}"
        item = items.put(item_id, "message", role="user", steer=True, delivery="pending")
    else:
        position = QUEUE_POSITION + body.place
        item = items.put(_message_id(run), "message", position=position, role="user", queued=True)
    if body.attachments:
        item = items.put(item.id, "message", attachments=body.attachments)
    if body.relayed:
        item = items.put(item.id, "message", relayed=body.relayed)
    if sender not in (USER.id, records.ENGINE):
        item = items.put(item.id, "message", sender=sender)
    items.set_text(item, body.text)


def _add_post(items: ItemWriter, body: records.Posted, sender: str) -> None:
    recipients = [Recipient(address=to, delivery=delivery) for to, delivery in body.deliveries]
    fields = body.model_dump(include={"message", "purpose", "reply_to", "relayed"})
    item = items.put(post_id(body.message), "post", sender=sender, recipients=recipients, **fields)
    items.set_text(item, body.text)


def _change_recipient(
    items: ItemWriter, post: str, delivery: str, change: dict[str, str | None]
) -> None:
    item = items.put(post_id(post), "post")
    recipients = [
        each | change if each["delivery"] == delivery else each
        for each in item.fields["recipients"]
    ]
    items.put(item.id, "post", recipients=recipients)


def _show_relay(items: ItemWriter, body: records.RelayChanged) -> None:
    item = items.put(relay_id(body.delivery), "relay", **body.model_dump(exclude={"type", "text"}))
    if body.text is not None:
        items.set_text(item, body.text)


def _start_run(items: ItemWriter, run: str | None, body: records.RunStarted) -> None:
    if not items.find(_header_id(run)):
        items.put(_message_id(run), "message", position=items.take_position(), queued=False)
    items.put(_header_id(run), "run", number=body.number, agent=body.agent, status="starting")


def _move_run(items: ItemWriter, run: str | None, status: str, at: float, **fields: object) -> None:
    before = items.put(_header_id(run), "run").fields
    if before["status"] == "waiting":
        waited = max(0, at - before["waiting_since"])
        fields["waited_seconds"] = before.get("waited_seconds", 0) + waited
    if status == "waiting":
        fields["waiting_since"] = at
    items.put(_header_id(run), "run", position=None, status=status, **fields)


def _end_run(items: ItemWriter, run: str | None, body: records.RunEnded, at: float) -> None:
    if not items.find(_header_id(run)):
        # Dropped or edited in the queue, so it never became part of the story.
        for message in items.of_run("message"):
            items.remove(message)
        return
    for tool in items.of_run("tool"):
        if tool.fields.get("status", "running") == "running":
            items.put(tool.id, "tool", status="stopped")
    _move_run(items, run, body.status, at, ended_at=at)
    if body.waited_seconds is not None:
        items.put(_header_id(run), "run", waited_seconds=body.waited_seconds)
    evidence = body.model_dump(include={"status", "error", "changes", "skipped", "usage"})
    items.put(evidence_id(run), "evidence", tree=body.tree_after, **evidence)


def _close_action(items: ItemWriter, body: records.ActionClosed) -> None:
    item = items.put(action_id(body.action), "action")
    ending = body.model_dump(exclude={"type", "action"})
    items.put(item.id, "action", action=item.fields["action"] | ending)


def _show_job(items: ItemWriter, job: Job) -> None:
    if job.parent:
        _list_job(items, items.put(job_id(job.parent), "job"), "steps", job)
    elif job.kind == "check" and (evidence := items.find(evidence_id(job.run))):
        _list_job(items, evidence, "checks", job)
    else:
        items.put(job_id(job.id), "job", job=job)


def _list_job(items: ItemWriter, item: OpenItem, field: str, job: Job) -> None:
    """A job takes the place of the last one of its kind and name."""
    listed: dict[tuple[str, str], object] = {
        (each["kind"], each["name"]): each for each in item.fields.get(field, ())
    }
    listed[job.kind, job.name] = job
    items.put(item.id, item.kind, position=None, **{field: list(listed.values())})
