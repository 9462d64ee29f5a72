"""`treadle desktop`."""

import sys
from importlib.util import find_spec

import typer

from treadle.cli import desktop_entry
from treadle.cli.reply import Reply, done
from treadle.installation import TREADLE
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Put Treadle in your desktop's application menu.")
app.add_typer(group, name="desktop")


@group.command()
def install() -> Reply:
    """Add a menu entry that starts this Treadle, with its icons. Run it again after a move."""
    if sys.platform != "linux":
        raise TreadleError(Code.UNSUPPORTED, "Only Linux desktops take such an entry.")
    if find_spec("treadle.ui") is None:
        message = "This Treadle was installed for a host, and has no window to put in a menu."
        raise TreadleError(Code.UNSUPPORTED, message)
    paths = [str(path) for path in desktop_entry.install(TREADLE)]
    return done({"files": paths}, f"Treadle is in your application menu, as {paths[-1]}.")


@group.command()
def uninstall() -> Reply:
    """Remove the menu entry and its icons. Treadle and its data stay."""
    paths = [str(path) for path in desktop_entry.uninstall()]
    said = "Removed Treadle from" if paths else "Treadle was not in"
    return done({"files": paths}, f"{said} your application menu.")
