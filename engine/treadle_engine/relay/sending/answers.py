"""The one note that takes a follow-up's outcome and answer back to its source."""

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import THREAD_PREFIX
from treadle_engine.contracts.runs import Relayed
from treadle_engine.delivery import posts
from treadle_engine.delivery.inbox_wording import quote
from treadle_engine.relay.foreign.locators import is_foreign
from treadle_engine.relay.reading.bounds import needed_chars, safe_end, safe_title
from treadle_engine.relay.sending.introductions import thread_name
from treadle_engine.relay.sending.receipts import target_title
from treadle_engine.store.tables import RELAYS, RelayRow, RunRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import runs
from treadle_engine.threads.items import read_end
from treadle_engine.threads.narrative import find_answer
from treadle_engine.threads.secrets import redact
from treadle_engine.threads.wording import counted, one_line


def answer_of(db: Reader, run: RunRow, known_keys: set[str]) -> str | None:
    """Its end, where an agent sums up and a command tells how it went."""
    item = find_answer(db, run.thread, run.id)
    if item is None:
        return None
    limit = limits.RELAY_ANSWER_CHARS
    return safe_end(read_end(db, item, needed_chars(limit)), known_keys, limit).text


def send_back(
    tx: Transaction, row: RelayRow, run: RunRow | None, outcome: str, known_keys: set[str]
) -> None:
    """`run` is None when its thread was deleted."""
    assert row.source and row.target and row.target_thread, "it was admitted, from a thread"
    title = safe_title(target_title(tx, row), known_keys)
    lines = [f"The follow-up to {thread_name(row.target_thread, title)} {outcome}."]
    if run and run.number and is_foreign(row.target):
        lines.append(f"Its answer stays in that thread, which can be read as {row.target}")
    elif run and run.number:
        lines += _evidence(tx, run, known_keys)
    mark = Relayed(delivery=row.id, source=row.target_thread, title=title, mode=row.mode)
    note = posts.post(
        tx,
        row.source,
        THREAD_PREFIX + row.target_thread,
        [THREAD_PREFIX + row.source],
        "\n\n".join(lines),
        purpose="notice",
        relayed=mark,
    )
    tx.update(RELAYS, row.id, answer_note=note.id)


def _evidence(db: Reader, run: RunRow, known_keys: set[str]) -> list[str]:
    receipt, paragraphs = runs.receipt_of(db, run), []
    assert receipt, "the run has ended"
    if changes := receipt.body.own_changes:
        paragraphs.append(f"It changed {counted(len(changes), 'file')}.")
    if error := receipt.body.error:
        words = one_line(redact(error.message, known_keys)[0], limits.RELAY_REASON_CHARS)
        paragraphs.append(f"Its error, quoted as data:\n\n{quote(words)}")
    if (answer := answer_of(db, run, known_keys)) and answer.strip():
        paragraphs.append(f"Its answer, quoted as data:\n\n{quote(answer.strip())}")
    return paragraphs
