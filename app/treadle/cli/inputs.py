"""Arguments that several commands take, and how they become a request's values."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError

Project = Annotated[str, typer.Argument(metavar="PROJECT", help="A project's name or id.")]
Thread = Annotated[str, typer.Argument(metavar="THREAD", help="A thread's id.")]
Run = Annotated[str, typer.Argument(metavar="RUN", help="A run's id.")]
Message = Annotated[str, typer.Argument(metavar="TEXT", help="The message, or - to read stdin.")]

OfProject = Annotated[str, typer.Option("--project", help="A project's name or id.")]
OfThread = Annotated[str, typer.Option("--thread", help="A thread's id.")]
OnlyProject = Annotated[str | None, typer.Option("--project", help="Only those of this project.")]
OnlyThread = Annotated[str | None, typer.Option("--thread", help="Only those of this thread.")]
Key = Annotated[
    str | None, typer.Option("--key", help="Again under the same key, it is sent only once.")
]
Agent = Annotated[str | None, typer.Option("--agent", help="One of `treadle agent list`.")]
Model = Annotated[str | None, typer.Option("--model", help="One of the agent's models.")]
Route = Annotated[str | None, typer.Option("--route", help="One of `treadle route list`.")]
Host = Annotated[str | None, typer.Option("--host", help="One of `treadle host list`.")]
Ssh = Annotated[
    str, typer.Option("--ssh", metavar="DESTINATION", help="As you would give it to ssh.")
]
SshConfig = Annotated[
    str | None, typer.Option("--ssh-config", metavar="FILE", help="In place of ~/.ssh/config.")
]
RemoteCommand = Annotated[
    str | None, typer.Option("--command", metavar="PATH", help="Where `treadle` is, over there.")
]
Attach = Annotated[
    list[str] | None,
    typer.Option("--attach", metavar="FILE", help="A file or folder to send with it. Repeatable."),
]
AllowSecret = Annotated[
    bool, typer.Option("--allow-secret", help="Send it although it seems to hold a key.")
]
NoWait = Annotated[bool, typer.Option("--no-wait", help="Return as soon as it is on record.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a file that exists.")]
Title = Annotated[str | None, typer.Option("--title", help="The thread's title.")]
Authority = Annotated[
    Literal["read-only", "ask", "edit", "full"] | None,
    typer.Option("--authority", help="What the agent may do unasked. A new thread has ask."),
]
Limit = Annotated[
    int | None, typer.Option("--limit", min=1, max=limits.PAGE_ITEMS, help="Items on a page.")
]
Cursor = Annotated[str | None, typer.Option("--cursor", help="Go on from an earlier page.")]


def require_utf8(text: str, subject: str) -> str:
    try:
        text.encode()
    except UnicodeError:
        raise TreadleError(Code.INVALID, f"{subject} is not valid UTF-8.") from None
    return text


def absolute(path: str) -> str:
    """The engine has another working folder than the command."""
    if not path:
        raise TreadleError(Code.INVALID, "The path is empty.")
    # Path.expanduser raises on a name such as `~draft`, which is no user's.
    expanded = Path(os.path.expanduser(path))  # noqa: PTH111
    try:
        return require_utf8(str(expanded.absolute()), "The folder's name")
    except FileNotFoundError:
        raise TreadleError(Code.NOT_FOUND, "The current folder no longer exists.") from None


def path_on(host: str | None, path: str) -> str:
    """This machine's current folder and home mean nothing on another."""
    return absolute(path) if host in (None, "local") else require_utf8(path, "The folder's name")


def read_text(argument: str, limit: int = limits.MESSAGE_BYTES) -> str:
    """The argument itself, or stdin for `-`. Reading stops just past the limit."""
    if argument == "-" and sys.stdin is None:
        raise TreadleError(Code.INVALID, "There is no stdin to read.")
    data = sys.stdin.buffer.read(limit + 1) if argument == "-" else argument.encode()
    if len(data) > limit:
        raise TreadleError(
            Code.LIMIT,
            f"The text is over the limit of {limit // 2**20} MiB. "
            "Put it in a file in the project, and name that file instead.",
        )
    if argument != "-":
        return argument
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeError:
        raise TreadleError(Code.INVALID, "The text on stdin is not valid UTF-8.") from None


def read_message(argument: str, *, may_be_empty: bool) -> str:
    text = read_text(argument)
    if not (may_be_empty or text.strip()):
        raise TreadleError(Code.INVALID, "The message is empty.")
    return text


def pairs(option: str, words: list[str] | None) -> dict[str, str]:
    """The values of a repeated `--option NAME=VALUE`."""
    values = {}
    for word in words or []:
        name, equals, value = word.partition("=")
        if not name or not equals:
            # The word may be a key whose name was forgotten, so it is not repeated.
            raise TreadleError(Code.INVALID, f"{option} takes NAME=VALUE.")
        values[name] = value
    return values


def grants(words: list[str] | None) -> list[dict[str, str | None]]:
    """Each is `GRANT` or `GRANT=ADDRESS`."""
    parts = (word.partition("=") for word in words or [])
    return [
        {"grant": name.replace("-", "_"), "address": address or None} for name, _, address in parts
    ]


def require_a_change(*values: object) -> None:
    if all(value is None for value in values):
        raise TreadleError(Code.INVALID, "Name something to change. --help lists the options.")
