"""Terminals that Treadle owns. They live in memory: nothing typed or shown in one is stored."""

from typing import Literal

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import LOCAL_HOST, Model, Mutation, Name, Ref, Request, Timeout


class Terminal(Model):
    id: str
    purpose: Literal["shell", "sign_in"]
    title: str
    thread: str | None
    host: str = LOCAL_HOST
    live: bool


class TerminalSize(Request):
    rows: int = Field(default=24, ge=1, le=1000)
    columns: int = Field(default=80, ge=2, le=2000)


class TerminalOutput(Model):
    text: str
    """With its control sequences."""
    offset: int
    """Read on from here."""
    skipped: bool = False
    """Output between the offset asked for and this text is no longer kept."""
    replayed: bool = False
    """A reader was given this text before, so the queries in it must not be answered again."""
    exit_code: int | None = None
    """Set once the program has ended and this is the last of its output."""


class OpenTerminal(Mutation):
    thread: Ref
    size: TerminalSize = TerminalSize()


class SignIn(Mutation):
    agent: Name
    host: Name = LOCAL_HOST
    size: TerminalSize = TerminalSize()


class ListTerminals(Request):
    thread: Ref | None = None


class ReadTerminal(Request):
    terminal: Ref
    offset: int = Field(default=0, ge=0, lt=2**63)
    timeout: Timeout = 0
    """Seconds to wait when there is nothing new."""


class SendToTerminal(Mutation):
    terminal: Ref
    text: str = Field(max_length=limits.TERMINAL_INPUT_CHARS, repr=False)
    """Keys as a terminal sends them, so Enter is a carriage return."""


class ResizeTerminal(Mutation):
    terminal: Ref
    size: TerminalSize


class CloseTerminal(Mutation):
    terminal: Ref
