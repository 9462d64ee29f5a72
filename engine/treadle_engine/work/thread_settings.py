"""Creating a thread, and changing its settings and its session."""

import json
from typing import Any

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.agents import SHELL_AGENT
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.threads import NewThread, UpdateThread
from treadle_engine.delivery import queue
from treadle_engine.store.tables import SESSIONS, THREADS, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.threads import journal, runs
from treadle_engine.threads.records import SessionLeft, ThreadChanged
from treadle_engine.work.lifecycle import owners
from treadle_engine.work.projects import find_project
from treadle_engine.work.routes.rows import find_route
from treadle_engine.work.thread_rows import find_thread, require_revision

_SESSION_SETTINGS = {"agent", "model", "route", "authority", "options"}


def find_owner(db: Reader, reference: str) -> ThreadRow:
    owner = find_thread(db, reference)
    owners.require_live(owner)
    return owner


def can_change_agent(db: Reader, thread: ThreadRow) -> bool:
    return not db.get(SESSIONS, thread.id).had_turn and not runs.started_run(db, thread.id)


def create_thread(
    tx: Transaction, request: NewThread, agent: str, environment: str, actor: Actor
) -> str:
    project = find_project(tx, request.project)
    parent = find_thread(tx, request.parent) if request.parent else None
    if parent and parent.project != project.id:
        raise TreadleError(Code.INVALID, "A thread's parent must be in the same project.")
    if request.manager:
        _require_able_to_manage(agent)
    thread = new_id()
    settings = {
        "project": project.id,
        "environment": environment,
        "parent": parent.id if parent else None,
        "owner": find_owner(tx, request.owner).id if request.owner else None,
        "title": request.title,
        "agent": agent,
        "model": request.model,
        "route": find_route(tx, request.route).name if request.route else None,
        "authority": request.authority,
        "manager": request.manager,
    }
    tx.insert(
        THREADS, id=thread, created_by=actor.id, created_at=tx.now, updated_at=tx.now, **settings
    )
    tx.insert(SESSIONS, id=thread)
    journal.append(tx, thread, ThreadChanged(settings=settings), actor=actor.id)
    tx.publish("thread", thread)
    return thread


def update_thread(tx: Transaction, thread: ThreadRow, request: UpdateThread, actor: Actor) -> None:
    require_revision(thread, request.expected_revision)
    _refuse_fixed_settings(thread, request)
    wanted: dict[str, Any] = request.model_dump(
        include={"title", "pinned", "agent", "authority"}, exclude_none=True
    )
    options = json.loads(thread.options)
    if request.agent not in (None, thread.agent):
        if not can_change_agent(tx, thread):
            message = "A thread keeps the agent that it has worked with. Start a new thread."
            raise TreadleError(Code.CONFLICT, message)
        _forget_session(tx, thread.id, tx.get(SESSIONS, thread.id).recap)
        wanted["model"], options = None, {}
    if request.route is not None and (request.route or None) != thread.route:
        wanted["route"] = find_route(tx, request.route).name if request.route else None
        wanted["model"] = None
    if request.model is not None:
        wanted["model"] = request.model or None
    wanted["options"] = json.dumps(options | (request.options or {}), sort_keys=True)
    changes = {name: value for name, value in wanted.items() if value != getattr(thread, name)}
    if changes:
        journal.append(tx, thread.id, ThreadChanged(settings=changes), actor=actor.id)
        tx.update(THREADS, thread.id, **changes)
        tx.publish("thread", thread.id)
    if changes.keys() & _SESSION_SETTINGS:
        tx.update(THREADS, thread.id, revision=thread.revision + 1)
        try_again(tx, thread.id)


def try_again(tx: Transaction, thread: str) -> None:
    """Forget what stopped the agent's session from opening. The next dispatch will tell."""
    tx.update(SESSIONS, thread, obstacle=None)
    queue.lift_holds(tx, thread, "blocker")
    tx.publish("thread", thread)


def leave_session(tx: Transaction, thread: str, recap: str, actor: Actor) -> None:
    _refuse_if_foreign(tx.get(THREADS, thread))
    if runs.started_run(tx, thread):
        raise TreadleError(Code.CONFLICT, "The thread is at work. Stop it, or let it finish first.")
    _forget_session(tx, thread, recap)
    journal.append(tx, thread, SessionLeft(recap=recap), actor=actor.id)
    try_again(tx, thread)


def _refuse_fixed_settings(thread: ThreadRow, request: UpdateThread) -> None:
    if thread.side_chat and request.authority not in (None, "read-only"):
        message = "A side chat stays read-only. Fork it to let the agent make changes."
        raise TreadleError(Code.CONFLICT, message)
    if request.route:
        _refuse_if_foreign(thread)
    if thread.manager and request.agent:
        _require_able_to_manage(request.agent)
    if thread.carried_by and (request.agent not in (None, thread.agent) or request.route):
        message = (
            f"{thread.carried_by} carries this thread, and chooses its agent and route. "
            "`treadle call carrier.assign` hands it over."
        )
        raise TreadleError(Code.CONFLICT, message)


def _refuse_if_foreign(thread: ThreadRow) -> None:
    if thread.stands_for:
        message = (
            "This thread goes on in a session that was begun elsewhere, which keeps its own "
            "history and provider. Fork it instead."
        )
        raise TreadleError(Code.CONFLICT, message)


def _require_able_to_manage(agent: str) -> None:
    if agent == SHELL_AGENT:
        message = "Shell only runs commands, so it cannot be a manager. Choose another agent."
        raise TreadleError(Code.UNSUPPORTED, message)


def _forget_session(tx: Transaction, thread: str, recap: str) -> None:
    tx.delete(SESSIONS, SESSIONS.c.id == thread)
    tx.insert(SESSIONS, id=thread, recap=recap)
    tx.update(THREADS, thread, usage=None)
