"""A race starts for all its entrants or for none.

Preflight needs a thread, so each entrant's is made first, marked as deleted. Nobody sees it, and
the sweep removes it, also after a crash, unless the commit that admits them all lifts the marks.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.preflight import Finding, Fix
from treadle_engine.contracts.races import StartRace
from treadle_engine.contracts.threads import NewThread, WorkspaceChoice
from treadle_engine.delivery.deliveries import Content
from treadle_engine.store.tables import (
    ATTACHMENTS,
    BLOBS,
    DRAFTS,
    THREADS,
    AttachmentRow,
    ThreadRow,
)
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.threads import journal
from treadle_engine.threads.records import ThreadChanged
from treadle_engine.threads.wording import one_line
from treadle_engine.work import admission
from treadle_engine.work.attachments import rows
from treadle_engine.work.findings import blocked
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.message_findings import Outgoing, message_blockers
from treadle_engine.work.projects import find_project, source_on
from treadle_engine.work.races.tables import RACES
from treadle_engine.work.thread_settings import create_thread

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_NOT_STARTED = "The race was not started."

LineUp = dict[str, str]
"""Each entrant's thread, and the label that tells it from the others."""


@asynccontextmanager
async def lined_up(work: "Workshop", request: StartRace, actor: Actor) -> AsyncIterator[LineUp]:
    """The entrants' threads, still hidden, once preflight has passed every one."""
    admission.check_message(request.text, request.attachments)
    project = find_project(work.store.db, request.project).id
    await work.copies.wait(row.id for row in _attachments(work.store.db, request))
    host = source_on(work.store.db, project, request.host).host
    await work.hosts.first_try(host)
    if blocker := work.hosts.blocker(host):
        raise blocked([blocker], _NOT_STARTED)
    agents = [await work.agents.on(host).get(entrant.agent) for entrant in request.entrants]
    choice = WorkspaceChoice(host=host, worktree=True, base=request.base, on_send=True)
    place = await work.worktrees.prepare(project, choice, pin=True)
    threads = []
    with work.store.transaction() as tx:
        for entrant, agent in zip(request.entrants, agents, strict=True):
            settings = NewThread(project=project, authority=request.authority, **dict(entrant))
            thread = create_thread(tx, settings, agent.name, place(tx), actor)
            work.worktrees.moved_in(tx, thread, choice)
            tx.update(THREADS, thread, deleted_at=tx.now)
            threads.append(thread)
    line_up = dict(zip(threads, _labels(agents, request), strict=True))
    with work.lifecycle.sweep.sparing(threads):
        await _require_ready(work, line_up, request)
        yield line_up


def admit(tx: Transaction, line_up: LineUp, request: StartRace, actor: Actor) -> str:
    """Returns the race. Like a send, it uses up the draft and the attachments that it is given."""
    project = find_project(tx, tx.get(THREADS, next(iter(line_up))).project).id
    race, originals = new_id(), _attachments(tx, request)
    tx.insert(RACES, id=race, project=project, text=request.text, started_at=tx.now)
    for thread, label in line_up.items():
        tx.update(THREADS, thread, deleted_at=None, race=race)
        copies = [_share(tx, row, thread) for row in originals]
        content = Content(request.text, rows.take_for_message(tx, thread, copies))
        admission.admit_run(tx, thread, content, actor)
        # The label leads, because the rest is the same for all and is what gets cut off.
        title = one_line(" · ".join(filter(None, [label, tx.get(THREADS, thread).title])), 120)
        journal.append(tx, thread, ThreadChanged(settings={"title": title}), actor=actor.id)
        tx.update(THREADS, thread, title=title)
    for row in originals:
        if row.use != "sent":
            rows.discard(tx, row)
    tx.delete(DRAFTS, DRAFTS.c.send_key == request.key)
    tx.publish("environments")
    return race


async def _require_ready(work: "Workshop", line_up: LineUp, request: StartRace) -> None:
    db = work.store.db
    found = await asyncio.gather(
        *(_blockers(work, db.get(THREADS, each), request) for each in line_up)
    )
    blockers = []
    for label, own in zip(line_up.values(), found, strict=True):
        for blocker in own:
            if not all(blocker in theirs for theirs in found):
                blockers.append(
                    blocker.model_copy(update={"message": f"{label}: {blocker.message}"})
                )
            elif blocker not in blockers:
                blockers.append(blocker)
    if blockers:
        raise blocked(blockers, _NOT_STARTED)


async def _blockers(work: "Workshop", thread: ThreadRow, request: StartRace) -> list[Finding]:
    message = Outgoing(request.text, allow_secret=request.allow_secret)
    preflight, agent, _ = await work.preflights.check(thread, message, recheck=True)
    db, keys, blockers = work.store.db, work.routes.known_keys(), list(preflight.blockers)
    for row in _attachments(db, request):
        attached = Outgoing(attachments=(row.id,), allow_secret=request.allow_secret)
        blockers += message_blockers(db, row.thread, attached, agent, keys)
    return [_for_entrant(blocker, thread.id) for blocker in blockers]


def _for_entrant(blocker: Finding, thread: str) -> Finding:
    if blocker.code == Code.SECRET_IN_MESSAGE:
        command = "treadle race start TEXT --allow-secret ..."
        fix = Fix(kind="allow_secret", label="Send it anyway", command=command)
        return blocker.model_copy(update={"fix": fix, "other_fixes": []})
    return without_thread(blocker, thread)


def without_thread(blocker: Finding, thread: str) -> Finding:
    """A way out that changes a hidden thread leads nowhere, since that thread is dropped."""
    offered = filter(None, [blocker.fix, *blocker.other_fixes])
    fixes = [fix for fix in offered if thread not in fix.model_dump_json()]
    return blocker.model_copy(update={"fix": next(iter(fixes), None), "other_fixes": fixes[1:]})


def _labels(agents: list[KnownAgent], request: StartRace) -> list[str]:
    """Entrants that are alike get numbers."""
    pairs = zip(agents, request.entrants, strict=True)
    names = [" ".join(filter(None, [agent.title, entrant.model])) for agent, entrant in pairs]
    return [
        f"{name} {names[: index + 1].count(name)}" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def _attachments(db: Reader, request: StartRace) -> list[AttachmentRow]:
    rows.require_room(len(request.attachments))
    found = [rows.find_attachment(db, reference) for reference in request.attachments]
    return list(dict.fromkeys(found))


def _share(tx: Transaction, original: AttachmentRow, thread: str) -> str:
    """The bytes are kept once, and until the last of their holders has gone."""
    attachment = new_id()
    own = {"ordinal": None, "id": attachment, "thread": thread}
    tx.insert(ATTACHMENTS, **original._asdict() | own)
    for blob in tx.all(BLOBS, BLOBS.c.holder == original.id):
        tx.insert(BLOBS, id=blob.id, holder=attachment, size=blob.size)
    return attachment
