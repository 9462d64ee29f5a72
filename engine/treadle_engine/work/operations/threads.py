"""Operations on threads, their narrative and their drafts."""

import json
from collections.abc import Callable

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.narrative import (
    NarrativeChanges,
    NarrativePage,
    ReadItem,
    ReadSince,
    ReadThread,
    WholeItem,
)
from treadle_engine.contracts.preflight import Preflight, RunPreflight
from treadle_engine.contracts.runs import LIVE
from treadle_engine.contracts.threads import (
    Activity,
    ChangeThread,
    Draft,
    ListThreads,
    NewThread,
    Recap,
    SaveDraft,
    ShowThread,
    StartFreshSession,
    StopThread,
    Thread,
    UpdateThread,
)
from treadle_engine.delivery import queue
from treadle_engine.store.idempotency import key_was_used
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import ACTIONS, DRAFTS, RUNS, SESSIONS, THREADS, ThreadRow
from treadle_engine.store.transaction import Condition, Reader, Transaction, new_id
from treadle_engine.threads import actions, narrative, runs
from treadle_engine.threads.recap import recap
from treadle_engine.work import thread_settings
from treadle_engine.work.admission import check_size
from treadle_engine.work.attachments.rows import of_draft
from treadle_engine.work.carrying import standing
from treadle_engine.work.message_findings import Outgoing
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.projects import find_project, source_on
from treadle_engine.work.thread_rows import IS_KEPT, find_thread
from treadle_engine.work.views import describe_threads

handles = Handlers()


@handles(ops.THREAD_NEW)
async def new(call: Call, request: NewThread) -> Thread:
    work = call.work
    project = find_project(call.db, request.project).id
    source = source_on(call.db, project, work.worktrees.host_for(project, request))
    await work.hosts.first_try(source.host)
    missing = await work.presence.missing([source])
    place = await work.worktrees.prepare(project, request)
    agents = work.agents.on(source.host)
    agent = await agents.get(request.agent or await agents.default())

    def change(tx: Transaction) -> Thread:
        thread = thread_settings.create_thread(tx, request, agent.name, place(tx), call.actor)
        work.worktrees.moved_in(tx, thread, request)
        return work.thread_view(thread, missing)

    return call.commit(change)


@handles(ops.THREAD_LIST)
async def list_threads(call: Call, request: ListThreads) -> Page[Thread]:
    archived_at = THREADS.c.archived_at
    wanted: list[Condition] = [
        IS_KEPT,
        call.may_read(THREADS.c.id),
        archived_at.is_not(None) if request.archived else archived_at.is_(None),
    ]
    if request.project:
        wanted.append(THREADS.c.project == find_project(call.db, request.project).id)
    rows, cursor = page_of_rows(call.db, THREADS, request, *wanted, newest_first=True)
    missing = await call.work.missing_workspaces(*rows)
    return Page[Thread](items=describe_threads(call.db, rows, missing), next_cursor=cursor)


@handles(ops.THREAD_SHOW)
async def show(call: Call, request: ShowThread) -> Thread:
    thread = find_thread(call.db, request.thread)
    return call.work.thread_view(thread.id, await call.work.missing_workspaces(thread))


@handles(ops.THREAD_ACTIVITY)
async def activity(call: Call, request: ShowThread) -> Activity:
    db, work = call.db, call.work
    thread = await show(call, request)
    agent = await work.agents.on(thread.host).recall_of_thread(thread.agent)
    row, can_steer = db.get(THREADS, thread.id), work.turns.can_steer(db, thread.id)
    if row.carried_by:
        agent = standing.stand_in(row)
    live, last = runs.started_run(db, thread.id), row.last_run
    session = db.get(SESSIONS, thread.id)
    open_actions = actions.open_actions(db, ACTIONS.c.thread == thread.id)
    return Activity(
        thread=thread,
        live=work.run_view(live.id) if live else None,
        queue=[work.run_view(row.run) for row in queue.queue_of(db, thread.id) if row.run],
        last=work.run_view(last) if last else None,
        actions=[actions.read_action(db, row) for row in open_actions],
        can_steer=can_steer,
        intents=agent.intents(foreign=bool(thread.foreign), steerable=can_steer),
        commands=json.loads(_commands_for(db, thread)),
        options=json.loads(session.options or "[]"),
    )


@handles(ops.THREAD_UPDATE)
async def update(call: Call, request: UpdateThread) -> Thread:
    if request.agent:
        await call.work.agents.beside(find_thread(call.db, request.thread)).get(request.agent)

    def change(tx: Transaction, thread: ThreadRow) -> None:
        thread_settings.update_thread(tx, thread, request, call.actor)

    return await _change_thread(call, request.thread, change)


