"""`treadle thread fork` and `continue`."""

from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.reply import Reply
from treadle.cli.terminal import bold, out
from treadle_engine.client.blocking import Json

thread_group = typer.Typer()

Owner = Annotated[
    str | None,
    typer.Option(metavar="THREAD", help="A thread to be archived and deleted with."),
]


@thread_group.command()
def fork(
    thread: inputs.Thread,
    side_chat: Annotated[
        bool, typer.Option("--side-chat", help="Read-only, and gone with its source.")
    ] = False,
    worktree: Annotated[bool, typer.Option("--worktree", help="Work in a new worktree.")] = False,
    title: inputs.Title = None,
    owner: Owner = None,
) -> Reply:
    """Start a thread whose agent knows what this one's does."""
    forked = call(
        "thread.fork",
        thread=thread,
        side_chat=side_chat,
        worktree=worktree,
        title=title,
        owner=owner,
    )
    return Reply(forked, _show_branch)


@thread_group.command("continue")
def continue_with(
    thread: inputs.Thread,
    agent: Annotated[str, typer.Option(help="One of `treadle agent list`.")],
    recap: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="All that it is told, or - for stdin. By default `thread recap`."
        ),
    ] = None,
    title: inputs.Title = None,
    authority: inputs.Authority = None,
    model: inputs.Model = None,
    route: inputs.Route = None,
    owner: Owner = None,
) -> Reply:
    """Go on with another agent, in a new thread in the same workspace."""
    continued = call(
        "thread.continue_with",
        thread=thread,
        agent=agent,
        recap=None if recap is None else inputs.read_text(recap),
        title=title,
        authority=authority,
        model=model,
        route=route,
        owner=owner,
    )
    return Reply(continued, _show_branch)


def _show_branch(thread: Json) -> None:
    short = words.short(thread["id"])
    out.line(f"Created {short}, ", bold(thread["title"]), ".")
    out.indented(thread["explanation"])
    views.show_command(out, "To go on there", f"treadle send {short} TEXT")
