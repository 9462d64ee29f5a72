"""`treadle client`, and the members of a thread."""

from typing import Annotated, Literal

import typer

from treadle.cli import inputs, views, words
from treadle.cli.durations import seconds_of
from treadle.cli.engine import call
from treadle.cli.reply import Reply, done, page_of
from treadle.cli.terminal import Text, bold, green, out, red
from treadle_engine.client.blocking import Json
from treadle_engine.client.endpoint import TOKEN_VARIABLE

app = typer.Typer()
group = typer.Typer(help="Let editors and scripts use Treadle, each under its own name.")
app.add_typer(group, name="client")
thread_group = typer.Typer()

_GRANTS_HELP = "create_threads, observe, carry, lifecycle, send=ADDRESS or describe=ADDRESS."

Name = Annotated[str, typer.Argument(metavar="CLIENT", help="The client's name.")]
Grants = Annotated[list[str], typer.Argument(metavar="GRANT...", help=_GRANTS_HELP)]
Ttl = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="How long the secret lasts: 12h or 30d. By default for good."
    ),
]


@group.command()
def add(
    name: Name,
    grant: Annotated[
        list[str] | None,
        typer.Option("--grant", metavar="GRANT", help=f"{_GRANTS_HELP} Repeatable."),
    ] = None,
    ttl: Ttl = None,
) -> Reply:
    """Add a client, and show its secret this once."""
    added = call("client.add", name=name, grants=inputs.grants(grant), ttl_seconds=seconds_of(ttl))
    return Reply(added, _show_secret)


@group.command("list")
def list_clients(limit: inputs.Limit = None, cursor: inputs.Cursor = None) -> Reply:
    """List clients, with their grants."""
    empty = "No clients. Add one with `treadle client add NAME`."
    view = views.listing(["Client", "State", "Expires", "Threads", "Grants"], _row, empty)
    return Reply(call("client.list", limit=limit, cursor=cursor), view)


@group.command()
def show(
    name: Annotated[
        str | None, typer.Argument(metavar="[CLIENT]", help="By default the one that asks.")
    ] = None,
) -> Reply:
    """Show a client, with its grants and open instances."""
    return Reply(call("client.show", client=name), _show_client)


@group.command()
def grant(name: Name, grants: Grants) -> Reply:
    """Give a client grants. An address is user, client:NAME or thread:ID."""
    return Reply(call("client.grant", client=name, grants=inputs.grants(grants)), _show_client)


@group.command()
def ungrant(name: Name, grants: Grants) -> Reply:
    """Take grants back from a client."""
    return Reply(call("client.ungrant", client=name, grants=inputs.grants(grants)), _show_client)


@group.command()
def revoke(name: Name) -> Reply:
    """End a client's secret, its instances and its open waits."""
    client = call("client.revoke", client=name)
    return done(client, f"Revoked {client['name']}. Its secret no longer works.")


@group.command()
def renew(name: Name, ttl: Ttl = None) -> Reply:
    """Give a client a new secret, even if it was revoked. It keeps its grants and threads."""
    return Reply(call("client.renew", client=name, ttl_seconds=seconds_of(ttl)), _show_secret)


@thread_group.command()
def members(
    thread: inputs.Thread, limit: inputs.Limit = None, cursor: inputs.Cursor = None
) -> Reply:
    """List who is in a thread, with their roles."""
    return Reply(page_of(call("member.list", thread=thread), limit, cursor), _show_members)


@thread_group.command()
def add_member(
    thread: inputs.Thread,
    name: Name,
    role: Annotated[
        Literal["observer", "participant", "owner"],
        typer.Option(help="An observer reads, a participant also sends, an owner manages."),
    ] = "participant",
) -> Reply:
    """Let a client into a thread, or change its role there."""
    return Reply(call("member.add", thread=thread, member=name, role=role), _show_members)


@thread_group.command()
def remove_member(thread: inputs.Thread, name: Name) -> Reply:
    """Take a client out of a thread."""
    return Reply(call("member.remove", thread=thread, member=name), _show_members)


def _grants(client: Json) -> str:
    spelt = ["=".join(filter(None, (each["grant"], each["address"]))) for each in client["grants"]]
    return ", ".join(spelt) or "none"


def _state(holder: Json) -> Text:
    return (green if holder["state"] == "active" else red)(holder["state"])


def _expiry(holder: Json) -> str:
    return words.local_time(holder["expires_at"]) if holder["expires_at"] else "never"


def _row(client: Json) -> list[Text]:
    threads = str(client["threads"])
    return [client["name"], _state(client), _expiry(client), threads, _grants(client)]


def _show_client(client: Json) -> None:
    fields: list[tuple[str, Text | None]] = [
        ("Client", bold(client["name"])),
        ("Address", client["id"]),
        ("State", _state(client)),
        ("Expires", _expiry(client)),
        ("Grants", _grants(client)),
        ("Threads", str(client["threads"])),
    ]
    for instance in client["instances"]:
        named = " ".join(filter(None, (words.short(instance["id"]), instance["label"])))
        fields.append(("Instance", f"{named}, until {_expiry(instance)}"))
    out.fields(fields)


def _show_secret(reply: Json) -> None:
    _show_client(reply["client"])
    out.line()
    out.line("Its secret is shown only this once. With it set, `treadle` acts as this client:")
    out.line("  ", bold(f"{TOKEN_VARIABLE}={reply['secret']}"))


def _member_row(member: Json) -> list[Text]:
    return [member["member"], member["role"], _state(member)]


_show_members = views.listing(["Member", "Role", "State"], _member_row, "No members.")
