"""`treadle thread diff`, `treadle run revert` and `treadle comment`."""

from functools import partial
from typing import Annotated, Literal

import typer

from treadle.cli import inputs, jobs, views, words
from treadle.cli.engine import call
from treadle.cli.reply import Exit, Reply, done, page_of, waited_for
from treadle.cli.terminal import Text, bold, dim, out, red, yellow
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
thread_group = typer.Typer()
run_group = typer.Typer()
comment_group = typer.Typer(help="Comment on lines, and send the comments as one review.")
app.add_typer(comment_group, name="comment")

_Comment = Annotated[str, typer.Argument(metavar="COMMENT", help="A comment's id.")]
_CommentText = Annotated[str, typer.Argument(metavar="TEXT", help="The text, or - to read stdin.")]

# Each patch is a call of its own, so a longer list is shown without them.
_PATCHED_FILES = 200
_WHOLE_FILE = 1_000_000


@thread_group.command()
def diff(
    thread: inputs.Thread,
    scope: Annotated[
        Literal["all", "unreviewed", "run"],
        typer.Option(help="All of its work, what you have not reviewed, or its last run."),
    ] = "all",
    path: Annotated[str | None, typer.Option(help="Only this file of the workspace.")] = None,
    stat: Annotated[bool, typer.Option("--stat", help="Only list the files.")] = False,
) -> Reply:
    """Show what a thread has changed."""
    changes = call("diff.list", thread=thread, scope=scope)
    if path is not None:
        changes["items"] = [_change_at(changes, path)]
    if not stat:
        _add_patches(thread, changes)
    return Reply(changes, _show_changes)


@thread_group.command()
def reviewed(
    thread: inputs.Thread,
    tree: Annotated[
        str | None, typer.Option(help="`after` of the diff that you read. By default, now.")
    ] = None,
) -> Reply:
    """Mark a thread's changes as reviewed."""
    tree = tree or call("diff.list", thread=thread)["after"]
    if tree is None:
        raise TreadleError(Code.CONFLICT, "The thread has no changes to mark.")
    call("diff.mark_reviewed", thread=thread, tree=tree)
    return done({"tree": tree}, "Marked as reviewed.")


@run_group.command()
def revert(
    run: inputs.Run,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, preview.")] = False,
    path: Annotated[
        list[str] | None,
        typer.Option(help="Only this file, even if it also changed meanwhile. Repeatable."),
    ] = None,
    hunk: Annotated[
        int | None, typer.Option(min=1, help="Only this hunk of the one --path, counted from 1.")
    ] = None,
    tree: Annotated[
        str | None, typer.Option(help="`before` of a preview. Refuse if the files have changed.")
    ] = None,
) -> Reply:
    """Take back what a run changed, and keep all other work."""
    choice = {"run": run, "paths": path or None, "hunk": None if hunk is None else hunk - 1}
    if yes:
        job = call("run.revert", tree=tree, **choice)
        if not job["ended_at"]:
            job = jobs.follow_job(job)
        return waited_for(job, jobs.show_job)
    preview = call("run.preview_revert", **choice)
    _add_patches(call("run.show", run=run)["thread"], preview)
    return Reply(preview, _show_preview, Exit.REFUSED if preview["conflicts"] else Exit.DONE)


@comment_group.command()
def add(
    thread: inputs.Thread,
    path: Annotated[str, typer.Argument(metavar="PATH", help="A file that has changed.")],
    line: Annotated[int, typer.Argument(metavar="LINE", min=1, help="The line's number.")],
    text: _CommentText,
    old: Annotated[bool, typer.Option("--old", help="It is a line of the old file.")] = False,
) -> Reply:
    """Comment on a line. It is kept until you send it."""
    quote = _line_of(thread, path, line, old=old)
    place = {"path": path, "line": line, "side": "old" if old else "new", "quote": quote[:4096]}
    comment = call("comment.add", thread=thread, text=inputs.read_text(text), **place)
    return done(comment, f"Added comment {words.short(comment['id'])}.")


