"""`treadle relay`."""

from contextlib import suppress
from typing import Annotated, Literal

import typer

from treadle.cli import attaching, durations, inputs, relays, views, words
from treadle.cli.engine import call
from treadle.cli.following import wait_for_relay
from treadle.cli.keyboard import agrees, can_ask
from treadle.cli.reply import Exit, Reply, done
from treadle.cli.terminal import Text, dim, err, out, yellow
from treadle_engine.client.blocking import Json
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Read and address any thread, Treadle's own or one begun elsewhere.")
pairs = typer.Typer(help="Let two projects' threads reach each other.")
group.add_typer(pairs, name="pair")
app.add_typer(group, name="relay")

_LOCATOR = "A thread's id, or a locator from `treadle relay list`."
_Locator = Annotated[str, typer.Argument(metavar="LOCATOR", help=_LOCATOR)]
_Delivery = Annotated[str, typer.Argument(metavar="DELIVERY", help="A delivery's id.")]
_Wait = Annotated[bool, typer.Option("--wait", help="Wait until the delivery has settled.")]
_Closed = Annotated[
    bool,
    typer.Option(
        "--closed-elsewhere", help="Your word that a foreign thread is open in no other client."
    ),
]
_ARRIVED = ("delivered", "acknowledged", "answered")


@group.command("list")
def list_threads(
    project: inputs.OfProject,
    agent: Annotated[str | None, typer.Option(help="Only this agent's threads.")] = None,
    origin: Annotated[
        Literal["all", "own", "foreign"],
        typer.Option(help="Listing foreign threads starts the agents that have them."),
    ] = "all",
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """List a project's threads, with those begun in the Codex CLI or another ACP client."""
    page = call(
        "relay.list", project=project, agent=agent, origin=origin, limit=limit, cursor=cursor
    )
    return Reply(page, _show_threads)


@group.command()
def read(
    locator: _Locator,
    limit: Annotated[
        int | None, typer.Option(min=1, max=limits.RELAY_READ_MESSAGES, help="Messages on a page.")
    ] = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """Read the newest page of a thread's conversation, with secrets redacted."""
    projection = call("relay.read", locator=locator, limit=limit, cursor=cursor)
    # So that a script pages through it as through any list.
    page = {"items": projection["messages"], "next_cursor": projection["cursor"]}
    return Reply(projection | page, relays.show_projection)


@group.command()
def send(
    text: inputs.Message,
    target: Annotated[str, typer.Option("--to", metavar="THREAD", help=_LOCATOR)],
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="THREAD", help="The thread that gets the answer."),
    ] = None,
    intent: Annotated[
        Literal["follow_up", "steer", "message"],
        typer.Option(help="Queue a run, enter the live turn, or leave a note."),
    ] = "follow_up",
    key: inputs.Key = None,
    ttl: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="How long it may wait to be admitted: 90, 5m or 12h."),
    ] = None,
    expect_revision: Annotated[
        int | None, typer.Option(help="Refuse unless the target is at this revision.")
    ] = None,
    expect_turn: Annotated[
        str | None, typer.Option(help="For a steer: the `active_turn` of `relay read`.")
    ] = None,
    when_passes: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Hold it until that run ends with passing checks."),
    ] = None,
    attach: inputs.Attach = None,
    closed_elsewhere: _Closed = False,
    allow_secret: inputs.AllowSecret = False,
    wait: _Wait = False,
) -> Reply:
    """Send a message to another thread."""
    paths = attaching.paths_of(attach)
    request = {
        "source": source,
        "target": target,
        "text": inputs.read_message(text, may_be_empty=bool(paths)),
        "intent": intent,
        "key": key,
        "ttl_seconds": durations.seconds_of(ttl),
        "expected_revision": expect_revision,
        "expected_turn": expect_turn,
        "after_run": when_passes,
        "allow_secret": allow_secret,
    }
    with attaching.attached(source or target, paths, key) as copies:
        receipt = _confirming("relay.send", closed_elsewhere, attachments=copies, **request)
    return _receipt(receipt, wait)


@group.command()
def show(delivery: _Delivery, wait: _Wait = False) -> Reply:
    """Show a delivery's receipt."""
    return _receipt(call("relay.show", delivery=delivery), wait)


@group.command()
def deliveries(
    thread: inputs.Thread, limit: inputs.Limit = None, cursor: inputs.Cursor = None
) -> Reply:
    """List what a thread sent and received, newest first, with each answer."""
    page = call("relay.deliveries", thread=thread, limit=limit, cursor=cursor)
    return Reply(page, relays.show_deliveries)


