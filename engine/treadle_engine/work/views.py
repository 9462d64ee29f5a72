"""Threads and runs as clients see them."""

import json
from typing import TYPE_CHECKING

from treadle_engine.contracts import limits
from treadle_engine.contracts.evidence import Usage
from treadle_engine.contracts.runs import STARTED, Hold, Offer, Run
from treadle_engine.contracts.threads import UNTITLED, Thread, ThreadStatus
from treadle_engine.delivery import deliveries, queue
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import (
    ACTIONS,
    ATTACHMENTS,
    DELIVERIES,
    ENVIRONMENTS,
    JOBS,
    RUNS,
    THREADS,
    DeliveryRow,
    RunRow,
    ThreadRow,
)
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import actions, jobs, runs
from treadle_engine.threads.items import read_end
from treadle_engine.threads.narrative import find_answer
from treadle_engine.threads.reading import is_unread
from treadle_engine.work.carriers import Carriers
from treadle_engine.work.placement import host_of
from treadle_engine.work.projects import state_of
from treadle_engine.work.reach import on_host
from treadle_engine.work.settings import read_settings

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


def describe_threads(db: Reader, rows: list[ThreadRow], missing: set[str]) -> list[Thread]:
    """`missing` holds the ids of the environments that are gone."""
    statuses = _statuses(db, rows)
    places = {each: db.get(ENVIRONMENTS, each) for each in {row.environment for row in rows}}
    return [
        Thread(
            id=row.id,
            project=row.project,
            title=row.title or UNTITLED,
            status=statuses.get(row.id, "idle"),
            revision=row.revision,
            archived=row.archived_at is not None,
            archived_at=moment(row.archived_at) if row.archived_at else None,
            pinned=row.pinned,
            unread=is_unread(row),
            parent=row.parent,
            agent=row.agent,
            model=row.model,
            route=row.route,
            authority=row.authority,
            options=json.loads(row.options),
            host=places[row.environment].host,
            workspace=places[row.environment].path,
            workspace_state=state_of(
                places[row.environment], exists=row.environment not in missing
            ),
            environment=row.environment,
            worktree=places[row.environment].managed,
            collides=row.collides,
            race=row.race,
            owner=row.owner,
            source=row.source,
            side_chat=row.side_chat,
            manager=row.manager,
            foreign=row.stands_for,
            carried_by=row.carried_by,
            runs=row.runs,
            added=row.added,
            removed=row.removed,
            usage=Usage.model_validate_json(row.usage) if row.usage else None,
            created_at=moment(row.created_at),
            updated_at=moment(row.updated_at),
        )
        for row in rows
    ]


def _statuses(db: Reader, rows: list[ThreadRow]) -> dict[str, ThreadStatus]:
    """Each step overrides the ones before it."""
    ids = [row.id for row in rows]
    statuses: dict[str, ThreadStatus] = {}
    for run in db.all(RUNS, RUNS.c.id.in_([row.last_run for row in rows if row.last_run])):
        if run.status in ("failed", "interrupted", "uncertain"):
            statuses[run.thread] = "failed"
    queued = db.all(DELIVERIES, DELIVERIES.c.state == "pending", DELIVERIES.c.recipient.in_(ids))
    for delivery in queued:
        statuses[delivery.recipient] = "queued"
    for delivery in queued:
        if delivery.hold in ("held", "blocker"):
            statuses[delivery.recipient] = "needs_you"
    for run in db.all(RUNS, runs.IS_STARTED, RUNS.c.thread.in_(ids)):
        statuses[run.thread] = "working"
    for job in jobs.unfinished(db, JOBS.c.thread.in_(ids)):
        statuses[job.thread] = "working"
    for action in actions.open_actions(db, ACTIONS.c.thread.in_(ids)):
        statuses[action.thread] = "needs_you"
    return statuses