@comment_group.command("list")
def list_comments(
    thread: inputs.OfThread, limit: inputs.Limit = None, cursor: inputs.Cursor = None
) -> Reply:
    """List the comments that are not sent yet."""
    view = views.listing(["Comment", "Line", "Text"], _row, "There are no comments.", cut=True)
    return Reply(page_of(call("comment.list", thread=thread), limit, cursor), view)


@comment_group.command()
def edit(comment: _Comment, text: _CommentText) -> Reply:
    """Reword a comment."""
    return done(call("comment.edit", comment=comment, text=inputs.read_text(text)), "Reworded.")


@comment_group.command()
def remove(comment: _Comment) -> Reply:
    """Remove a comment."""
    return done(call("comment.remove", comment=comment), "Removed.")


@comment_group.command()
def send(
    thread: inputs.Thread,
    text: Annotated[
        str, typer.Argument(metavar="[TEXT]", help="Said before the comments, or - to read stdin.")
    ] = "",
    allow_secret: inputs.AllowSecret = False,
) -> Reply:
    """Send the comments to the agent as one review."""
    preface = inputs.read_text(text)
    run = call("comment.send", thread=thread, text=preface, allow_secret=allow_secret)
    return Reply(run, views.show_admitted)


def _change_at(changes: Json, path: str) -> Json:
    items: list[Json] = changes["items"]
    for change in items:
        if path in (change["path"], change["old_path"]):
            return change
    raise TreadleError(Code.NOT_FOUND, f"“{path}” is not among the changes.")


def _read_file(thread: str, changes: Json, change: Json, context: int | None = None) -> Json:
    trees = {"before": changes["before"], "after": changes["after"]}
    names = {"path": change["path"], "old_path": change["old_path"]}
    return call("diff.file", thread=thread, context=context, **trees, **names)


def _add_patches(thread: str, changes: Json) -> None:
    if len(changes["items"]) > _PATCHED_FILES:
        return
    read = partial(_read_file, thread, changes)
    for change in changes["items"]:
        file = read(change)
        change.update(patch=file["patch"], truncated=file["truncated"])


def _line_of(thread: str, path: str, number: int, *, old: bool) -> str:
    changes = call("diff.list", thread=thread)
    file = _read_file(thread, changes, _change_at(changes, path), _WHOLE_FILE)
    signs = (" ", "-" if old else "+")
    lines: list[str] = [line[1:] for line in file["patch"].split("\n") if line.startswith(signs)]
    if number <= len(lines):
        return lines[number - 1].removesuffix("\r")
    if file["truncated"] or not file["patch"]:
        return ""
    raise TreadleError(Code.INVALID, f"{path} has only {words.count(len(lines), 'line')}.")


def _row(comment: Json) -> list[Text]:
    place = f"{comment['path']}:{comment['line']}" + " (old)" * (comment["side"] == "old")
    return [words.short(comment["id"]), place, words.gist(comment["text"])]


def _show_changes(changes: Json) -> None:
    items = changes["items"]
    if not (items and "patch" in items[0]):
        views.show_changes({"changes": items, "skipped": changes["skipped"]})
        return
    _show_patches(items)
    views.show_skipped(changes["skipped"])


def _show_patches(items: list[Json]) -> None:
    for index, change in enumerate(items):
        if index:
            out.line()
        views.show_patch(out, {"patch": ""} | change)


def _show_preview(preview: Json) -> None:
    if preview["conflicts"]:
        _show_paths(red("It cannot be reverted. Later work is in the way in"), preview["conflicts"])
        if preview["items"]:
            others = [change["path"] for change in preview["items"]]
            _show_paths(bold("With --path, these can be reverted"), others)
        return
    if preview["items"]:
        out.line(bold(f"A revert would change {words.count(len(preview['items']), 'file')}"))
        _show_patches(preview["items"])
        out.line()
    if preview["left"]:
        _show_paths(yellow("These also changed meanwhile, and stay"), preview["left"])
    if preview["items"]:
        out.line(dim("Nothing was changed. To revert, add --yes."))
    else:
        out.line("There is nothing to take back.")


def _show_paths(heading: Text, paths: list[str]) -> None:
    out.line(heading)
    out.columns([(path,) for path in paths], indent="  ")
