"""How a relay stands, for the user's eyes."""

import json
from typing import Literal

from treadle_engine.contracts.agents import SHELL_AGENT
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.relay import RelayProgress
from treadle_engine.contracts.relay_models import RelayStatus
from treadle_engine.contracts.runs import LIVE, Run, RunStatus
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.delivery import inbox_notes
from treadle_engine.delivery.inbox_tables import NOTES, NoteRow
from treadle_engine.relay.sending import answers, receipts
from treadle_engine.relay.sending.conditions import awaited_run
from treadle_engine.store.tables import ACTIONS, DELIVERIES, RUNS, THREADS, RelayRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import actions
from treadle_engine.work.thread_rows import kept_thread
from treadle_engine.work.workshop import Workshop

_OF_RUNS: dict[RunStatus, str] = {
    "queued": "It is queued.",
    "starting": "The agent is starting.",
    "running": "The agent is at work on it.",
    "waiting": "The agent waits for you.",
    "stopping": "The agent is stopping.",
    "succeeded": "The run succeeded.",
}
_OF_STATUSES: dict[RelayStatus, str] = {
    "proposed": "It waits for your approval.",
    "denied": "You denied it.",
    "dispatching": "It is on its way to the agent.",
    "delivered": "It reached the agent.",
    "acknowledged": "The agent acknowledged it.",
    "answered": "The agent answered.",
}


async def progress_of(work: Workshop, rows: list[RelayRow]) -> list[RelayProgress]:
    """Each check is weighed against the files as they are now."""
    db = work.store.db
    with_runs = [
        row for row in rows if row.intent == "follow_up" and kept_thread(db, row.target_thread)
    ]
    runs = {row.id: work.run_view(row.run) for row in with_runs if row.run}
    items = [_describe(work, row, runs.get(row.id)) for row in rows]
    weighed = await work.checks.with_staleness(list(runs.values()))
    checks = {relay: run.checks for relay, run in zip(runs, weighed, strict=True)}
    return [item.model_copy(update={"checks": checks.get(item.receipt.id, [])}) for item in items]


def _describe(work: Workshop, row: RelayRow, run: Run | None) -> RelayProgress:
    db = work.store.db
    source, target = kept_thread(db, row.source), kept_thread(db, row.target_thread)
    changes = [change for change in run.changes if not change.meanwhile] if run else []
    proposals = actions.open_actions(db, receipts.proposal_of(row))
    blockers = run.hold.blockers if run and run.hold else _blockers_of_held(db, row)
    answer = None
    if run and run.status not in LIVE:
        answer = answers.answer_of(db, db.get(RUNS, run.id), work.routes.known_keys())
    elif note := _note_of(db, row):
        answer = note.reply
    return RelayProgress(
        receipt=receipts.receipt_of(row),
        text=row.text,
        source_title=(source.title or UNTITLED) if source else None,
        target_title=receipts.target_title(db, row),
        target_thread=target.id if target else None,
        child=row.child,
        action=proposals[0].id if proposals else None,
        after_run=row.after_run,
        progress=_sentence(db, row, run, blockers),
        blockers=blockers,
        run_status=run.status if run else None,
        needs_you=bool(blockers) or (run is not None and _needs_user(db, run)),
        answer=answer,
        plain_output=target is not None and target.agent == SHELL_AGENT and not target.carried_by,
        error=run.error if run else None,
        files=len(changes),
        added=sum(change.added for change in changes),
        removed=sum(change.removed for change in changes),
        checks=run.checks if run else [],
        offers=offers_of(db, row),
    )


def offers_of(db: Reader, row: RelayRow) -> list[Literal["cancel", "resend"]]:
    if row.settled_at is None:
        return ["cancel"] if _can_cancel(db, row) else []
    ends_are_there = all(kept_thread(db, each) for each in (row.source, row.target_thread) if each)
    was_sent = row.delivery is not None
    can_resend = row.status in ("expired", "failed") and was_sent and ends_are_there
    return ["resend"] if can_resend and not row.successor else []


def _can_cancel(db: Reader, row: RelayRow) -> bool:
    if row.run:
        return db.get(RUNS, row.run).status == "queued"
    return row.status in ("proposed", "pending", "uncertain")


def _blockers_of_held(db: Reader, row: RelayRow) -> list[Finding]:
    if row.settled_at is not None or row.code != Code.BLOCKED:
        return []
    stored = json.loads(db.get(DELIVERIES, row.delivery).blockers or "[]")
    return [Finding.model_validate(each) for each in stored]


def _note_of(db: Reader, row: RelayRow) -> NoteRow | None:
    is_note = row.intent == "message" and kept_thread(db, row.target_thread)
    return db.find(NOTES, row.delivery) if is_note else None


def _needs_user(db: Reader, run: Run) -> bool:
    is_held = run.hold is not None and run.hold.reason == "held"
    return is_held or bool(actions.open_actions(db, ACTIONS.c.run == run.id))


def _sentence(db: Reader, row: RelayRow, run: Run | None, blockers: list[Finding]) -> str:
    if row.settled_at is None:
        if run and run.status == "queued" and db.get(THREADS, run.thread).archived_at:
            return "The target is archived. Unarchive it, or cancel this."
        if run:
            return run.hold.message if run.hold else _OF_RUNS[run.status]
        if blockers:
            return f"{row.reason} {blockers[0].message}"
        if row.after_run and (awaited := awaited_run(db, row.after_run)):
            title = db.get(THREADS, awaited.thread).title or UNTITLED
            return f"It waits until “{title}” passes its checks."
    # A note's receipt settles once the agent has it, and the agent may reply after that.
    if (note := _note_of(db, row)) and not row.reason:
        return inbox_notes.describe(db, note).status
    if row.code == Code.CONDITION_FAILED and offers_of(db, row):
        return f"{row.reason} Sending it again does not wait."
    if run and run.status == "succeeded":
        return _OF_RUNS[run.status]
    return row.reason or _OF_STATUSES.get(row.status, f"It is {row.status}.")
