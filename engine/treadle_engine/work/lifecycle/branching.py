"""Starts a thread from another: a fork, a side chat, or the same work for another agent."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from treadle_engine.contracts.access import USER, Actor
from treadle_engine.contracts.base import Authority
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.host import OpenSession
from treadle_engine.contracts.lineage import ContinueThread, ForkThread, Memory
from treadle_engine.contracts.threads import UNTITLED, NewThread
from treadle_engine.store.tables import DELIVERIES, ENVIRONMENTS, SESSIONS, THREADS, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.threads import journal, runs
from treadle_engine.threads.recap import recap
from treadle_engine.threads.records import Branched
from treadle_engine.threads.wording import one_line
from treadle_engine.work.authority import lower_of
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.projects import workspace_of
from treadle_engine.work.thread_settings import create_thread
from treadle_engine.work.worktrees.service import Place

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_TITLE_CHARS = 120
_CAUSE_CHARS = 300


@dataclass(frozen=True)
class Knowledge:
    """What the new thread's agent starts with."""

    sentence: str
    session: str | None = None
    recap: str = ""

    @property
    def memory(self) -> Memory:
        return "session" if self.session else "recap" if self.recap else "nothing"


@dataclass(frozen=True)
class Branch:
    source: ThreadRow
    agent: str
    settings: NewThread
    place: Place
    knowledge: Knowledge
    explanation: str
    side_chat: bool = False


async def prepare_fork(
    work: "Workshop", source: ThreadRow, request: ForkThread, actor: Actor
) -> Branch:
    _check_fork(source, request)
    agent = await work.agents.beside(source).get(source.agent)
    if request.side_chat and "read-only" not in agent.profile.authorities:
        message = f"A side chat is read-only, and {agent.title} cannot be held to that."
        raise TreadleError(Code.AUTHORITY_UNSUPPORTED, message)
    kind = "Side chat" if request.side_chat else "Fork"
    base = work.store.db.get(ENVIRONMENTS, source.environment).base if request.worktree else None
    settings = NewThread(
        project=source.project,
        title=request.title or one_line(f"{kind}: {source.title or UNTITLED}", _TITLE_CHARS),
        authority="read-only" if request.side_chat else _inherited(source, actor),
        model=source.model,
        route=source.route,
        owner=source.id if request.side_chat else request.owner,
        manager=source.manager and not request.side_chat,
        host=work.hosts.name_of(source),
        worktree=request.worktree,
        base=base,
        share=None if request.worktree else source.id,
    )
    place = await work.worktrees.prepare(source.project, settings)
    knowledge = await _knowledge_of_fork(work, source, agent, moves=request.worktree)
    opening = "A read-only side chat of" if request.side_chat else "Forked from"
    sentences = [f"{opening} “{source.title or UNTITLED}”.", knowledge.sentence]
    if request.worktree:
        start = f"the branch {base}" if base else "the project's last commit"
        sentences.append(f"Its new worktree starts from {start}, without the work done since.")
    explanation = " ".join(sentences)
    return Branch(source, agent.name, settings, place, knowledge, explanation, request.side_chat)


async def prepare_continuation(
    work: "Workshop", source: ThreadRow, request: ContinueThread, actor: Actor
) -> Branch:
    agent = await work.agents.beside(source).get(request.agent)
    settings = NewThread(
        project=source.project,
        title=request.title or source.title,
        authority=request.authority or _inherited(source, actor),
        model=request.model,
        route=request.route,
        owner=request.owner,
        manager=source.manager and not agent.is_shell,
        share=source.id,
    )
    place = await work.worktrees.prepare(source.project, settings)
    text = await _recap_of(work, source) if request.recap is None else request.recap
    knowledge = _from_recap(agent, text)
    explanation = f"Continues “{source.title or UNTITLED}”. {knowledge.sentence}"
    return Branch(source, agent.name, settings, place, knowledge, explanation)


