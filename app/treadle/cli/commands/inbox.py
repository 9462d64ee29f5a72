"""`treadle inbox`."""

import re
from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import all_items, call
from treadle.cli.reply import Exit, Reply, done
from treadle.cli.terminal import Text, bold, dim, out
from treadle_engine.client.blocking import Json
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Leave notes for a thread's agent, and hear when a run ends.")
app.add_typer(group, name="inbox")

_Address = Annotated[
    str,
    typer.Argument(
        metavar="ADDRESS",
        help="thread:ID, or a thread's id: whole, unless you can read it. "
        "With @NODE if it is on another node.",
    ),
]
_Note = Annotated[str, typer.Argument(metavar="NOTE", help="A note's id.")]
_WHOLE_ID = re.compile(r"[0-9a-f]{16}")
_AS_DESCRIBED = "As `inbox describe` gave it. By default it is looked up."


@group.command()
def show(
    thread: inputs.Thread,
    every: Annotated[bool, typer.Option("--all", help="Also the notes that were read.")] = False,
) -> Reply:
    """Show who may write to an inbox, and why its notes wait."""
    inbox = call("inbox.show", thread=thread)
    notes = all_items("note.list", thread=inbox["thread"], unread=not every)
    return Reply(inbox | {"notes": notes}, _show_inbox)


@group.command()
def allow(
    thread: inputs.Thread,
    writers: Annotated[
        list[str],
        typer.Argument(
            metavar="WRITER...", help="client:NAME, node:NAME, or the class clients or members."
        ),
    ],
    remove: Annotated[bool, typer.Option("--remove", help="Take them off the list.")] = False,
) -> Reply:
    """Let someone write to an inbox. A client also needs the grant to send to its address."""
    inbox = call("inbox.show", thread=thread)
    listed, named = set(inbox["writers"]), set(writers)
    if remove and (absent := named - listed):
        raise TreadleError(Code.NOT_FOUND, f"“{min(absent)}” is not on the inbox's list.")
    changed = call(
        "inbox.allow",
        thread=inbox["thread"],
        writers=sorted(listed - named if remove else listed | named),
        expected_epoch=inbox["epoch"],
    )
    return Reply(changed, _show_card)


@group.command()
def describe(address: _Address) -> Reply:
    """Look up the project, node and epoch that a note for this address must name."""
    return Reply(call("inbox.describe", address=_whole(address)), _show_card)


@group.command()
def send(
    address: _Address,
    text: inputs.Message,
    project: Annotated[str | None, typer.Option(help=_AS_DESCRIBED)] = None,
    node: Annotated[str | None, typer.Option(help=_AS_DESCRIBED)] = None,
    epoch: Annotated[int | None, typer.Option(help=_AS_DESCRIBED)] = None,
    key: inputs.Key = None,
    allow_secret: inputs.AllowSecret = False,
) -> Reply:
    """Leave a note. It starts no run, and reaches the agent beside a later prompt."""
    message, address = inputs.read_message(text, may_be_empty=False), _whole(address)
    terms: Json = {"project": project, "node": node, "epoch": epoch, "key": key}
    note = call("inbox.send", address=address, text=message, allow_secret=allow_secret, **terms)
    return done(note, f"Left note {words.short(note['id'])}. {note['status']}")


@group.command()
def sent(limit: inputs.Limit = None, cursor: inputs.Cursor = None) -> Reply:
    """List the notes that you left, newest first."""
    page = call("note.sent", limit=limit, cursor=cursor)

    def row(note: Json) -> list[Text]:
        thread, state = words.short(note["thread"]), note["waits"] or note["state"]
        if crossing := note["crossing"]:
            thread, state = f"{thread}@{crossing['node']}", crossing["stage"]
        return [
            words.short(note["id"]),
            thread,
            words.spaced(state),
            words.gist(note["text"] or ""),
        ]

    return Reply(
        page, views.listing(["Note", "Thread", "State", "Text"], row, "You left no notes.")
    )