@group.command()
def approve(
    actions: Annotated[list[str], typer.Argument(metavar="ACTION...", help="Proposals' ids.")],
    text: Annotated[
        str | None, typer.Option(help="Send this in place of the one proposal's text. - is stdin.")
    ] = None,
) -> Reply:
    """Allow proposals together, all or none, or one with your own words."""
    if text is not None and len(actions) > 1:
        raise typer.BadParameter("--text takes one proposal.")
    edit = {} if text is None else {"text": inputs.read_message(text, may_be_empty=False)}
    approvals = [relays.approval_of(action) | edit for action in actions]
    return Reply(call("relay.approve", proposals=approvals), relays.show_receipts)


@group.command()
def cancel(delivery: _Delivery) -> Reply:
    """Take back a delivery that has not reached its agent."""
    return Reply(call("relay.cancel", delivery=delivery), relays.show_receipt)


@group.command()
def resend(
    delivery: _Delivery,
    key: inputs.Key = None,
    closed_elsewhere: _Closed = False,
    wait: _Wait = False,
) -> Reply:
    """Send an expired or failed delivery again, as a new one."""
    return _receipt(_confirming("relay.resend", closed_elsewhere, delivery=delivery, key=key), wait)


@group.command()
def fork(locator: _Locator) -> Reply:
    """Go on with a copy of a foreign thread, as a thread of Treadle's."""
    thread = call("relay.fork", locator=locator)
    return done(thread, f"Forked it as thread {words.short(thread['id'])}.")


@group.command()
def confirm_closed(locator: _Locator) -> Reply:
    """Say that a foreign thread is open in no other client, so that its next send may go."""
    return done(call("relay.confirm_closed", locator=locator), "Its next message can go.")


@pairs.command("list")
def list_pairs(limit: inputs.Limit = None, cursor: inputs.Cursor = None) -> Reply:
    """List the pairs of projects that may reach each other."""

    def row(pair: Json) -> list[Text]:
        return [*pair["names"], words.ago(pair["allowed_at"])]

    view = views.listing(["Project", "Project", "Allowed"], row, "Each project keeps to itself.")
    return Reply(call("pair.list", limit=limit, cursor=cursor), view)


@pairs.command()
def allow(project: inputs.Project, other: inputs.Project) -> Reply:
    """Let each project's threads list, read and address the other's."""
    pair = call("pair.allow", projects=[project, other])
    return done(pair, f"The threads of {' and '.join(pair['names'])} can now reach each other.")


@pairs.command()
def revoke(project: inputs.Project, other: inputs.Project) -> Reply:
    """Keep two projects apart again."""
    return done(call("pair.revoke", projects=[project, other]), "Revoked.")


def _confirming(operation: str, closed_elsewhere: bool, **request: object) -> Json:
    """Where Treadle cannot tell whether the thread is open elsewhere, ask whoever is there."""
    try:
        return call(operation, closed_elsewhere=closed_elsewhere, **request)
    except TreadleError as error:
        if error.code != Code.CONFIRM_CLOSED or not can_ask():
            raise
        err.line(error.message)
        if not agrees("Is it closed in every other client?"):
            raise
    return call(operation, closed_elsewhere=True, **request)


def _receipt(receipt: Json, wait: bool) -> Reply:
    if not wait:
        return Reply(receipt, relays.show_receipt)
    if receipt["settled_at"] is None:
        err.line(dim(f"Waiting for delivery {words.short(receipt['id'])}. Ctrl+C leaves it going."))
        receipt = wait_for_relay(receipt)
    run = None
    if receipt["run"] and receipt["intent"] == "follow_up":
        # A receipt outlives its target.
        with suppress(TreadleError):
            run = call("run.show", run=receipt["run"])
    went_well = receipt["status"] in _ARRIVED and (run is None or run["status"] == "succeeded")

    def show_with_answer(receipt: Json) -> None:
        relays.show_receipt(receipt)
        if run:
            out.line()
            if run["answer"]:
                out.indented(words.without_sequences(run["answer"]), indent="")
            views.show_ending(run)

    return Reply(receipt, show_with_answer, Exit.DONE if went_well else Exit.FAILED)


def _show_threads(page: Json) -> None:
    def row(thread: Json) -> list[Text]:
        own = thread["source_kind"] == "treadle"
        return [
            words.short(thread["locator"]) if own else thread["locator"],
            words.state(thread["status"]),
            thread["agent"],
            words.ago(thread["updated_at"]) if thread["updated_at"] else "",
            words.gist(thread["title"]),
        ]

    views.listing(["Locator", "Status", "Agent", "Updated", "Title"], row, "No threads.")(page)
    for problem in page["problems"]:
        out.line(yellow("Left out: "), problem["message"])
