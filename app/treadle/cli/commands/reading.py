"""The commands of `treadle thread` that read a thread, and keep track of what was read."""

import json
from typing import Annotated, Literal

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.reply import Reply, done, print_json
from treadle.cli.terminal import Text, dim, out
from treadle.cli.transcript import SHORTENED, Transcript
from treadle_engine.client.blocking import Json

thread_group = typer.Typer()

_SHOWN_FINDS = 50
_CHARS_BEFORE_FIND = 30


@thread_group.command()
def read(
    context: typer.Context,
    thread: inputs.Thread,
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """Read the newest page of a thread, oldest item first."""
    cut = {} if context.obj.json else SHORTENED
    page = call("thread.read", thread=thread, limit=limit, cursor=cursor, **cut)
    return Reply(page, lambda _: _show_narrative(thread, page))


@thread_group.command()
def recap(thread: inputs.Thread) -> Reply:
    """Say where a thread stands."""
    summary = call("thread.recap", thread=thread)
    return done(summary, summary["text"].rstrip("\n"))


@thread_group.command()
def news(thread: inputs.Thread) -> Reply:
    """Say what happened since you last looked."""
    return Reply(call("thread.news", thread=thread), _show_news)


@thread_group.command()
def mark_read(
    thread: inputs.Thread,
    unread: Annotated[bool, typer.Option("--unread", help="Make its last run unread.")] = False,
) -> Reply:
    """Mark a thread as read, which clears its notices."""
    call("thread.mark_unread" if unread else "thread.mark_read", thread=thread)
    marked = call("thread.show", thread=thread)
    if unread and not marked["unread"]:
        return done(marked, "No run has ended yet, so there is nothing to mark.")
    return done(marked, f"Marked as {'unread' if unread else 'read'}.")


@thread_group.command()
def find(
    thread: inputs.Thread,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Found as it stands, in any case.")],
) -> Reply:
    """Find an exact text in a thread."""
    found = call("thread.find", thread=thread, text=text)
    return Reply(found, lambda _: _show_found(thread, found))


@thread_group.command()
def export(
    thread: inputs.Thread,
    form: Annotated[
        Literal["markdown", "json"] | None,
        typer.Option("--format", help="By default markdown, or json for a FILE named *.json."),
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write it here instead of to stdout.")
    ] = None,
    overwrite: inputs.Overwrite = False,
) -> Reply:
    """Write a whole thread out as Markdown or JSON."""
    path = None if output in (None, "-") else inputs.absolute(output or "")
    if form is None and path and path.lower().endswith(".json"):
        form = "json"
    exported = call("thread.export", thread=thread, format=form, path=path, overwrite=overwrite)
    return Reply(exported, _show_export)


def _show_narrative(thread: str, page: Json) -> None:
    views.show_more(page, "There are older items")
    transcript = Transcript(words.short(thread), live=False)
    for item in page["items"]:
        transcript.show(item)
    transcript.finish()
    out.end_line()
    if not page["items"]:
        out.line("Nothing has been sent to this thread.")


def _show_news(report: Json) -> None:
    out.line(report["text"])
    out.columns([[path] for path in report["changed_files"]], indent="  ")


def _show_found(thread: str, found: Json) -> None:
    places = found["items"]
    if not places:
        out.line("Nothing was found.")
        return
    if found["more"] or len(places) > _SHOWN_FINDS:
        out.line(dim(f"These are the newest {_SHOWN_FINDS} items. There are older ones."))
    rows = [_found_row(thread, place) for place in places[-_SHOWN_FINDS:]]
    out.table(["When", "In", "Times", "Text"], rows, cut=True)


def _found_row(thread: str, place: Json) -> list[Text]:
    item = call("thread.item", thread=thread, item=place["item"])["item"]
    if place["offset"] is None:
        subject = item.get("action", item)
        steps = "; ".join(step["text"] for step in item.get("steps", []))
        excerpt = subject.get("command") or subject.get("title") or steps
    else:
        start = max(0, place["offset"] - _CHARS_BEFORE_FIND)
        excerpt = "…" * bool(start) + item["text"][start:]
    where = f"{item['role']} message" if item["kind"] == "message" else item["kind"]
    return [words.ago(item["at"]), where, str(place["count"]), words.gist(excerpt)]


def _show_export(exported: Json) -> None:
    if exported["path"]:
        out.line(f"Exported to {exported['path']}.")
    elif exported["format"] == "json":
        print_json(json.loads(exported["text"]))
    else:
        out.write(exported["text"].replace("\r\n", "\n"))
        out.end_line()
