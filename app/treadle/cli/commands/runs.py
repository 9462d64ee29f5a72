"""`treadle run`."""

import math
from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.following import wait_for
from treadle.cli.reply import Reply, done, waited_for
from treadle.cli.terminal import Text, bold, dim, out
from treadle_engine.client.blocking import Json

app = typer.Typer()
group = typer.Typer(help="Inspect runs, wait for them, and manage the queue.")
app.add_typer(group, name="run")


@group.command()
def show(run: inputs.Run) -> Reply:
    """Show a run: its message, answer, changes and status."""
    return Reply(call("run.show", run=run), _show_run)


@group.command()
def wait(
    run: inputs.Run,
    timeout: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="Give up after this long.")
    ] = None,
) -> Reply:
    """Wait until a run has ended. Exits with 1 unless it succeeded."""
    if timeout is not None and math.isnan(timeout):
        raise typer.BadParameter("--timeout takes a number of seconds.")
    return waited_for(wait_for(run, timeout), _show_run)


@group.command("list")
def list_runs(
    thread: Annotated[str, typer.Option(help="A thread's id.")],
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """List a thread's runs, oldest first."""
    view = views.listing(
        ["Run", "Status", "Sent", "Files", "Message"],
        _row,
        empty="Nothing has been sent to this thread.",
        cut=True,
    )
    return Reply(call("run.list", thread=thread, limit=limit, cursor=cursor), view)


@group.command()
def diff(
    run: inputs.Run,
    path: Annotated[str | None, typer.Option(help="Only this file of the workspace.")] = None,
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """Show what a run changed."""
    return Reply(call("run.diff", run=run, path=path, limit=limit, cursor=cursor), _show_diff)


@group.command()
def edit(run: inputs.Run, text: inputs.Message) -> Reply:
    """Replace a queued run with another, in the same place in the queue."""
    return Reply(call("run.edit", run=run, text=inputs.read_message(text)), views.show_admitted)


@group.command()
def drop(run: inputs.Run) -> Reply:
    """Cancel a queued run."""
    dropped = call("run.drop", run=run)
    return done(dropped, f"Dropped run {words.short(dropped['id'])}.")


@group.command("continue")
def continue_run(run: inputs.Run) -> Reply:
    """Take up a run that did not succeed, as a new run."""
    return Reply(call("run.continue", run=run), views.show_admitted)


def _row(run: Json) -> list[Text]:
    held = run["hold"] and {"held": "held", "blocker": "blocked"}.get(run["hold"]["reason"])
    return [
        words.short(run["id"]),
        words.state(held) if held else words.run_state(run),
        words.ago(run["admitted_at"]),
        str(len(run["changes"]) or ""),
        words.gist(run["text"]),
    ]


def _show_run(run: Json) -> None:
    out.line(bold("Message"))
    out.indented(run["text"])
    if run["answer"]:
        out.line(bold("Answer"))
        out.indented(words.without_sequences(run["answer"]))
    out.line()
    if run["ended_at"]:
        views.show_ending(run)
        return
    out.line(words.run_state(run), dim(f" · {words.run_ids(run)}"))
    if run["hold"]:
        views.show_hold(out, run)
    if run["status"] == "waiting":
        listing = f"treadle action list --thread {words.short(run['thread'])}"
        views.show_command(out, "To see what it asks", listing)


def _show_diff(page: Json) -> None:
    for index, change in enumerate(page["items"]):
        if index:
            out.line()
        views.show_patch(out, change)
    if not page["items"]:
        out.line("No changes.")
    views.show_skipped(page["skipped"])
    views.show_more(page)