@handles(ops.THREAD_STOP)
async def stop(call: Call, request: StopThread) -> Thread:
    def change(tx: Transaction, thread: ThreadRow) -> None:
        seen = tx.resolve(RUNS, request.run, "run") if request.run else None
        if seen and seen.status not in LIVE and not runs.started_run(tx, thread.id):
            queue.hold_for_user(tx, thread.id)
        else:
            call.work.turns.stop(tx, thread.id, call.actor)

    return await _change_thread(call, request.thread, change)


@handles(ops.THREAD_RESUME)
async def resume(call: Call, request: ChangeThread) -> Thread:
    def change(tx: Transaction, thread: ThreadRow) -> None:
        queue.lift_holds(tx, thread.id, "held")
        thread_settings.try_again(tx, thread.id)

    return await _change_thread(call, request.thread, change)


@handles(ops.THREAD_FRESH_SESSION)
async def fresh_session(call: Call, request: StartFreshSession) -> Thread:
    check_size(request.recap, "recap")

    def change(tx: Transaction, thread: ThreadRow) -> None:
        thread_settings.leave_session(tx, thread.id, request.recap, call.actor)

    return await _change_thread(call, request.thread, change)


@handles(ops.THREAD_PREFLIGHT)
async def preflight(call: Call, request: RunPreflight) -> Preflight:
    thread = find_thread(call.db, request.thread)
    message = Outgoing(request.text, tuple(request.attachments))
    check = call.work.preflights.check if request.recheck else call.work.preflights.check_now
    result = (await check(thread, message, recheck=request.recheck)).preflight
    if result.ready and request.recheck:
        call.work.dispatcher.retry_blocked(recheck=False)
    return result


@handles(ops.THREAD_READ)
async def read(call: Call, request: ReadThread) -> NarrativePage:
    return narrative.read_page(call.db, find_thread(call.db, request.thread), request)


@handles(ops.THREAD_READ_SINCE)
async def read_since(call: Call, request: ReadSince) -> NarrativeChanges:
    thread = find_thread(call.db, request.thread)
    return narrative.read_changes(call.db, thread, request.since, request.max_text, request.max_end)


@handles(ops.THREAD_ITEM)
async def item(call: Call, request: ReadItem) -> WholeItem:
    thread = find_thread(call.db, request.thread)
    return WholeItem(item=narrative.read_item(call.db, thread.id, request.item))


@handles(ops.THREAD_RECAP)
async def show_recap(call: Call, request: ShowThread) -> Recap:
    thread = find_thread(call.db, request.thread).id
    return await call.work.store.read_aside(lambda db: recap(db, thread))


@handles(ops.DRAFT_SHOW)
async def show_draft(call: Call, request: ShowThread) -> Draft:
    thread = find_thread(call.db, request.thread).id
    row = call.db.find(DRAFTS, thread)
    return (
        _draft(call, thread, row.text, row.send_key) if row else _draft(call, thread, "", new_id())
    )


@handles(ops.DRAFT_SAVE)
async def save_draft(call: Call, request: SaveDraft) -> Draft:
    # A draft that is too long to send is still kept, so that it can be cut down.
    check_size(request.text, "draft", limits.REQUEST_BYTES)

    def change(tx: Transaction) -> Draft:
        thread = find_thread(tx, request.thread).id
        # A save that was overtaken by its own send must not bring the text back.
        if not key_was_used(tx, call.actor, request.send_key):
            tx.insert(DRAFTS, id=thread, send_key=request.send_key, text=request.text)
        return _draft(call, thread, request.text, request.send_key)

    return call.commit(change)


def _draft(call: Call, thread: str, text: str, send_key: str) -> Draft:
    attachments = [call.work.copies.describe(row) for row in of_draft(call.db, thread)]
    return Draft(text=text, attachments=attachments, send_key=send_key)


def _commands_for(db: Reader, thread: Thread) -> str:
    """Until its own session opens, a thread offers what the same agent last did in the project."""
    alike = sql.select(THREADS.c.id).where(
        THREADS.c.project == thread.project, THREADS.c.agent == thread.agent
    )
    session = db.get(SESSIONS, thread.id)
    if session.session is None:
        known = (SESSIONS.c.commands.is_not(None), SESSIONS.c.id.in_(alike))
        session = db.first(SESSIONS, *known, order=sql.column("rowid").desc()) or session
    return session.commands or "[]"


async def _change_thread(
    call: Call, reference: str, apply: Callable[[Transaction, ThreadRow], None]
) -> Thread:
    missing = await call.work.missing_workspaces(find_thread(call.db, reference))

    def change(tx: Transaction) -> Thread:
        thread = find_thread(tx, reference)
        apply(tx, thread)
        return call.work.thread_view(thread.id, missing)

    return call.commit(change)
