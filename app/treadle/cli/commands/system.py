"""Commands about the engine itself."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

import treadle_engine
from treadle.cli import inputs, words
from treadle.cli.engine import call, engine
from treadle.cli.reply import Reply, done, print_json
from treadle.cli.terminal import bold, green, out
from treadle_engine.client.blocking import Json, find_engine
from treadle_engine.client.data_folder import default_home
from treadle_engine.contracts import limits

app = typer.Typer()
settings = typer.Typer(help="Show and change settings.")
app.add_typer(settings, name="settings")

File = Annotated[str, typer.Argument(metavar="FILE", help="The backup's file.")]


@app.command()
def status() -> Reply:
    """Say whether an engine is running. This starts nothing."""
    home = default_home()
    if client := find_engine(home):
        return Reply(client.call("engine.status"), _show_status)
    stopped = {"running": False, "pid": None, "url": None, "home": str(home)}
    return done(stopped, f"No engine is running for {home}.")


@app.command()
def serve(
    context: typer.Context,
    exit_when_idle: Annotated[
        bool,
        typer.Option("--exit-when-idle", help="Leave after ten minutes with no client or run."),
    ] = False,
) -> Reply:
    """Run the engine in the foreground, until Ctrl+C or SIGTERM."""
    home = default_home()

    def announce(url: str) -> None:
        if context.obj.json:
            print_json({"running": True, "pid": os.getpid(), "url": url, "home": str(home)})
        else:
            out.line(f"Serving {home} at {url}. Press Ctrl+C to stop.")

    treadle_engine.serve(home, exit_when_idle=exit_when_idle, on_ready=announce)
    return Reply(None)


@app.command()
def shutdown() -> Reply:
    """Stop the engine, and wait until it is gone. Live runs end as interrupted."""
    from treadle_engine.client.background import shut_down

    home = default_home()
    client = find_engine(home)
    if client is None:
        return done({"running": False, "stopped": False}, "No engine is running.")
    shut_down(home, client)
    return done({"running": False, "stopped": True}, "The engine has stopped.")


@app.command()
def capabilities() -> Reply:
    """List the engine's versions, operations and limits."""
    return Reply(call("engine.capabilities"), _show_capabilities)


@app.command()
def backup(file: File) -> Reply:
    """Write the whole store to a new file."""
    made = call("engine.backup", path=inputs.absolute(file))
    return done(made, f"Backed up to {made['path']} ({words.size(made['size'])}).")


@app.command()
def restore(file: File) -> Reply:
    """Replace the store with a backup, keeping the old one. No engine may be running."""
    path = inputs.absolute(file)
    previous = treadle_engine.restore(default_home(), Path(path))
    kept = f" The store that it replaced is kept in {previous}." if previous else ""
    restored = {"path": path, "previous": str(previous) if previous else None}
    return done(restored, f"Restored {path}.{kept}")


@app.command("call")
def call_operation(
    operation: Annotated[
        str, typer.Argument(metavar="OPERATION", help="One of `treadle capabilities`.")
    ],
    request: Annotated[
        str, typer.Argument(metavar="JSON", help="The request, or - to read stdin.")
    ] = "{}",
) -> Reply:
    """Call any operation of the API, and print its reply as JSON."""
    body = inputs.read_text(request, limits.REQUEST_BYTES).encode()
    return Reply(engine().post(operation, body))


@settings.command("show")
def show_settings() -> Reply:
    """Show the settings."""
    return Reply(call("settings.show"), _show_settings)


@settings.command("set")
def change_settings(
    working_runs: Annotated[
        int | None, typer.Option(min=1, help="How many runs may work at once.")
    ] = None,
    theme: Annotated[
        Literal["system", "light", "dark"] | None, typer.Option(help="The window's theme.")
    ] = None,
    text_percent: Annotated[
        int | None, typer.Option(min=80, max=200, help="The size of the window's text.")
    ] = None,
    send_key: Annotated[
        Literal["enter", "ctrl_enter"] | None, typer.Option(help="The key that sends a message.")
    ] = None,
    notify_finished: Annotated[
        bool | None, typer.Option(help="Notify when a run has finished.")
    ] = None,
    notify_failed: Annotated[
        bool | None, typer.Option(help="Notify when a run has failed.")
    ] = None,
    notify_needs_you: Annotated[
        bool | None, typer.Option(help="Notify when work waits for you.")
    ] = None,
    close_to_tray: Annotated[
        bool | None, typer.Option(help="Closing the window leaves Treadle in the tray.")
    ] = None,
    editor: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="What opens a folder, or '' for one that is found."),
    ] = None,
) -> Reply:
    """Change settings."""
    changes = {
        "working_runs": working_runs,
        "theme": theme,
        "text_percent": text_percent,
        "send_key": send_key,
        "notify_finished": notify_finished,
        "notify_failed": notify_failed,
        "notify_needs_you": notify_needs_you,
        "close_to_tray": close_to_tray,
        "editor": editor,
    }
    inputs.require_a_change(*changes.values())
    return Reply(call("settings.update", **changes), _show_settings)


def _show_status(engine: Json) -> None:
    out.fields(
        [
            ("Engine", green("Running")),
            ("Version", engine["version"]),
            ("Process", str(engine["pid"])),
            ("API", engine["url"]),
            ("Data folder", engine["home"]),
            ("Runs", f"{engine['started_runs']} at work, {engine['queued_runs']} queued"),
        ]
    )


def _show_settings(values: Json) -> None:
    kinds = [kind for kind in ("finished", "failed", "needs_you") if values[f"notify_{kind}"]]
    out.fields(
        [
            ("Working runs", str(values["working_runs"])),
            ("Theme", values["theme"]),
            ("Text size", f"{values['text_percent']}%"),
            ("Send key", values["send_key"]),
            ("Notifications", ", ".join(map(words.spaced, kinds)) or "none"),
            ("Close to tray", "yes" if values["close_to_tray"] else "no"),
            ("Editor", values["editor"]),
        ]
    )


def _show_capabilities(report: Json) -> None:
    out.fields(
        [
            ("Version", report["version"]),
            ("Contract", str(report["contract_version"])),
            ("Schema", str(report["schema_version"])),
            ("Migrations", ", ".join(report["migrations"])),
        ]
    )
    out.line()
    out.table(
        ["Operation", "Needs"],
        [(name, words.spaced(needs)) for name, needs in sorted(report["operations"].items())],
    )
    out.line()
    out.line(bold("Limits"))
    out.columns([_limit_row(name, amount) for name, amount in report["limits"].items()])


def _limit_row(name: str, amount: float) -> tuple[str, str]:
    label = words.spaced(name.removesuffix("_bytes")).capitalize()
    return label, words.size(amount) if name.endswith("_bytes") else f"{amount:,g}"
