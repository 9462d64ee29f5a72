"""`treadle host`."""

import shlex
from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.keyboard import agrees, can_ask
from treadle.cli.progress import Progress
from treadle.cli.reply import Exit, Reply
from treadle.cli.terminal import Text, bold, dim, err, out, yellow
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Enrol machines that run agents, over your own SSH.")
app.add_typer(group, name="host")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The host's name.")]

_INSTALLABLE = (Code.TREADLE_MISSING, Code.VERSION_MISMATCH)


@group.command()
def add(
    name: Name,
    ssh: inputs.Ssh,
    ssh_config: inputs.SshConfig = None,
    command: inputs.RemoteCommand = None,
    install: Annotated[
        bool,
        typer.Option("--install", help="Install this version there, if it is missing or differs."),
    ] = False,
    same_machine: Annotated[
        bool,
        typer.Option("--same-machine", help="Accept a known host whose data folder was replaced."),
    ] = False,
) -> Reply:
    """Enrol a machine, start the host daemon there and record its identity."""
    request = {
        "name": name,
        "ssh": ssh,
        "ssh_config": ssh_config and inputs.absolute(ssh_config),
        "command": command,
        "same_machine": same_machine,
    }
    try:
        with Progress() as progress:
            progress.show(f"Connecting to {ssh}")
            return Reply(call("host.add", **request), _show_host)
    except TreadleError as error:
        if error.code == Code.HOST_CHANGED:
            raise TreadleError(
                error.code, f"{error.message} Add --same-machine for that."
            ) from None
        if error.code not in _INSTALLABLE or (command and not install):
            raise
        if not (install or _agrees_to_install(error, ssh)):
            advice = "Add --install to put this version in the remote user's home."
            raise TreadleError(error.code, f"{error.message} {advice}") from None
    with Progress() as progress:
        progress.show(f"Installing Treadle on {ssh}")
        return Reply(call("host.add", install=True, **request), _show_host)


@group.command("list")
def list_hosts(limit: inputs.Limit = None, cursor: inputs.Cursor = None) -> Reply:
    """List the hosts with their state."""

    def row(host: Json) -> list[Text]:
        destination = host["way"]["ssh"] if host["way"] else dim("this machine")
        facts = [destination, host["version"] or "", str(host["started_runs"])]
        return [host["name"], words.state(host["state"]), *facts]

    def show(page: Json) -> None:
        views.listing(["Host", "State", "Destination", "Version", "Runs"], row, "")(page)
        troubled = [host for host in page["items"] if host["state"] not in ("online", "revoked")]
        views.show_findings(out, [host["problem"] for host in troubled if host["problem"]], [])

    return Reply(call("host.list", limit=limit, cursor=cursor), show)


@group.command()
def show(name: Name) -> Reply:
    """Show a host."""
    return Reply(call("host.show", host=name), _show_host)


@group.command()
def connect(name: Name) -> Reply:
    """Try to reach a host now. Exits with 3 when it stays out of reach."""
    host = call("host.connect", host=name)
    return Reply(host, _show_host, Exit.DONE if host["state"] == "online" else Exit.BLOCKED)


@group.command("install")
def install_there(name: Name) -> Reply:
    """Install this version of Treadle in the remote user's home."""
    with Progress() as progress:
        progress.show(f"Installing Treadle on {name}")
        return Reply(call("host.install", host=name), _show_host)


@group.command()
def remove(name: Name) -> Reply:
    """Revoke a host. Its threads stay readable, and its folders stay as they are."""
    before = call("host.show", host=name)
    removed = call("host.remove", host=name)

    def show(_: Json) -> None:
        out.line(f"Revoked {name}. To bring it back, add it again.")
        if before["started_runs"]:
            out.line(f"That ended {words.count(before['started_runs'], 'live run')}.")
        if before["state"] not in ("online", "revoked"):
            out.line(yellow("It was out of reach, so its agents may still be at work."))
            views.show_command(out, "To end them, run there", "treadle daemon stop")
        if before["sources"]:
            forget = f"treadle project source remove PROJECT --host {name}"
            views.show_command(out, "It stays listed while it has a source. To forget one", forget)

    return Reply(removed, show)


@group.command()
def browse(
    name: Name,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A folder there.")] = "~",
    hidden: Annotated[bool, typer.Option("--hidden", help="Also hidden folders.")] = False,
) -> Reply:
    """List the folders in a folder of a host."""
    return Reply(call("host.browse", host=name, path=folder, hidden=hidden), _show_folders)


def _agrees_to_install(error: TreadleError, destination: str) -> bool:
    if not can_ask():
        return False
    err.line(error.message)
    return agrees(f"Install this version in the home of {destination}?")


def _show_host(host: Json) -> None:
    way = host["way"] or {}
    out.fields(
        [
            ("Host", bold(host["name"])),
            ("State", words.state(host["state"])),
            ("Since", host["since"] and words.ago(host["since"])),
            ("Destination", way.get("ssh")),
            ("SSH config", way.get("ssh_config")),
            ("Command", way.get("command")),
            ("Identity", host["identity"]),
            ("Version", host["version"]),
            ("Runs at work", str(host["started_runs"])),
        ]
    )
    if host["problem"]:
        views.show_findings(out, [host["problem"]], [])
    elif not host["sources"]:
        source = f"treadle project source add PROJECT FOLDER --host {shlex.quote(host['name'])}"
        views.show_command(out, "To give a project its folder there", source)


def _show_folders(folders: Json) -> None:
    out.line(bold(folders["path"]))
    rows = [(each["name"], dim("git" * each["is_repository"])) for each in folders["items"]]
    out.columns(rows, indent="  ")
    if folders["more"]:
        out.line(dim("There are more."))
