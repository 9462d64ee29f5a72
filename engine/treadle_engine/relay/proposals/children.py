"""A manager's children.

Preflight needs a thread, so Allow first makes the child marked as deleted, as a race does. Nobody
sees it, and the sweep removes it unless the commit that admits its first run lifts the mark.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.actions import Proposal
from treadle_engine.contracts.base import Authority
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.threads import NewThread
from treadle_engine.contracts.tools import ThreadSend
from treadle_engine.relay.reading import capability
from treadle_engine.store.tables import ENVIRONMENTS, THREADS, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.work.findings import blocked
from treadle_engine.work.hooks import Advice
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.message_findings import Outgoing
from treadle_engine.work.projects import source_on
from treadle_engine.work.races.start import without_thread
from treadle_engine.work.reach import on_host
from treadle_engine.work.thread_settings import create_thread
from treadle_engine.work.workshop import Workshop
from treadle_engine.work.worktrees.blockers import first_commit, why_no_start

_ISOLATED = "Each child works in a worktree of its own."


async def agent_for(work: Workshop, manager: ThreadRow, request: ThreadSend) -> KnownAgent:
    """Refuses a child that could never work."""
    if not manager.manager:
        message = "Only a manager may propose a new thread. Give a locator from thread_list."
        raise TreadleError(Code.DENIED, message)
    if request.intent != "follow_up":
        message = f"A new thread starts with a follow_up, not a {request.intent}. Leave intent out."
        raise TreadleError(Code.UNSUPPORTED, message)
    agent = await _usable_agent(work, work.hosts.name_of(manager), request.agent or manager.agent)
    capability.accepted_revision(agent)
    _require_authority(agent, request.authority or manager.authority)
    if cause := await _why_no_worktree(work, manager):
        message = f"{_ISOLATED} {cause} Tell the user so, or do the work yourself."
        raise TreadleError(Code.NO_COMMITS, message)
    return agent


async def advise(work: Workshop, thread: ThreadRow) -> Advice:
    """The user hears that a manager cannot delegate before its model finds out."""
    # Preflight has a blocker of its own for a folder that is gone.
    with suppress(TreadleError):
        if thread.manager and (cause := await _why_no_worktree(work, thread)):
            message = f"This manager cannot start children. {_ISOLATED} {cause}"
            fix = first_commit(work.store.db, thread.project, work.hosts.name_of(thread))
            return Advice(warnings=[Finding(code=Code.NO_COMMITS, message=message, fix=fix)])
    return Advice()


@asynccontextmanager
async def hidden(
    work: Workshop, manager: ThreadRow, proposal: Proposal, message: Outgoing, actor: Actor
) -> AsyncIterator[str]:
    """The child, once preflight has passed it."""
    settings = NewThread(
        project=manager.project,
        title=proposal.target_title,
        authority=proposal.authority,
        route=proposal.route,
        model=proposal.model,
        parent=manager.id,
        owner=manager.id,
        host=work.hosts.name_of(manager),
        worktree=True,
        base=_base_for(work.store.db, manager),
        on_send=True,
    )
    place = await work.worktrees.prepare(manager.project, settings, pin=True)
    with work.store.transaction() as tx:
        child = create_thread(tx, settings, proposal.agent_name, place(tx), actor)
        tx.update(THREADS, child, deleted_at=tx.now)
    with work.lifecycle.sweep.sparing([child]):
        await _require_ready(work, work.store.db.get(THREADS, child), message)
        yield child


def reveal(tx: Transaction, child: str) -> None:
    tx.update(THREADS, child, deleted_at=None)
    tx.publish("thread", child)
    tx.publish("environments")


async def _usable_agent(work: Workshop, host: str, name: str) -> KnownAgent:
    agents = work.agents.on(host)
    agent = await agents.find(name)
    if agent and agent.enabled and agent.program:
        return await agents.of_thread(name, recheck=False)
    usable = [each.name for each in await agents.all() if each.enabled and each.program]
    way_out = f"Give one of: {', '.join(usable)}."
    if agent is None:
        raise TreadleError(Code.NOT_FOUND, f"There is no agent “{name}”{on_host(host)}. {way_out}")
    if agent.program is None:
        message = f"{agent.title} is not installed{on_host(host)}. {way_out}"
        raise TreadleError(Code.AGENT_MISSING, message)
    raise TreadleError(Code.AGENT_DISABLED, f"The user has not enabled {agent.title}. {way_out}")


def _require_authority(agent: KnownAgent, authority: Authority) -> None:
    if authority not in agent.profile.authorities:
        message = (
            f"{agent.title} cannot be held to the authority “{authority}”. "
            f"Give one of: {', '.join(agent.profile.authorities)}."
        )
        raise TreadleError(Code.AUTHORITY_UNSUPPORTED, message)


async def _why_no_worktree(work: Workshop, manager: ThreadRow) -> str | None:
    source = source_on(work.store.db, manager.project, work.hosts.name_of(manager))
    base = _base_for(work.store.db, manager)
    if await work.hosts.of(source.host).worktrees.start_of(source.path, base):
        return None
    return (await why_no_start(work, source, base)).message


def _base_for(db: Reader, manager: ThreadRow) -> str | None:
    """A manager in a worktree has its children land where it does."""
    return db.get(ENVIRONMENTS, manager.environment).base


async def _require_ready(work: Workshop, child: ThreadRow, message: Outgoing) -> None:
    checked = await work.preflights.check(child, message, recheck=True)
    if blockers := [without_thread(each, child.id) for each in checked.preflight.blockers]:
        raise blocked(blockers, f"“{child.title}” was not started.")
