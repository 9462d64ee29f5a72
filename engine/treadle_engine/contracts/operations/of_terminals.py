"""The operations of terminals."""

from treadle_engine.contracts import terminals
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Page
from treadle_engine.contracts.operations.registry import declare

TERMINAL_LIST = declare(
    "terminal.list",
    terminals.ListTerminals,
    Page[terminals.Terminal],
    Needs.USER,
    "List terminals.",
)
TERMINAL_OPEN = declare(
    "terminal.open",
    terminals.OpenTerminal,
    terminals.Terminal,
    Needs.USER,
    "Start a shell in a thread's workspace.",
)
TERMINAL_READ = declare(
    "terminal.read",
    terminals.ReadTerminal,
    terminals.TerminalOutput,
    Needs.USER,
    "Read, or wait for, a terminal's output.",
)
TERMINAL_SEND = declare(
    "terminal.send", terminals.SendToTerminal, Done, Needs.USER, "Type into a live terminal."
)
TERMINAL_RESIZE = declare(
    "terminal.resize", terminals.ResizeTerminal, Done, Needs.USER, "Set a terminal's size."
)
TERMINAL_CLOSE = declare(
    "terminal.close",
    terminals.CloseTerminal,
    Done,
    Needs.USER,
    "End a terminal and all that it started.",
)
