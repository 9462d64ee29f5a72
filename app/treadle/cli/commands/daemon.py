"""`treadle daemon`: this machine as a host of engines elsewhere."""

from typing import Annotated

import typer

import treadle_engine
from treadle.cli import views, words
from treadle.cli.reply import Reply, done, print_json
from treadle.cli.terminal import Text, dim, out
from treadle.installation import TREADLE
from treadle_engine.client.blocking import Json
from treadle_engine.client.data_folder import default_home

app = typer.Typer()
group = typer.Typer(help="See and stop the daemons that other machines run here.")
app.add_typer(group, name="daemon")

Node = Annotated[str, typer.Argument(metavar="NODE", help="The id of the engine that it serves.")]


@group.command()
def status() -> Reply:
    """Show the daemon of each engine that uses this machine as a host. Starts nothing."""
    headings = ["Node", "State", "Process", "Version", "Agents", "Turns", "Spooled"]
    show = views.listing(headings, _row, "No engine uses this machine as a host.")
    items = treadle_engine.host_daemon.status(default_home())
    return Reply({"items": items, "next_cursor": None}, show)


@group.command()
def stop() -> Reply:
    """End every daemon, with its agents, checks and terminals. A linked engine starts a new one."""
    stopped = treadle_engine.host_daemon.stop(default_home())
    sentence = f"Stopped the daemon of {', '.join(stopped)}." if stopped else "No daemon runs."
    return done({"stopped": stopped}, sentence)


@group.command(hidden=True)
def serve(node: Node, context: typer.Context) -> Reply:
    """Run a daemon in the foreground. An engine that connects starts one by itself."""

    def announce() -> None:
        if context.obj.json:
            print_json({"node": node})
        else:
            out.line(f"The daemon of {node} is listening.")

    treadle_engine.host_daemon.serve(default_home(), node, list(TREADLE), announce)
    return Reply(None)


@group.command(hidden=True)
def link(node: Node) -> Reply:
    """Join the standard streams to a daemon. An engine runs this over SSH."""
    treadle_engine.host_daemon.link(default_home(), node, list(TREADLE))
    return Reply(None)


@group.command(hidden=True)
def tidy(node: Node) -> Reply:
    """End the processes of a daemon that was killed."""
    treadle_engine.host_daemon.tidy(default_home(), node)
    return Reply(None)


def _row(daemon: Json) -> list[Text]:
    size = daemon["spooled_bytes"]
    spooled = "" if size is None else words.size(size)
    if daemon["pid"] is None:
        return [daemon["node"], dim("not running"), "", "", "", "", spooled]
    facts = [str(daemon[name]) for name in ("pid", "version", "agents", "turns")]
    return [daemon["node"], "linked" if daemon["linked"] else "not linked", *facts, spooled]
