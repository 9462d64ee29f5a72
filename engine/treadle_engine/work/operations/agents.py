"""Operations on agents."""

from dataclasses import replace

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.agents import (
    SHELL_AGENT,
    AddAgent,
    Agent,
    AgentLaunch,
    ChangeAgent,
    Installation,
    ListAgents,
    ShowAgent,
)
from treadle_engine.contracts.base import Done, Page
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.paging import slice_of_list
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.agents import HostAgents, forget_agent, save_agent
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.operations.call import Call, Handlers

handles = Handlers()


@handles(ops.AGENT_LIST)
async def list_agents(call: Call, request: ListAgents) -> Page[Agent]:
    agents = await (await _agents_on(call, request.host)).all()
    part, cursor = slice_of_list(len(agents), request)
    return Page[Agent](items=[agent.describe() for agent in agents[part]], next_cursor=cursor)


@handles(ops.AGENT_SHOW)
async def show(call: Call, request: ShowAgent) -> Agent:
    return (await _named(call, request)).describe()


@handles(ops.AGENT_ADD)
async def add(call: Call, request: AddAgent) -> Agent:
    _refuse_for_shell(request.name, "replaced")
    launch = AgentLaunch(protocol=request.protocol, command=request.command, env=request.env)
    agents = await _agents_on(call, request.host)
    old = await agents.find(request.name)
    if old and old.origin == "added" and old.launch.model_copy(update={"profile": None}) != launch:
        message = f"There is another agent named {old.name}. Remove it, or choose a new name."
        raise TreadleError(Code.CONFLICT, message)
    return _save(call, await agents.probed(request.name, launch, added=True))


@handles(ops.AGENT_ENABLE)
async def enable(call: Call, request: ChangeAgent) -> Agent:
    return _save(call, await _probe_again(call, await _named(call, request)))


@handles(ops.AGENT_REVALIDATE)
async def revalidate(call: Call, request: ChangeAgent) -> Agent:
    agent = await _named(call, request)
    await call.work.hosts.of(request.host).reload_environment()
    return _save(call, replace(await _probe_again(call, agent), enabled=agent.enabled))


@handles(ops.AGENT_INSTALL)
async def install(call: Call, request: ChangeAgent) -> Agent:
    await call.work.agents.on(request.host).install(await _named(call, request))
    return await enable(call, request)


@handles(ops.AGENT_INSTALLATION)
async def installation(call: Call, request: ShowAgent) -> Installation:
    agent = await _named(call, request)
    return await call.work.hosts.of(request.host).installation(agent.name)


@handles(ops.AGENT_CANCEL_INSTALL)
async def cancel_install(call: Call, request: ChangeAgent) -> Done:
    await call.work.agents.on(request.host).cancel_install((await _named(call, request)).name)
    return call.done()


@handles(ops.AGENT_DISABLE)
async def disable(call: Call, request: ChangeAgent) -> Agent:
    _refuse_for_shell(request.agent, "disabled")
    agent = await _named(call, request)
    if not agent.enabled:
        return call.commit(lambda tx: agent.describe())
    return _save(call, replace(agent, enabled=False))


@handles(ops.AGENT_REMOVE)
async def remove(call: Call, request: ChangeAgent) -> Done:
    _refuse_for_shell(request.agent, "removed")
    agent = await _named(call, request)

    def change(tx: Transaction) -> Done:
        forget_agent(tx, agent)
        return Done()

    return call.commit(change)


async def _agents_on(call: Call, host: str) -> HostAgents:
    agents = call.work.agents.on(host)
    await call.work.hosts.first_try(host)
    return agents


async def _named(call: Call, request: ShowAgent | ChangeAgent) -> KnownAgent:
    return await (await _agents_on(call, request.host)).get(request.agent)


async def _probe_again(call: Call, agent: KnownAgent) -> KnownAgent:
    return await call.work.agents.on(agent.host).probed(
        agent.name, agent.launch, added=agent.origin == "added"
    )


def _save(call: Call, agent: KnownAgent) -> Agent:
    def change(tx: Transaction) -> Agent:
        save_agent(tx, agent)
        return agent.describe()

    return call.commit(change)


def _refuse_for_shell(name: str, done: str) -> None:
    if name == SHELL_AGENT:
        raise TreadleError(Code.DENIED, f"The agent shell is built in, and cannot be {done}.")
