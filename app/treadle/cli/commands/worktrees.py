"""`treadle worktree`, and the options that choose where a thread works."""

from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.reply import Reply, done, page_of
from treadle.cli.terminal import Text, out
from treadle_engine.client.blocking import Json

Worktree = Annotated[bool, typer.Option("--worktree", help="Work in a new git worktree.")]
Base = Annotated[
    str | None,
    typer.Option(metavar="BRANCH", help="Work in a worktree that starts from and lands on it."),
]
Share = Annotated[str | None, typer.Option(metavar="THREAD", help="Work where that thread does.")]
SkipSetup = Annotated[
    bool, typer.Option("--skip-setup", help="Work in a worktree, without its setup command.")
]

app = typer.Typer()
group = typer.Typer(help="List and remove worktrees, and see what they can start from.")
app.add_typer(group, name="worktree")


def choice(worktree: bool, base: str | None, share: str | None) -> Json:
    return {"worktree": worktree or base is not None, "base": base, "share": share}


@group.command("list")
def list_worktrees(
    project: inputs.OnlyProject = None,
    sizes: Annotated[bool, typer.Option(help="Measure each on the disk.")] = True,
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """List worktrees with their threads, size and state."""
    page = call(
        "environment.list", project=project, managed=True, sizes=sizes, limit=limit, cursor=cursor
    )

    def row(place: Json) -> list[Text]:
        return [
            words.short(place["id"]),
            _state(place),
            place["branch"] or "",
            " ".join(map(words.short, place["threads"])),
            words.size(place["size"]) if place["size"] else "",
            "" if place["removed"] else words.place(place["host"], place["path"]),
        ]

    headings = ["Worktree", "State", "Branch", "Threads", "Size", "Folder"]
    empty = "No worktrees. `treadle do --worktree TEXT` makes one."
    return Reply(page, views.listing(headings, row, empty))


@group.command()
def remove(
    worktree: Annotated[
        str,
        typer.Argument(metavar="WORKTREE", help="The id of one whose threads are all archived."),
    ],
    discard: Annotated[
        bool, typer.Option("--discard", help="Also when it holds work that cannot be saved.")
    ] = False,
) -> Reply:
    """Remove a worktree's folder now. Its work is saved, and its ignored files are not."""
    removed = call("environment.remove", environment=worktree, discard=discard)
    return done(removed, "Removed the folder. Unarchiving a thread brings its saved work back.")


@group.command()
def bases(
    project: inputs.Project,
    host: inputs.Host = None,
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """List the branches that a worktree can start from."""

    def show(branches: Json) -> None:
        for name in branches["items"] or ["None: the project has no commit."]:
            out.line(name)
        views.show_more(branches)

    return Reply(page_of(call("project.branches", project=project, host=host), limit, cursor), show)


@group.command()
def first_commit(project: inputs.Project, host: inputs.Host = None) -> Reply:
    """Commit all of a folder that has no commit yet, so that it can have worktrees."""
    branches = call("project.commit_all", project=project, host=host)
    return done(branches, f"Committed the folder on {branches['current'] or 'HEAD'}.")


def _state(place: Json) -> Text:
    if place["removed"]:
        return "Saved, folder removed"
    if place["remove_at"]:
        return f"Retired, goes {words.local_time(place['remove_at'])}"
    return "Retired, kept" if place["state"] == "retired" else words.state(place["state"])