def create_branch(work: "Workshop", tx: Transaction, branch: Branch, actor: Actor) -> str:
    source, knowledge = branch.source, branch.knowledge
    thread = create_thread(tx, branch.settings, branch.agent, branch.place(tx), actor)
    options = source.options if branch.agent == source.agent else "{}"
    tx.update(THREADS, thread, source=source.id, side_chat=branch.side_chat, options=options)
    tx.update(SESSIONS, thread, recap=knowledge.recap)
    if knowledge.session:
        told = tx.get(SESSIONS, source.id).instructions_digest
        tx.update(
            SESSIONS, thread, session=knowledge.session, had_turn=True, instructions_digest=told
        )
    journal.append(tx, thread, Branched(source=source.id, text=branch.explanation), actor=actor.id)
    work.worktrees.moved_in(tx, thread, branch.settings)
    return thread


def brief(db: Reader, thread: ThreadRow) -> str | None:
    """What has changed around an agent that remembers another thread, until it has heard it."""
    heard = (DELIVERIES.c.kind == "run", DELIVERIES.c.state == "delivered")
    if thread.source is None or db.first(DELIVERIES, DELIVERIES.c.thread == thread.id, *heard):
        return None
    if thread.side_chat:
        return (
            "This is a read-only side chat. The work so far goes on in another thread: "
            "do not take it up, and only answer what is asked here."
        )
    source = db.find(THREADS, thread.source)
    if source is None or source.environment != thread.environment:
        return (
            f"You now work in {workspace_of(db, thread)} and nowhere else. "
            "Changes made earlier in the conversation may not be in these files."
        )
    return None


def _check_fork(source: ThreadRow, request: ForkThread) -> None:
    if request.side_chat and (request.worktree or request.owner):
        message = "A side chat works where its source does and is owned by it. Fork instead."
        raise TreadleError(Code.INVALID, message)
    if source.carried_by:
        message = (
            f"{source.carried_by} carries this thread, so Treadle has no agent to fork. "
            "Continue it with another agent instead."
        )
        raise TreadleError(Code.UNSUPPORTED, message)


def _inherited(source: ThreadRow, actor: Actor) -> Authority:
    """Only the user gives more than `ask`, and gave it to the source alone."""
    return source.authority if actor == USER else lower_of(source.authority, "ask")


async def _knowledge_of_fork(
    work: "Workshop", source: ThreadRow, agent: KnownAgent, *, moves: bool
) -> Knowledge:
    db = work.store.db
    session, is_at_work = db.get(SESSIONS, source.id), runs.started_run(db, source.id)
    if not (session.session and session.had_turn):
        reason = ""
    elif not agent.can("fork"):
        reason = "It cannot fork a session."
    elif moves and agent.launch.protocol == "acp":
        reason = "Its sessions cannot move to another folder."
    else:
        try:
            copy = await _copy_session(work, source, agent, session.session)
        except TreadleError as error:
            # A recap would stand for good where a moment's wait gives the whole session.
            if error.code in OUT_OF_REACH - {Code.HOST_REVOKED}:
                raise
            reason = f"Its own fork failed: {one_line(error.message, _CAUSE_CHARS)}"
        else:
            reach = "what it had saved of the run at work" if is_at_work else "this moment"
            return Knowledge(f"{agent.title} has its own copy of the session, up to {reach}.", copy)
    return _from_recap(agent, await _recap_of(work, source), reason)


async def _copy_session(
    work: "Workshop", source: ThreadRow, agent: KnownAgent, session: str
) -> str:
    """Now, and not at the fork's first run, by when the source may have gone on."""
    way = await work.routes.way_of(source, agent, recheck=True)
    if way.blockers:
        raise TreadleError(way.blockers[0].code, way.blockers[0].message)
    terms = OpenSession(
        carrier=new_id(),
        shelf=source.id,
        launch=agent.launch,
        workspace=workspace_of(work.store.db, source),
        authority=source.authority,
        model=way.model if way.access else source.model,
        route=way.access,
        options=json.loads(source.options),
        resume=session,
    )
    return await work.hosts.of_thread(source).fork_session(terms)


async def _recap_of(work: "Workshop", source: ThreadRow) -> str:
    """A thread with no run of its own has only the recap that it was given."""
    if not source.runs:
        return work.store.db.get(SESSIONS, source.id).recap
    return await work.store.read_aside(lambda db: recap(db, source.id).text)


def _from_recap(agent: KnownAgent, text: str, reason: str = "") -> Knowledge:
    if agent.profile.runs_commands or not text.strip():
        return Knowledge(f"{agent.title} starts with no memory of it.")
    return Knowledge(f"{agent.title} starts from a recap. {reason}".strip(), recap=text)