@group.command("note")
def show_note(
    note: _Note,
    wait: Annotated[
        bool,
        typer.Option(
            "--wait",
            help="Wait until it is read, or cannot be delivered. "
            "On another node, until no reply can come any more.",
        ),
    ] = False,
) -> Reply:
    """Show what became of a note, with any reply."""
    shown = call("note.show", note=note)
    while wait and _may_yet_be_read(shown):
        shown = call("note.show", note=shown["id"], timeout=limits.WAIT_SECONDS)
    if wait and shown["crossing"] and shown["crossing"]["refusal"]:
        return Reply(shown, _show_note, Exit.REFUSED)
    was_read = shown["state"] in ("delivered", "acknowledged", "answered") and not shown["waits"]
    return Reply(shown, _show_note, Exit.FAILED if wait and not was_read else Exit.DONE)


@group.command()
def withdraw(note: _Note) -> Reply:
    """Take back a note that is not read yet."""
    return done(call("note.withdraw", note=note), "Withdrew the note.")


@group.command()
def watch(
    run: inputs.Run,
    notify: Annotated[
        str, typer.Option(metavar="THREAD", help="Your own thread, which gets the notice.")
    ],
    attempt: Annotated[
        int | None, typer.Option(min=1, help="Only this attempt of the run. The first is 1.")
    ] = None,
) -> Reply:
    """Get one notice when a run ends, whatever the outcome."""
    added = call("watch.add", run=run, attempt_number=attempt, notify=notify)
    thread = words.short(added["notify"])
    if added["outcome"]:
        return done(added, f"That has ended already. Thread {thread} has the notice.")
    return done(added, f"Watch {words.short(added['id'])}: thread {thread} will get the notice.")


@group.command()
def watches(limit: inputs.Limit = None, cursor: inputs.Cursor = None) -> Reply:
    """List your watches, newest first."""

    def row(each: Json) -> list[Text]:
        ids = [words.short(each[name]) for name in ("id", "run", "notify")]
        return [*ids, words.spaced(each["outcome"] or "not yet")]

    page = call("watch.list", limit=limit, cursor=cursor)
    headings = ["Watch", "Run", "Notifies", "Outcome"]
    return Reply(page, views.listing(headings, row, "You watch nothing."))


@group.command()
def unwatch(watch: Annotated[str, typer.Argument(metavar="WATCH", help="A watch's id.")]) -> Reply:
    """Give up a watch before its notice."""
    return done(call("watch.cancel", watch=watch), "No notice will come.")


def _whole(address: str) -> str:
    if address.startswith("thread:"):
        return address
    # Only a member can look up the start of an id, and a writer need not be one.
    if "@" in address or _WHOLE_ID.fullmatch(address):
        return f"thread:{address}"
    return str(call("inbox.show", thread=address)["address"])


def _may_yet_be_read(note: Json) -> bool:
    if note["crossing"]:
        return not note["crossing"]["settled"]
    return bool(note["state"] == "dispatching" or note["waits"] not in (None, "undeliverable"))


def _show_card(card: Json) -> None:
    writers = ", ".join(["user", *card["writers"]]) if "writers" in card else None
    out.fields(
        [
            ("Address", card["address"]),
            ("Project", card["project"]),
            ("Node", card["node"]),
            ("Epoch", card["epoch"] and str(card["epoch"])),
            ("Writers", writers),
            ("Closed", "The thread is archived." if card["open"] is False else None),
            ("Unknown", card["unknown"]),
        ]
    )


def _show_inbox(inbox: Json) -> None:
    _show_card(inbox)
    out.line()
    if not inbox["notes"]:
        out.line("No notes wait.")
    for note in inbox["notes"]:
        _show_note(note)


def _show_note(note: Json) -> None:
    origin = f" from {note['sender']}, {words.ago(note['at'])}. "
    out.line(bold(words.short(note["id"])), origin, dim(note["status"]))
    if note["text"]:
        out.indented(note["text"])
    if note["reply"]:
        out.line("Reply:")
        out.indented(note["reply"])
