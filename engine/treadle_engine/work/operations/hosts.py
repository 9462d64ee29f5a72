"""Operations that enrol, show and revoke hosts."""

from importlib import metadata

import sqlalchemy as sql

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.agents import AgentLaunch
from treadle_engine.contracts.base import LOCAL_HOST, Done, Page, PageRequest
from treadle_engine.contracts.host_terminals import StartTerminal
from treadle_engine.contracts.hosts import AddHost, ChangeHost, HostInfo, OpenSshTerminal, ShowHost
from treadle_engine.contracts.terminals import Terminal
from treadle_engine.store.clock import moment
from treadle_engine.store.paging import slice_of_list
from treadle_engine.store.tables import ENVIRONMENTS, PROJECTS, RUNS, THREADS
from treadle_engine.store.transaction import new_id
from treadle_engine.threads import runs
from treadle_engine.work.hosts.tables import HOSTS
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.projects import IS_KEPT

handles = Handlers()


@handles(ops.HOST_LIST)
async def list_hosts(call: Call, request: PageRequest) -> Page[HostInfo]:
    names = call.work.hosts.names()
    part, cursor = slice_of_list(len(names), request)
    return Page[HostInfo](items=[_describe(call, name) for name in names[part]], next_cursor=cursor)


@handles(ops.HOST_SHOW)
async def show(call: Call, request: ShowHost) -> HostInfo:
    return _describe(call, request.host)


@handles(ops.HOST_ADD)
async def add(call: Call, request: AddHost) -> HostInfo:
    await call.work.hosts.enrol(
        request.name, request.as_way(), install=request.install, same_machine=request.same_machine
    )
    return call.commit(lambda tx: _describe(call, request.name))


@handles(ops.HOST_CONNECT)
async def connect(call: Call, request: ChangeHost) -> HostInfo:
    await call.work.hosts.connect(request.host)
    return call.commit(lambda tx: _describe(call, request.host))


@handles(ops.HOST_INSTALL)
async def install(call: Call, request: ChangeHost) -> HostInfo:
    await call.work.hosts.install(request.host)
    return call.commit(lambda tx: _describe(call, request.host))


@handles(ops.HOST_REMOVE)
async def remove(call: Call, request: ChangeHost) -> Done:
    await call.work.hosts.remove(request.host)
    return call.done()


@handles(ops.HOST_TERMINAL)
async def open_terminal(call: Call, request: OpenSshTerminal) -> Terminal:
    title = f"ssh {request.ssh}"
    terminal = Terminal(id=new_id(), purpose="sign_in", title=title, thread=None, live=True)
    # A passphrase that is typed here is of use only if the agent keeps the key.
    options = (
        "-oAddKeysToAgent=yes",
        "-oBatchMode=no",
        "-oControlMaster=no",
        "-oRemoteCommand=none",
    )
    program = AgentLaunch(protocol="acp", command=[*request.ssh_words(*options), "exit"])
    start = StartTerminal(terminal=terminal.id, size=request.size, program=program)
    await call.work.terminals.open(terminal, start, after=call.work.hosts.retry_blocked)
    return call.commit(lambda tx: terminal)


def _describe(call: Call, name: str) -> HostInfo:
    is_there = ENVIRONMENTS.c.host == name
    threads = sql.select(THREADS.c.id).where(THREADS.c.environment == ENVIRONMENTS.c.id, is_there)
    projects = sql.select(PROJECTS.c.id).where(IS_KEPT)
    is_source = ENVIRONMENTS.c.managed == sql.false(), ENVIRONMENTS.c.project.in_(projects)
    started_runs = call.db.count(RUNS, runs.IS_STARTED, RUNS.c.thread.in_(threads))
    sources = call.db.count(ENVIRONMENTS, is_there, *is_source)
    if name == LOCAL_HOST:
        return HostInfo(
            name=name,
            way=None,
            identity=None,
            version=metadata.version("treadle"),
            state="online",
            since=None,
            problem=None,
            started_runs=started_runs,
            sources=sources,
        )
    connection = call.work.hosts.connection(name)
    row = call.db.get(HOSTS, name)
    return HostInfo(
        name=name,
        way=connection.way,
        identity=row.identity,
        version=row.version,
        state=connection.state,
        since=moment(connection.since),
        problem=connection.blocker,
        installing=call.work.hosts.installing[name] > 0,
        started_runs=started_runs,
        sources=sources,
    )
