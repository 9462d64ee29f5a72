"""`treadle node`."""

import json
from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.progress import Progress
from treadle.cli.reply import Exit, Reply, done
from treadle.cli.terminal import Text, bold, dim, out
from treadle_engine.client.blocking import Json
from treadle_engine.client.data_folder import default_home
from treadle_engine.client.node_bridge import bridge
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Exchange notes with other Treadle engines, over your own SSH.")
app.add_typer(group, name="node")

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The node's name.")]
_Grants = Annotated[
    list[str], typer.Argument(metavar="GRANT...", help="send=thread:ID or describe=thread:ID.")
]


@group.command()
def add(
    name: _Name,
    ssh: inputs.Ssh,
    ssh_config: inputs.SshConfig = None,
    command: inputs.RemoteCommand = None,
    known_as: Annotated[
        str | None,
        typer.Option("--as", metavar="NAME", help="This node's name there. By default its host's."),
    ] = None,
) -> Reply:
    """Link to the engine on another machine, and record its identity."""
    way = {"ssh": ssh, "ssh_config": ssh_config and inputs.absolute(ssh_config), "command": command}
    with Progress() as progress:
        progress.show(f"Connecting to {ssh}")
        node = call("node.add", name=name, known_as=known_as, **way)

    def show_next_steps(node: Json) -> None:
        _show_node(node)
        allow = f"treadle node allow {node['known_as']} THREAD"
        views.show_command(out, f"To open an inbox to this node, on {name}", allow)
        views.show_command(out, "Then, here", f"treadle inbox send THREAD@{name} TEXT")

    return Reply(node, show_next_steps)


@group.command("list")
def list_nodes(limit: inputs.Limit = None, cursor: inputs.Cursor = None) -> Reply:
    """List the nodes with their state."""

    def row(node: Json) -> list[Text]:
        destination = node["way"]["ssh"] if node["way"] else dim("links to this one")
        counts = [str(node["queued"]), str(len(node["grants"]))]
        return [node["name"], words.state(node["state"]), destination, *counts]

    def show(page: Json) -> None:
        headings = ["Node", "State", "Destination", "Queued", "Grants"]
        views.listing(headings, row, "No node is linked. `treadle node add` links one.")(page)
        for node in page["items"]:
            if node["problem"] and node["way"]:
                out.line(bold(node["name"]), f": {node['problem']['message']}")

    return Reply(call("node.list", limit=limit, cursor=cursor), show)


@group.command()
def show(name: _Name) -> Reply:
    """Show a node and its grants."""
    return Reply(call("node.show", node=name), _show_node)


@group.command()
def connect(name: _Name) -> Reply:
    """Try to reach a node now. Exits with 3 when it stays out of reach."""
    node = call("node.connect", node=name)
    return Reply(node, _show_node, Exit.DONE if node["state"] == "online" else Exit.BLOCKED)


@group.command()
def remove(
    name: _Name,
    discard: Annotated[
        bool, typer.Option("--discard", help="Drop the notes and replies that wait for it.")
    ] = False,
) -> Reply:
    """Revoke a node: end its link and its grants. The notes that it left stay."""
    node = call("node.show", node=name)
    removed = call("node.remove", node=name, discard=discard)
    dropped = f", and dropped what was queued for it ({node['queued']})" if node["queued"] else ""
    return done(removed, f"Revoked {name}{dropped}. `treadle node readmit {name}` brings it back.")


@group.command()
def readmit(name: _Name) -> Reply:
    """Let a revoked node link again. It has no grants."""
    return Reply(call("node.readmit", node=name), _show_node)


@group.command()
def allow(name: _Name, thread: inputs.Thread) -> Reply:
    """Let a node write to a thread's inbox: both grants, and a place on the inbox's list."""
    inbox = call("inbox.show", thread=thread)
    grants = [{"grant": each, "address": inbox["address"]} for each in ("send", "describe")]
    node = call("node.grant", node=name, grants=grants)
    writers = [*inbox["writers"], node["address"]]
    call("inbox.allow", thread=inbox["thread"], writers=writers, expected_epoch=inbox["epoch"])
    return done(node, f"{node['name']} may now write to {inbox['address']}@{node['known_as']}.")


@group.command()
def grant(name: _Name, grants: _Grants) -> Reply:
    """Give a node single grants. To send, it also needs `treadle inbox allow THREAD node:NAME`."""
    return Reply(call("node.grant", node=name, grants=inputs.grants(grants)), _show_node)


@group.command()
def ungrant(name: _Name, grants: _Grants) -> Reply:
    """Take grants from a node."""
    return Reply(call("node.ungrant", node=name, grants=inputs.grants(grants)), _show_node)


@group.command()
def outbox(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Only this node's.")] = None,
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """List the notes and replies that no node has accepted or refused yet, oldest first."""

    def row(each: Json) -> list[Text]:
        state = "may have arrived" if each["may_have_left"] else "queued"
        facts = [each["kind"], each["node"], state, words.ago(each["at"])]
        return [words.short(each["id"]), *facts, words.gist(each["text"])]

    page = call("node.outbox", node=name, limit=limit, cursor=cursor)
    headings = ["Id", "Kind", "Node", "State", "Since", "Text"]
    return Reply(page, views.listing(headings, row, "The outbox is empty."))


@group.command(hidden=True)
def link() -> Reply:
    """The far end of another node's link, on standard input and output."""
    try:
        call("node.listen")
        bridge(default_home())
    except (TreadleError, OSError) as error:
        problem = {"code": Code.ENGINE_UNAVAILABLE, "message": f"Its engine says: {error}"}
        out.write_raw(json.dumps({"kind": "bye", "problem": problem}) + "\n")
    return Reply(None)


def _show_node(node: Json) -> None:
    way = node["way"] or {}
    grants = ", ".join(f"{each['grant']}={each['address']}" for each in node["grants"])
    out.fields(
        [
            ("Node", bold(node["name"])),
            ("State", words.state(node["state"])),
            ("Why", node["problem"] and node["problem"]["message"]),
            ("Since", node["since"] and words.ago(node["since"])),
            ("Destination", way.get("ssh")),
            ("SSH config", way.get("ssh_config")),
            ("Command", way.get("command")),
            ("Identity", node["identity"]),
            ("Version", node["version"]),
            ("Calls this one", node["known_as"]),
            ("Grants", grants or "none"),
            ("Queued", str(node["queued"])),
        ]
    )
