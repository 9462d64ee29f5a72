"""`treadle needs` and `treadle notice`."""

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call, project_names
from treadle.cli.reply import Reply
from treadle.cli.terminal import Text, bold, dim, out
from treadle_engine.client.blocking import Json

app = typer.Typer()
notices = typer.Typer(help="See what finished, failed or needs you.")
app.add_typer(notices, name="notice")

_NEXT_STEPS = {
    "held": ("To release them", "treadle thread resume"),
    "blocked": ("To see the fix", "treadle preflight"),
}
_DECIDE = ("To decide", "treadle action list --thread")


@app.command()
def needs(limit: inputs.Limit = None, cursor: inputs.Cursor = None) -> Reply:
    """List all that waits for you, in every project: decisions, and queues that cannot move."""
    return Reply(call("need.list", limit=limit, cursor=cursor), _show_needs)


@notices.command("list")
def list_notices(limit: inputs.Limit = None, cursor: inputs.Cursor = None) -> Reply:
    """List your unread notices, newest first. Reading a thread clears its notices."""
    headings = ["Thread", "Kind", "When", "Notice"]
    view = views.listing(headings, _notice_row, "No unread notices.", cut=True)
    return Reply(call("notice.list", limit=limit, cursor=cursor), view)


def _show_needs(page: Json) -> None:
    projects = project_names()
    for index, need in enumerate(page["items"]):
        if index:
            out.line()
        thread = words.short(need["thread"])
        place = f"{projects.get(need['project'], '')} · thread {thread}"
        out.columns([(bold(need["title"]), dim(f"{place} · {words.ago(need['since'])}"))])
        if need["detail"]:
            out.indented(need["detail"])
        purpose, command = _NEXT_STEPS.get(need["kind"], _DECIDE)
        views.show_command(out, f"  {purpose}", f"{command} {thread}")
    if not page["items"]:
        out.line("Nothing waits on you.")
    views.show_more(page)


def _notice_row(notice: Json) -> list[Text]:
    return [
        words.short(notice["thread"]),
        words.state(notice["kind"]),
        words.ago(notice["at"]),
        words.gist(f"{notice['title']}: {notice['text']}"),
    ]
