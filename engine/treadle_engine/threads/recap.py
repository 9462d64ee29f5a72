"""Where a thread stands, folded from its records with no model."""

from collections import Counter

from treadle_engine.contracts.threads import Recap
from treadle_engine.store.tables import ITEMS, RECORDS
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import journal, records
from treadle_engine.threads.items import QUEUE_POSITION, read_fields, read_text

_MESSAGES = 8
_MESSAGE_CHARS = 2000
_FILES_NAMED = 40


def recap(db: Reader, thread: str) -> Recap:
    runs: dict[str | None, str] = {}
    deliveries: dict[str, str] = {}
    open_actions: set[str] = set()
    files: dict[str, None] = {}
    outcome = None
    for record in journal.scan(db, thread, RECORDS.c.family != "observation"):
        match record.body:
            case records.UserMessage(message=message):
                deliveries[message] = "pending"
            case records.Posted() as posted:
                deliveries |= {delivery: "pending" for _, delivery in posted.deliveries}
            case records.PostedAgain(delivery=delivery):
                deliveries[delivery] = "pending"
            case records.DeliveryMoved(delivery=delivery, state=state):
                deliveries[delivery] = state
            case records.RunAdmitted():
                runs[record.run] = "queued"
            case records.RunStarted():
                runs[record.run] = "starting"
            case records.RunMoved(status=status):
                runs[record.run] = status
            case records.RunEnded() as receipt:
                if runs[record.run] != "queued":
                    outcome = receipt.status
                runs[record.run] = receipt.status
                files |= {change.path: None for change in receipt.own_changes}
            case records.ActionOpened(action=action):
                open_actions.add(action.id)
            case records.ActionClosed(action=closed):
                open_actions.discard(closed)
    unsent = {run for run, status in runs.items() if status == "queued"}
    return Recap(
        text=_tell(outcome, list(files), _latest_messages(db, thread, unsent)),
        runs=Counter(runs.values()),
        deliveries=Counter(deliveries.values()),
        open_actions=len(open_actions),
        last_outcome=outcome,
        changed_files=list(files),
    )


def _latest_messages(db: Reader, thread: str, unsent: set[str | None]) -> list[str]:
    rows = db.all(
        ITEMS,
        ITEMS.c.thread == thread,
        ITEMS.c.position < QUEUE_POSITION,
        ITEMS.c.kind == "message",
        ITEMS.c.run.not_in(unsent),
        order=ITEMS.c.position.desc(),
        limit=_MESSAGES,
    )
    messages = []
    for row in reversed(rows):
        fields = read_fields(row)
        speaker = fields.get("sender") or fields["role"].capitalize()
        cut = " […]" if row.text_length > _MESSAGE_CHARS else ""
        messages.append(f"{speaker}: {read_text(db, row, _MESSAGE_CHARS).strip()}{cut}")
    return messages


def _tell(outcome: str | None, files: list[str], messages: list[str]) -> str:
    if outcome is None and not messages:
        return "Nothing has happened in this thread yet."
    paragraphs = [f"Outcome of the last run: {outcome}."] if outcome else []
    if files:
        rest = f", and {len(files) - _FILES_NAMED} more" if len(files) > _FILES_NAMED else ""
        paragraphs.append(f"Files changed so far: {', '.join(files[:_FILES_NAMED])}{rest}.")
    if messages:
        paragraphs += ["The latest messages:", *messages]
    return "\n\n".join(paragraphs)
