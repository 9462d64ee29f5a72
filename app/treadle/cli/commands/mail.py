"""`treadle message`, and `treadle thread follow`."""

import json
import math
import time
from collections.abc import Iterator
from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.durations import Timeout, seconds_of
from treadle.cli.engine import all_items, call
from treadle.cli.reply import Exit, Reply, done
from treadle.cli.subscribing import Narrator, pages_of
from treadle.cli.terminal import Text, out
from treadle.cli.transcript import fates, show_post
from treadle_engine.client.blocking import Json
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Exchange messages between you and clients. They start no run.")
app.add_typer(group, name="message")
thread_group = typer.Typer()

Message = Annotated[str, typer.Argument(metavar="MESSAGE", help="A message's id.")]


@group.command()
def send(
    thread: inputs.Thread,
    text: inputs.Message,
    to: Annotated[
        list[str], typer.Option(metavar="ADDRESS", help="user, or a client's name. Repeatable.")
    ],
    ttl: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="How long it may wait to be claimed: 90, 5m or 12h."),
    ] = None,
    key: inputs.Key = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the replies.")] = False,
    timeout: Timeout = None,
) -> Reply:
    """Post a message in a thread. With --wait, exits with 1 unless each recipient took it."""
    if timeout is not None and not wait:
        raise typer.BadParameter("--timeout goes with --wait.")
    turns = _turns(_deadline(timeout))
    sent = call(
        "message.send",
        thread=thread,
        to=[name if name == "user" or ":" in name else f"client:{name}" for name in to],
        text=inputs.read_message(text, may_be_empty=False),
        ttl_seconds=seconds_of(ttl),
        key=key,
    )
    if not wait:
        return done(sent, f"Sent message {words.short(sent['id'])} to {fates(sent)}.")
    for seconds in turns:
        arrived = call("message.wait", reply_to=sent["id"], timeout=seconds)
        if claim := arrived["claim"]:
            for reply in claim["messages"]:
                call("message.acknowledge", message=reply["id"], claim=claim["id"])
        if arrived["settled"]:
            return _outcome(sent["id"])
    message = f"Message {words.short(sent['id'])} was sent, and is not answered yet."
    raise TreadleError(Code.TIMEOUT, message)


@group.command("wait")
def wait_for_messages(
    thread: inputs.OnlyThread = None,
    limit: Annotated[
        int, typer.Option(min=1, max=limits.CLAIM_BATCH, help="Take up to this many.")
    ] = 1,
    timeout: Timeout = None,
) -> Reply:
    """Wait for the next message to you, and print it. It is then delivered, and can be answered."""
    for seconds in _turns(_deadline(timeout)):
        if claim := call("message.wait", thread=thread, limit=limit, timeout=seconds)["claim"]:
            call("claim.confirm", claim=claim["id"])
            taken = [call("message.show", message=each["id"]) for each in claim["messages"]]
            page = {"items": taken, "next_cursor": None}
            return Reply(page, lambda shown: _show_all(shown["items"]))
    raise TreadleError(Code.TIMEOUT, "No message came in that time.")


@group.command()
def reply(message: Message, text: inputs.Message) -> Reply:
    """Answer a message to you."""
    text = inputs.read_message(text, may_be_empty=False)
    sent = call("message.reply", message=message, text=text)
    return done(sent, f"Sent reply {words.short(sent['id'])} to {fates(sent)}.")


@group.command()
def acknowledge(message: Message) -> Reply:
    """Close a message to you without a reply."""
    return done(call("message.acknowledge", message=message), "Acknowledged.")


@group.command()
def cancel(message: Message) -> Reply:
    """Take a message back from the recipients that have not begun on it."""
    cancelled = call("message.cancel", message=message)
    return done(cancelled, f"Message {words.short(cancelled['id'])} to {fates(cancelled)}.")


@group.command()
def show(message: Message) -> Reply:
    """Show a message, and how far it has got."""
    return Reply(call("message.show", message=message), lambda shown: _show_all([shown]))


@group.command("list")
def list_messages(
    thread: inputs.OnlyThread = None,
    state: Annotated[
        str | None, typer.Option(help="Only those with a delivery in this state, such as pending.")
    ] = None,
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """List your messages, or all of one thread, newest first."""
    view = views.listing(
        ["Message", "Sent", "From", "To", "Text"], _row, empty="There are no messages.", cut=True
    )
    return Reply(call("message.list", thread=thread, state=state, limit=limit, cursor=cursor), view)


@thread_group.command()
def follow(
    context: typer.Context,
    thread: inputs.Thread,
    name: Annotated[
        str | None, typer.Option(help="Keep the place under this name, and resume from there.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Leave out what has happened so far.")] = False,
    wait: Annotated[bool, typer.Option(help="Go on waiting once all has been shown.")] = True,
) -> Reply:
    """Stream a thread until Ctrl+C. With --json, each record is a line."""
    narrator = Narrator(thread)
    with pages_of(thread, name, start="now" if new else "beginning", wait=wait) as pages:
        for page in pages:
            if context.obj.json:
                out.write_raw("".join(json.dumps(record) + "\n" for record in page["records"]))
            else:
                narrator.show(page)
    narrator.finish()
    return Reply(None)


def _deadline(timeout: str | None) -> float:
    seconds = seconds_of(timeout)
    return math.inf if seconds is None else time.monotonic() + seconds


def _turns(deadline: float) -> Iterator[float]:
    """How long each call may wait. There is at least one."""
    while True:
        yield max(0, min(deadline - time.monotonic(), limits.WAIT_SECONDS))
        if time.monotonic() >= deadline:
            return


def _outcome(message: str) -> Reply:
    sent = call("message.show", message=message)
    replies = all_items("message.list", reply_to=message)[::-1]
    taken = all(to["state"] in ("answered", "acknowledged") for to in sent["recipients"])
    return Reply(
        sent | {"replies": replies},
        lambda _: _show_all([sent, *replies]),
        Exit.DONE if taken else Exit.FAILED,
    )


def _show_all(messages: list[Json]) -> None:
    for number, message in enumerate(messages):
        if number:
            out.line()
        show_post(message, message["id"])


def _row(message: Json) -> list[Text]:
    return [
        words.short(message["id"]),
        words.ago(message["at"]),
        message["sender"],
        fates(message),
        words.gist(message["text"]),
    ]