def describe_run(work: "Workshop", run_id: str) -> Run:
    db, carriers, copies = work.store.db, work.carriers, work.copies
    run = db.get(RUNS, run_id)
    delivery = db.get(DELIVERIES, run.delivery)
    start, receipt = runs.start_of(db, run), runs.receipt_of(db, run)
    content, answer = deliveries.content_of(db, delivery), find_answer(db, run.thread, run.id)
    host = host_of(db, run.thread)
    return Run(
        id=run.id,
        thread=run.thread,
        number=run.number,
        status=run.status,
        text=content.text,
        attachments=[copies.describe(db.get(ATTACHMENTS, each)) for each in content.attachment_ids],
        relayed=content.relayed,
        answer=read_end(db, answer, limits.ANSWER_CHARS) if answer else None,
        answer_length=answer.text_length if answer else 0,
        error=receipt.body.error if receipt else None,
        delivery=delivery.state,
        hold=_why_queued(work, delivery) if run.status == "queued" else None,
        out_of_reach=work.hosts.blocker(host) if run.status in STARTED else None,
        follows=run.follows,
        offers=offers_of(db, carriers, run),
        quiet_seconds=carriers.quiet_seconds(run.thread) if run.status == "running" else None,
        authority=start.body.authority if start else None,
        model=start.body.model if start else None,
        route=start.body.route if start else None,
        instruction_digests=start.body.instruction_digests if start else {},
        changes=receipt.body.changes if receipt else [],
        skipped=receipt.body.skipped if receipt else [],
        checks=work.checks.of_run(run),
        usage=receipt.body.usage if receipt else None,
        admitted_at=moment(run.admitted_at),
        started_at=moment(start.at) if start else None,
        ended_at=moment(receipt.body.turn_ended_at or receipt.at) if receipt else None,
    )


def offers_of(db: Reader, carriers: Carriers, run: RunRow) -> list[Offer]:
    if run.status == "running" and carriers.quiet_seconds(run.thread):
        return ["restart"]
    if run.status == "succeeded" or db.get(THREADS, run.thread).last_run != run.id:
        return []
    if runs.started_run(db, run.thread) or queue.head_of(db, run.thread):
        return []
    if run.status == "uncertain" and not has_arrived(db, run):
        # Its reconciliation is the one place to decide.
        return []
    return ["continue" if can_continue(db, run) else "resend"]


def has_arrived(db: Reader, run: RunRow) -> bool:
    if db.get(DELIVERIES, run.delivery).state == "delivered":
        return True
    return db.count(ACTIONS, ACTIONS.c.run == run.id, ACTIONS.c.decision == "arrived") > 0


def can_continue(db: Reader, run: RunRow) -> bool:
    """An agent that runs each message as a command can only be given the same one again."""
    start = runs.start_of(db, run)
    return start is not None and not start.body.runs_commands and has_arrived(db, run)


def _why_queued(work: "Workshop", delivery: DeliveryRow) -> Hold | None:
    db = work.store.db
    hold = hold_of(db, delivery)
    if hold and hold.reason in ("held", "earlier_run"):
        return hold
    return work.hooks.hold_of(db, db.get(THREADS, delivery.thread)) or hold


def hold_of(db: Reader, delivery: DeliveryRow) -> Hold | None:
    if delivery.hold == "held":
        message = "Held because an earlier run did not succeed. Resume the queue, or drop from it."
        return Hold(reason="held", message=message)
    thread = delivery.required_thread
    if runs.started_run(db, thread) or queue.head_of(db, thread) != delivery:
        return Hold(reason="earlier_run", message="Waits for the run before it.")
    if delivery.hold == "blocker":
        blockers = json.loads(delivery.blockers or "[]")
        message = " ".join(blocker["message"] for blocker in blockers)
        return Hold(reason="blocker", message=message, blockers=blockers)
    if delivery.hold == "cap":
        cap = read_settings(db).working_runs
        there = on_host(host_of(db, thread))
        return Hold(reason="cap", message=f"Waits for a place{there}: {cap} may work at once.")
    return None
