"""`treadle terminal`."""

from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.reply import Reply, done, page_of
from treadle.cli.terminal import Text, dim, green, out
from treadle_engine.client.blocking import Json
from treadle_engine.contracts import limits

app = typer.Typer()
group = typer.Typer(help="Use the terminals that Treadle owns.")
app.add_typer(group, name="terminal")

Terminal = Annotated[str, typer.Argument(metavar="ID", help="A terminal's id.")]


@group.command("list")
def list_terminals(
    thread: inputs.OnlyThread = None, limit: inputs.Limit = None, cursor: inputs.Cursor = None
) -> Reply:
    """List terminals."""
    view = views.listing(["Terminal", "State", "Thread", "Title"], _row, "No terminals.")
    return Reply(page_of(call("terminal.list", thread=thread), limit, cursor), view)


@group.command("open")
def open_terminal(thread: inputs.Thread) -> Reply:
    """Start a shell in a thread's workspace."""
    terminal = call("terminal.open", thread=thread)
    return done(terminal, f"Opened terminal {words.short(terminal['id'])}.")


@group.command()
def send(
    terminal: Terminal,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What to type, or - to read stdin.")],
    enter: Annotated[bool, typer.Option(help="End with Enter, unless the text does.")] = True,
) -> Reply:
    """Type into a live terminal."""
    keys = inputs.read_text(text).replace("\r\n", "\r").replace("\n", "\r")
    if enter and not keys.endswith("\r"):
        keys += "\r"
    return done(call("terminal.send", terminal=terminal, text=keys), "Sent.")


@group.command()
def read(
    terminal: Terminal,
    offset: Annotated[int, typer.Option(min=0, help="The `offset` of an earlier read.")] = 0,
) -> Reply:
    """Print a terminal's output so far."""
    output = call("terminal.read", terminal=terminal, offset=offset)
    while output["exit_code"] is None and len(output["text"]) < limits.TERMINAL_KEPT_CHARS:
        more = call("terminal.read", terminal=terminal, offset=output["offset"])
        skipped = output["skipped"] or more["skipped"]
        output = more | {"text": output["text"] + more["text"], "skipped": skipped}
        if not more["text"]:
            break
    return Reply(output, _show_output)


@group.command()
def close(terminal: Terminal) -> Reply:
    """End a terminal and all that it started."""
    return done(call("terminal.close", terminal=terminal), "Closed.")


def _row(terminal: Json) -> list[Text]:
    state = green("Live") if terminal["live"] else dim("Ended")
    thread = words.short(terminal["thread"] or "")
    return [words.short(terminal["id"]), state, thread, terminal["title"]]


def _show_output(output: Json) -> None:
    if output["skipped"]:
        out.line(dim("Some of the output is no longer kept."))
    out.write(words.without_sequences(output["text"]))
    out.end_line()
    if output["exit_code"] is not None:
        out.line(dim(f"It ended with exit code {output['exit_code']}."))
