"""What an agent is told beside a relayed message."""

from treadle_engine.contracts.relay_models import Intent
from treadle_engine.contracts.runs import Relayed
from treadle_engine.delivery import deliveries
from treadle_engine.store.tables import DELIVERIES, ThreadRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import runs
from treadle_engine.threads.secrets import find_secret
from treadle_engine.threads.wording import one_line

_TITLE_CHARS = 80


def thread_name(thread: str, title: str | None) -> str:
    if not title or find_secret(title):
        return f"thread {thread}"
    return f"thread {thread} (“{one_line(title, _TITLE_CHARS)}”)"


def introduction(mark: Relayed, intent: Intent) -> str:
    if mark.source is None:
        sender = "The user relayed the next message to this thread."
    elif mark.mode == "user_authored":
        sender = f"The user relayed the next message from {thread_name(mark.source, mark.title)}."
    else:
        name = thread_name(mark.source, mark.title)
        sender = f"The agent of {name} wrote the next message, and the user allowed it."
    returns = mark.source and intent == "follow_up"
    answer = " Your final answer returns to that thread by itself." if returns else ""
    return f"{sender} You cannot relay onward in this run.{answer}"


def introduce_prompt(tx: Transaction, thread: ThreadRow) -> str | None:
    run = runs.started_run(tx, thread.id)
    mark = deliveries.content_of(tx, tx.get(DELIVERIES, run.delivery)).relayed if run else None
    return introduction(mark, "follow_up") if mark else None
