"""`treadle run`."""

from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.attaching import attached, paths_of
from treadle.cli.checks import verdict
from treadle.cli.commands import review
from treadle.cli.durations import Timeout, seconds_of
from treadle.cli.engine import call
from treadle.cli.following import wait_for
from treadle.cli.reply import Reply, done, waited_for
from treadle.cli.terminal import Text, bold, dim, out
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Inspect runs, wait for them, and manage the queue.")
group.add_typer(review.run_group)
app.add_typer(group, name="run")

_SHORTEST_ID = 6
_ANSWER_CHARS = 64 * 1024
_ANSWER_LINES = 1000


@group.command()
def show(run: inputs.Run) -> Reply:
    """Show a run: its message, answer, changes, checks and status."""
    return Reply(call("run.show", run=run), _show_run)


@group.command()
def wait(run: inputs.Run, timeout: Timeout = None) -> Reply:
    """Wait until a run and its checks have ended. Exits with 1 unless the run succeeded."""
    return waited_for(wait_for(run, seconds_of(timeout)), _show_run)


@group.command("list")
def list_runs(
    thread: inputs.OfThread,
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """List a thread's runs, oldest first."""
    view = views.listing(
        ["Run", "Status", "Sent", "Files", "Checks", "Message"],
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
def edit(
    run: inputs.Run,
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="The new message, or - to read stdin.")
    ] = None,
    attach: inputs.Attach = None,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="ATTACHMENT", help="The name or id of one to leave out. Repeatable."),
    ] = None,
    allow_secret: inputs.AllowSecret = False,
) -> Reply:
    """Replace a queued run with another, in the same place in the queue."""
    inputs.require_a_change(text, attach or None, without or None)
    message = None if text is None else inputs.read_text(text)
    paths = paths_of(attach)
    old = call("run.show", run=run)
    unwanted = {_attachment_of(old, reference) for reference in without or []}
    kept = [each["id"] for each in old["attachments"] if each["id"] not in unwanted]
    with attached(old["thread"], paths) as added:
        edited = call(
            "run.edit", run=run, text=message, attachments=kept + added, allow_secret=allow_secret
        )
    return Reply(edited, views.show_admitted)


@group.command()
def drop(run: inputs.Run) -> Reply:
    """Cancel a queued run."""
    dropped = call("run.drop", run=run)
    return done(dropped, f"Dropped run {words.short(dropped['id'])}.")


@group.command("continue")
def continue_run(run: inputs.Run) -> Reply:
    """Take up a run that did not succeed, as a new run."""
    return Reply(call("run.continue", run=run), views.show_admitted)


def _attachment_of(run: Json, reference: str) -> str:
    names: dict[str, str] = {each["id"]: each["name"] for each in run["attachments"]}
    named = [attachment for attachment, name in names.items() if name == reference]
    # A mistyped name of a letter or two must not pass for the start of an id.
    is_id = len(reference) >= _SHORTEST_ID
    found = named or [each for each in names if is_id and each.startswith(reference)]
    if len(found) == 1:
        return found[0]
    code, how_many = (Code.AMBIGUOUS, "more than one") if found else (Code.NOT_FOUND, "no")
    advice = f"`treadle run show {words.short(run['id'])}` lists their ids."
    raise TreadleError(code, f"The run has {how_many} attachment “{reference}”. {advice}")


def _row(run: Json) -> list[Text]:
    held = run["hold"] and {"held": "held", "blocker": "blocked"}.get(run["hold"]["reason"])
    return [
        words.short(run["id"]),
        words.state(held) if held else words.run_state(run),
        words.ago(run["admitted_at"]),
        str(len(run["changes"]) or ""),
        verdict(run["checks"]),
        words.gist(run["text"] or ", ".join(each["name"] for each in run["attachments"])),
    ]


def _show_run(run: Json) -> None:
    out.line(bold("Message"))
    if run["text"]:
        out.indented(run["text"])
    views.show_attachments(out, run["attachments"])
    if run["answer"]:
        _show_answer(run)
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


def _show_answer(run: Json) -> None:
    tail = "".join(run["answer"][-_ANSWER_CHARS:].splitlines(keepends=True)[-_ANSWER_LINES:])
    out.line(bold("Answer"))
    if left_out := run["answer_length"] - len(tail):
        out.indented(views.left_out_mark(left_out, words.short(run["thread"])))
    out.indented(words.without_sequences(tail))


def _show_diff(page: Json) -> None:
    for index, change in enumerate(page["items"]):
        if index:
            out.line()
        views.show_patch(out, change)
    if not page["items"]:
        unknown = views.changes_unknown(page["skipped"])
        out.line("What changed is not known." if unknown else "No changes.")
    views.show_skipped(page["skipped"])
    views.show_more(page)
