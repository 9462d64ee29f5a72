"""How a run ended and what became of a delivery, in few words for a model."""

from treadle_engine.contracts import limits
from treadle_engine.contracts.evidence import Check
from treadle_engine.contracts.tool_replies import RunOutcome, SentMessage
from treadle_engine.relay.reading import pairs
from treadle_engine.relay.reading.bounds import needed_chars, safe_end, safe_text, safe_title
from treadle_engine.relay.sending.receipts import target_title
from treadle_engine.store.tables import ACTIONS, RUNS, THREADS, RelayRow, RunRow, ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import actions, runs
from treadle_engine.threads.items import read_end
from treadle_engine.threads.narrative import find_answer
from treadle_engine.work.thread_rows import kept_thread
from treadle_engine.work.workshop import Workshop

_PATHS = 20
# A list holds several answers, and the whole of each is one call away.
_LISTED_ANSWER_CHARS = 2 * 1024


async def outcome_of(
    work: Workshop, run: RunRow, answer_chars: int = limits.RELAY_ANSWER_CHARS
) -> RunOutcome:
    db, keys = work.store.db, work.routes.known_keys()
    receipt = runs.receipt_of(db, run)
    if receipt is None:
        return RunOutcome(status=run.status)
    said, error = find_answer(db, run.thread, run.id), receipt.body.error
    end = read_end(db, said, needed_chars(answer_chars)) if said else None
    changes = receipt.body.own_changes
    return RunOutcome(
        status=run.status,
        answer=end and safe_end(end, keys, answer_chars).text,
        error=safe_text(error.message, keys, limits.RELAY_REASON_CHARS).text if error else None,
        files=len(changes),
        added=sum(change.added for change in changes),
        removed=sum(change.removed for change in changes),
        changed=[change.path for change in changes[:_PATHS]],
        checks=await _checks(work, run),
    )


async def sent_message(
    work: Workshop, source: ThreadRow, row: RelayRow, *, with_answer: bool
) -> SentMessage:
    db = work.store.db
    target = kept_thread(db, row.target_thread)
    is_withheld = target and target.project not in pairs.within_reach(db, source.project)
    has_run = target and not is_withheld and row.intent == "follow_up"
    run = db.find(RUNS, row.run) if has_run else None
    title = None if is_withheld else safe_title(target_title(db, row), work.routes.known_keys())
    progress = _progress(db, row, run)
    outcome = RunOutcome(status=run.status) if run else None
    if run and with_answer:
        outcome = await outcome_of(work, run, _LISTED_ANSWER_CHARS)
    return SentMessage(
        id=row.id,
        to=row.target,
        title=title,
        intent=row.intent,
        status=row.status,
        progress=progress,
        run=outcome,
    )


def _progress(db: Reader, row: RelayRow, run: RunRow | None) -> str | None:
    if row.status == "proposed":
        return "The user has not decided yet."
    if row.status == "denied":
        return "The user denied it. Do not propose it again."
    if run and actions.open_actions(db, ACTIONS.c.run == run.id):
        return "That thread waits for the user."
    return row.reason


async def _checks(work: Workshop, run: RunRow) -> dict[str, str]:
    thread = work.store.db.get(THREADS, run.thread)
    if thread.last_run == run.id:
        now = await work.checks.of_thread(thread)
        return _by_name(now.items) | dict.fromkeys(now.not_run, "not_run")
    [weighed] = await work.checks.with_staleness([work.run_view(run.id)])
    return _by_name(weighed.checks)


def _by_name(checks: list[Check]) -> dict[str, str]:
    return {each.name: f"{each.status}{' (stale)' if each.stale else ''}" for each in checks}
