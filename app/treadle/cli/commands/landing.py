"""`treadle land`, `commit`, `push`, `pull-request`, `collisions` and `thread work`."""

from typing import Annotated, Any

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.jobs import follow_job, show_job
from treadle.cli.reply import Reply, page_of, waited_for
from treadle.cli.terminal import Text, bold, dim, out, red, yellow
from treadle_engine.client.blocking import Json

app = typer.Typer()
thread_group = typer.Typer()

Message = Annotated[
    str | None,
    typer.Option("--message", "-m", help="The commit message. By default the thread's title."),
]
Tree = Annotated[
    str | None,
    typer.Option(help="Refuse if the files are no longer this tree of `treadle thread work`."),
]


@app.command()
def land(
    context: typer.Context,
    thread: inputs.Thread,
    *,
    squash: Annotated[bool, typer.Option("--squash", help="Land it as one commit.")] = False,
    anyway: Annotated[
        bool, typer.Option("--anyway", help="Land even if the checks fail or may not run.")
    ] = False,
    message: Message = None,
    tree: Tree = None,
) -> Reply:
    """Merge a worktree's work into its base, once the checks pass on the merged files."""
    options = {"squash": squash, "anyway": anyway, "message": message, "tree": tree}
    return _follow(context, "thread.land", thread=thread, **options)


@app.command()
def commit(
    context: typer.Context, thread: inputs.Thread, message: Message = None, tree: Tree = None
) -> Reply:
    """Commit a thread's work. In your own folder, only the files that it changed."""
    return _follow(context, "thread.commit", thread=thread, message=message, tree=tree)


@app.command()
def push(
    context: typer.Context, thread: inputs.Thread, message: Message = None, tree: Tree = None
) -> Reply:
    """Commit a thread's work, and push its branch."""
    return _follow(context, "thread.push", thread=thread, message=message, tree=tree)


@app.command()
def pull_request(
    context: typer.Context,
    thread: inputs.Thread,
    *,
    title: Annotated[str | None, typer.Option(help="By default the commit message.")] = None,
    body: Annotated[str, typer.Option(help="Its description, or - to read stdin.")] = "",
    draft: Annotated[bool, typer.Option("--draft", help="Open it as a draft.")] = False,
    message: Message = None,
    tree: Tree = None,
) -> Reply:
    """Commit and push a thread's work, and open a pull request with your gh."""
    options = {"title": title, "body": inputs.read_text(body), "draft": draft, "message": message}
    return _follow(context, "thread.pull_request", thread=thread, tree=tree, **options)


@app.command()
def collisions(
    project: inputs.OfProject, limit: inputs.Limit = None, cursor: inputs.Cursor = None
) -> Reply:
    """List where a project's worktrees change the same files as each other, or as their base."""

    def show(page: Json) -> None:
        _show_collisions(page["items"])
        if not page["items"]:
            out.line("No worktree collides with another, or with its base.")
        views.show_more(page)

    return Reply(page_of(call("project.collisions", project=project), limit, cursor), show)


@thread_group.command()
def work(thread: inputs.Thread) -> Reply:
    """Show where a thread's work stands, and what can be done with it."""

    def show(state: Json) -> None:
        if state["branch"]:
            out.line(bold(state["branch"]), dim(f" from {state['base']}") if state["base"] else "")
        if state["base"]:
            out.line("It has work to land." if state["unlanded"] else "It has nothing to land.")
        out.line(f"{words.count(len(state['uncommitted']), 'file')} to commit.")
        for path in state["uncommitted"]:
            mixed = path in state["with_your_edits"]
            out.line(f"  {path}", yellow("  also holds edits of yours") if mixed else "")
        _show_collisions(state["collisions"])
        if state["landing"]:
            out.line(f"A landing is under way, as job {words.short(state['landing'])}.")
        for offer in state["offers"]:
            purpose = "open a pull request" if offer == "pull_request" else offer
            views.show_command(out, f"To {purpose}", f"treadle {offer.replace('_', '-')} {thread}")

    return Reply(call("thread.work", thread=thread), show)


def _follow(context: typer.Context, operation: str, **request: Any) -> Reply:
    job = follow_job(call(operation, **request), stream=not context.obj.json)
    return waited_for(job, show_job)


def _show_collisions(items: list[Json]) -> None:
    for collision in items:
        names = [_name(thread) for thread in collision["threads"]]
        kind: Text = red("Conflict: ") if collision["conflict"] else yellow("Overlap: ")
        out.line(kind, " and ".join(filter(None, [*names, collision["base"]])))
        for path in collision["paths"]:
            out.line(f"  {path}", "" if path in collision["conflicts"] else dim(" (merges)"))


def _name(thread: str) -> str:
    title = call("thread.show", thread=thread)["title"]
    return f"“{title}” ({words.short(thread)})"
