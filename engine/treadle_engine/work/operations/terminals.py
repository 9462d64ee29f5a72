"""Operations on terminals, and signing in, which runs in one."""

from pathlib import PurePath

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Done, Page
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_terminals import StartTerminal
from treadle_engine.contracts.terminals import (
    CloseTerminal,
    ListTerminals,
    OpenTerminal,
    ReadTerminal,
    ResizeTerminal,
    SendToTerminal,
    SignIn,
    Terminal,
    TerminalOutput,
)
from treadle_engine.store.tables import ENVIRONMENTS
from treadle_engine.store.transaction import new_id
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.reach import on_host
from treadle_engine.work.thread_rows import find_thread, require_unarchived

handles = Handlers()


@handles(ops.TERMINAL_LIST)
async def list_terminals(call: Call, request: ListTerminals) -> Page[Terminal]:
    thread = find_thread(call.db, request.thread).id if request.thread else None
    terminals = call.work.terminals.all()
    return Page[Terminal](items=[each for each in terminals if thread in (None, each.thread)])


@handles(ops.TERMINAL_OPEN)
async def open_terminal(call: Call, request: OpenTerminal) -> Terminal:
    thread = find_thread(call.db, request.thread)
    require_unarchived(thread)
    place = call.db.get(ENVIRONMENTS, thread.environment)
    title = PurePath(place.path).name + on_host(place.host)
    terminal = Terminal(
        id=new_id(), purpose="shell", title=title, thread=thread.id, host=place.host, live=True
    )
    start = StartTerminal(terminal=terminal.id, size=request.size, folder=place.path)
    await call.work.terminals.open(terminal, start)
    return call.commit(lambda tx: terminal)


@handles(ops.AGENT_SIGN_IN)
async def sign_in(call: Call, request: SignIn) -> Terminal:
    agents = call.work.agents.on(request.host)
    agent = await agents.get(request.agent)
    if not (command := agent.sign_in_command()):
        message = f"Treadle does not know how {agent.title} signs in. Use its own program."
        raise TreadleError(Code.UNSUPPORTED, message)
    title = f"Sign in to {agent.title}{on_host(agent.host)}"
    terminal = Terminal(
        id=new_id(), purpose="sign_in", title=title, thread=None, host=agent.host, live=True
    )
    program = agent.launch.model_copy(update={"command": command})
    start = StartTerminal(terminal=terminal.id, size=request.size, program=program)
    await call.work.terminals.open(
        terminal, start, after=lambda: agents.of_thread(agent.name, recheck=True)
    )
    return call.commit(lambda tx: terminal)


@handles(ops.TERMINAL_READ)
async def read(call: Call, request: ReadTerminal) -> TerminalOutput:
    terminal = call.work.terminals.find(request.terminal)
    return await call.work.terminals.read(terminal, request.offset, request.timeout)


@handles(ops.TERMINAL_SEND)
async def send(call: Call, request: SendToTerminal) -> Done:
    terminal = call.work.terminals.find(request.terminal)
    await call.work.terminals.write(terminal, request.text)
    return call.done()


@handles(ops.TERMINAL_RESIZE)
async def resize(call: Call, request: ResizeTerminal) -> Done:
    terminal = call.work.terminals.find(request.terminal)
    await call.work.terminals.resize(terminal, request.size)
    return call.done()


@handles(ops.TERMINAL_CLOSE)
async def close(call: Call, request: CloseTerminal) -> Done:
    await call.work.terminals.close(call.work.terminals.find(request.terminal).id)
    return call.done()
