"""Showing a project's `.treadle.toml`, and asking the user to trust it."""

import difflib
import shlex
from typing import Annotated

import typer

from treadle.cli import views, words
from treadle.cli.keyboard import agrees, can_ask
from treadle.cli.reply import Exit, Reply
from treadle.cli.terminal import Screen, Span, bold, dim, err, green, out, red, yellow
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

OnDemand = Annotated[
    bool, typer.Option("--on-demand", help="Run the checks only when asked, not after each run.")
]

_STANDINGS = {
    "automatic": green("Trusted. The checks run after each run that changes files."),
    "on_demand": green("Trusted. The checks run only on demand, and before a landing."),
    "untrusted": yellow("The project's commands are not trusted, so none runs."),
    "changed": yellow("The project's commands have changed since you trusted them, so none runs."),
}
_RISK = "These commands run the agents' code on {}, as you, outside any sandbox."


def standing(config: Json) -> Span:
    return red(config["problem"]) if config["problem"] else _STANDINGS[config["trust"]]


def config_reply(config: Json, project: str) -> Reply:
    def show(config: Json) -> None:
        if config["text"] is None and not config["problem"]:
            out.line(f"There is no {_path(config)}.")
            if config["trust"] == "untrusted":
                views.show_command(out, "To find checks", f"treadle check suggest {quoted}")
                return
        elif not config["problem"]:
            _show_commands(config)
        out.line(standing(config))
        if config["trust"] in ("untrusted", "changed") and not config["problem"]:
            views.show_command(out, "To review and trust them", f"treadle project trust {quoted}")

    quoted = shlex.quote(project)
    if not config["is_first_source"]:
        quoted += f" --host {config['host']}"
    return Reply(config, show, Exit.FAILED if config["problem"] else Exit.DONE)


def confirm(config: Json) -> None:
    """Show the exact text, and refuse unless the user says yes to it."""
    _show_text(err, config)
    err.line(yellow(_RISK.format("this machine" if config["host"] == "local" else config["host"])))
    if not can_ask():
        raise TreadleError(Code.INVALID, "Nothing was trusted. Add --yes to trust this text.")
    if not agrees("Trust this text?"):
        raise TreadleError(Code.CANCELLED, "Nothing was trusted.")


def _path(config: Json) -> str:
    return words.place(config["host"], config["path"])


def _show_commands(config: Json) -> None:
    out.line(bold(_path(config)))
    rows = [(dim("Check"), name, command) for name, command in config["checks"].items()]
    if config["setup"]:
        rows.append((dim("Setup"), "", config["setup"]))
    out.columns(rows, indent="  ")
    if not rows:
        out.indented(dim("It names no command."))


def _show_text(screen: Screen, config: Json) -> None:
    text = (config["text"] or "").replace("\r\n", "\n")
    screen.line(bold(_path(config)))
    screen.indented(text or dim("It is empty, or gone."))
    if config["trust"] == "changed":
        before = config["trusted_text"].replace("\r\n", "\n")
        lines = list(difflib.unified_diff(before.split("\n"), text.split("\n"), n=0, lineterm=""))
        screen.line(bold("Changed since you trusted it"))
        for line in lines[2:]:
            if not line.startswith("@"):
                screen.line("  ", green(line) if line.startswith("+") else red(line))
