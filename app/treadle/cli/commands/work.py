"""Sending work: `do`, `send` and `preflight`."""

from collections.abc import Callable
from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.following import send_and_follow
from treadle.cli.reply import Exit, Reply, done, waited_for
from treadle.cli.terminal import Text, bold, dim, err, green, out, yellow
from treadle_engine.client.blocking import Json

app = typer.Typer()


@app.command()
def do(
    context: typer.Context,
    text: inputs.Message,
    folder: Annotated[str, typer.Option("--in", metavar="FOLDER", help="The project.")] = ".",
    agent: inputs.Agent = None,
    authority: inputs.Authority = None,
    model: inputs.Model = None,
    title: inputs.Title = None,
) -> Reply:
    """Send an outcome to a new thread in a folder, and watch the run. Ctrl+C stops it."""
    message = inputs.read_message(text)
    project = call("project.add", path=inputs.absolute(folder))["id"]
    thread = call(
        "thread.new", project=project, agent=agent, authority=authority, model=model, title=title
    )["id"]
    if not context.obj.json:
        _announce(call("thread.preflight", thread=thread, recheck=False))
    return _follow(context, thread, lambda: call("thread.send", thread=thread, text=message))


@app.command()
def send(
    context: typer.Context,
    thread: inputs.Thread,
    text: inputs.Message,
    key: Annotated[
        str | None, typer.Option(help="Sending again under the same key gives the same run.")
    ] = None,
    steer: Annotated[bool, typer.Option("--steer", help="Enter the live turn.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Watch the run. Ctrl+C stops it.")] = False,
) -> Reply:
    """Send a message to a thread. It queues behind a live run."""
    message = inputs.read_message(text)

    def admit() -> Json:
        return call("thread.send", thread=thread, text=message, key=key, steer=steer)

    if wait:
        return _follow(context, thread, admit)
    run = admit()
    if steer:
        return done(run, f"Steering run {words.short(run['id'])}.")
    return Reply(run, views.show_admitted)


@app.command()
def preflight(thread: inputs.Thread) -> Reply:
    """Say what would happen on Send. Exits with 3 when something blocks it."""
    report = call("thread.preflight", thread=thread)
    return Reply(report, _show_preflight, Exit.DONE if report["ready"] else Exit.BLOCKED)


def _follow(context: typer.Context, thread: str, admit: Callable[[], Json]) -> Reply:
    def show(run: Json) -> None:
        out.line()
        views.show_ending(run)

    return waited_for(send_and_follow(thread, admit, stream=not context.obj.json), show)


def _announce(report: Json) -> None:
    facts = [
        report["agent"]["title"],
        report["model"],
        report["workspace"]["path"],
        report["workspace"]["branch"],
        f"authority {report['authority']}",
    ]
    err.line(dim(" · ".join(filter(None, facts))))
    views.show_findings(err, [], report["warnings"])


def _show_preflight(report: Json) -> None:
    agent, workspace = report["agent"], report["workspace"]
    default_model = "None: it runs commands" if agent["runs_commands"] else "The agent's default"
    out.fields(
        [
            ("Agent", f"{agent['title']} {agent['version'] or ''}".strip()),
            ("Model", report["model"] or default_model),
            ("Workspace", workspace["path"]),
            ("Branch", workspace["branch"]),
            ("Authority", f"{report['authority']} · {report['enforcement_note']}"),
        ]
    )
    if report["instructions"]:
        out.line()
        out.line(bold("Instructions, in reading order"))
        out.columns(map(_instruction_row, report["instructions"]), indent="  ")
    out.line()
    views.show_findings(out, report["blockers"], report["warnings"])
    if report["ready"]:
        out.line(green("Ready to send."))


def _instruction_row(instruction: Json) -> list[Text]:
    remark: Text = ""
    if instruction["change"]:
        remark = yellow(f"{instruction['change']} since the last run")
    elif not instruction["read"]:
        remark = dim("this agent ignores it")
    return [instruction["name"], words.size(instruction["size"]), remark]
