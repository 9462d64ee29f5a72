"""`treadle thread archive`, `unarchive`, `losses` and `delete`."""

from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.reply import Reply, done
from treadle.cli.terminal import bold, out
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

_IF_SO = "With --yes, this would happen."

thread_group = typer.Typer()


@thread_group.command()
def archive(thread: inputs.Thread) -> Reply:
    """Put a thread away, with those it owns. Work goes on for 30 seconds, and is then stopped."""
    try:
        sentences = call("thread.losses", thread=thread)["sentences"]
    except TreadleError as error:
        # Archiving destroys nothing, so it need not wait for a host that is out of reach.
        sentences = [error.message, "The worktree is saved and retired once the host is back."]
    changed = call("thread.archive", thread=thread)

    def show(shown: Json) -> None:
        short = words.short(shown["id"])
        if not changed["threads"]:
            out.line(bold(shown["title"]), " was archived already.")
            return
        out.line("Archived ", bold(shown["title"]), ".")
        for sentence in sentences:
            out.indented(sentence)
        undo = " --undo" if len(changed["threads"]) > 1 else ""
        views.show_command(out, "To bring it back", f"treadle thread unarchive {short}{undo}")

    return Reply(call("thread.show", thread=thread) | changed, show)


@thread_group.command()
def unarchive(
    thread: inputs.Thread,
    undo: Annotated[
        bool, typer.Option("--undo", help="Also the threads that were archived with it.")
    ] = False,
) -> Reply:
    """Bring an archived thread back, with its worktree."""
    changed = call("thread.unarchive", thread=thread, undo=undo)

    def show(shown: Json) -> None:
        others = len(changed["threads"]) - 1
        if others < 0:
            out.line(bold(shown["title"]), " is not archived.")
        else:
            more = f" and {words.count(others, 'other thread')}" if others else ""
            out.line("Brought back ", bold(shown["title"]), f"{more}.")

    return Reply(call("thread.show", thread=thread) | changed, show)


@thread_group.command()
def losses(
    thread: inputs.Thread,
    delete: Annotated[bool, typer.Option("--delete", help="Of deleting, not archiving.")] = False,
) -> Reply:
    """Say what archiving or deleting a thread would cost."""
    return Reply(call("thread.losses", thread=thread, delete=delete), _show_losses)


@thread_group.command("delete")
def delete_thread(
    context: typer.Context,
    thread: inputs.Thread,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do it. Without this, list what would go.")
    ] = False,
) -> Reply:
    """Delete a thread for good, with the threads it owns and the worktrees that only they use."""
    if yes:
        changed = call("thread.delete", thread=thread)
        said = f"Deleted {words.count(len(changed['threads']), 'thread')}."
        return done(changed, " ".join([said, *changed["remarks"]]))
    report = call("thread.losses", thread=thread, delete=True)
    refusal = "Nothing was deleted. Add --yes to go ahead."
    if context.obj.json:
        raise TreadleError(Code.INVALID, " ".join([_IF_SO, *report["sentences"], refusal]))
    out.line(_IF_SO)
    _show_losses(report)
    raise TreadleError(Code.INVALID, refusal)


def _show_losses(report: Json) -> None:
    for sentence in report["sentences"] or ["Nothing would be lost."]:
        out.line(sentence)
