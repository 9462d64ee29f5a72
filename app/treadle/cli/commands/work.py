"""Sending work: `do`, `send` and `preflight`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.attaching import attached, paths_of
from treadle.cli.commands import worktrees
from treadle.cli.engine import call
from treadle.cli.following import send_and_follow
from treadle.cli.refused_thread import deleted_if_refused, for_next_do
from treadle.cli.reply import Exit, Reply, done, waited_for
from treadle.cli.terminal import Text, bold, dim, err, green, out, yellow
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError

app = typer.Typer()


@app.command()
def do(
    context: typer.Context,
    text: inputs.Message,
    folder: Annotated[str, typer.Option("--in", metavar="FOLDER", help="The project.")] = ".",
    host: inputs.Host = None,
    agent: inputs.Agent = None,
    authority: inputs.Authority = None,
    model: inputs.Model = None,
    route: inputs.Route = None,
    title: inputs.Title = None,
    worktree: worktrees.Worktree = False,
    base: worktrees.Base = None,
    share: worktrees.Share = None,
    skip_setup: worktrees.SkipSetup = False,
    attach: inputs.Attach = None,
    allow_secret: inputs.AllowSecret = False,
) -> Reply:
    """Send an outcome to a new thread in a folder, and watch the run. Ctrl+C stops it."""
    paths = paths_of(attach)
    message = inputs.read_message(text, may_be_empty=bool(paths))
    project = _project_in(folder, host)
    thread = call(
        "thread.new",
        project=project,
        host=host or "local",
        agent=agent,
        authority=authority,
        model=model or None,
        route=route or None,
        title=title,
        # By then the message has given the thread a title to name the branch after.
        on_send=True,
        **worktrees.choice(worktree or skip_setup, base, share),
    )["id"]
    with deleted_if_refused(thread):
        if skip_setup:
            call("thread.set_workspace", thread=thread, worktree=True, skip_setup=True)
        if not context.obj.json:
            _announce(thread)
        with attached(thread, paths) as attachments:
            admit = partial(
                call,
                "thread.send",
                thread=thread,
                text=message,
                attachments=attachments,
                allow_secret=allow_secret,
            )
            return _follow(context, thread, admit)


@app.command()
def send(
    context: typer.Context,
    thread: inputs.Thread,
    text: inputs.Message,
    attach: inputs.Attach = None,
    allow_secret: inputs.AllowSecret = False,
    key: inputs.Key = None,
    steer: Annotated[bool, typer.Option("--steer", help="Enter the live turn.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Watch the run. Ctrl+C stops it.")] = False,
) -> Reply:
    """Send a message to a thread. It queues behind a live run."""
    paths = paths_of(attach)
    message = inputs.read_message(text, may_be_empty=bool(paths))
    with attached(thread, paths, key) as attachments:
        admit = partial(
            call,
            "thread.send",
            thread=thread,
            text=message,
            attachments=attachments,
            allow_secret=allow_secret,
            key=key,
            steer=steer,
        )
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


def _project_in(folder: str, host: str | None) -> str:
    """With a host and no --in, the project is this folder's, and the run goes to its source."""
    if folder == ".":
        host = None
    try:
        return str(call("project.add", path=inputs.path_on(host, folder), host=host)["id"])
    except TreadleError as error:
        if error.code in OUT_OF_REACH and (problem := call("host.show", host=host)["problem"]):
            raise TreadleError(Code.BLOCKED, error.message, [problem]) from None
        raise


def _follow(context: typer.Context, thread: str, admit: Callable[[], Json]) -> Reply:
    def show(run: Json) -> None:
        out.line()
        views.show_ending(run)

    return waited_for(send_and_follow(thread, admit, stream=not context.obj.json), show)


def _announce(thread: str) -> None:
    report = call("thread.preflight", thread=thread, recheck=False)
    facts = [
        report["agent"]["title"],
        report["route"] and f"route {report['route']}",
        report["model"],
        words.place(report["workspace"]["host"], report["workspace"]["path"]),
        report["workspace"]["branch"],
        f"authority {report['authority']}",
    ]
    err.line(dim(" · ".join(filter(None, facts))))
    # The message goes at once, so a way out is for the next `do`.
    views.show_findings(err, [], [for_next_do(thread, each) for each in report["warnings"]])


def _show_preflight(report: Json) -> None:
    agent, workspace = report["agent"], report["workspace"]
    default_model = "None: it runs commands" if agent["runs_commands"] else "The agent's default"
    out.fields(
        [
            ("Agent", f"{agent['title']} {agent['version'] or ''}".strip()),
            ("Route", report["route"]),
            ("Model", report["model"] or default_model),
            ("Workspace", words.place(workspace["host"], workspace["path"])),
            ("Branch", workspace["branch"]),
            ("Authority", f"{report['authority']} · {report['enforcement_note']}"),
        ]
    )
    if report["instructions"]:
        out.line()
        out.line(bold("Instructions, in reading order"))
        out.columns(map(_instruction_row, report["instructions"]), indent="  ")
        if report["instructions_assumed"]:
            out.indented(dim("Which files this agent reads is not known, so this is assumed."))
    if report["routes"]:
        out.line()
        out.line(bold("Routes"))
        out.columns(map(_route_row, report["routes"]), indent="  ")
    out.line()
    views.show_findings(out, report["blockers"], report["warnings"])
    if report["ready"]:
        out.line(green("Ready to send."))


def _route_row(route: Json) -> list[Text]:
    verdict = green("works") if route["works"] else yellow("does not work")
    return [route["name"], verdict, dim(route["note"])]


def _instruction_row(instruction: Json) -> list[Text]:
    remark: Text = ""
    if instruction["change"]:
        remark = yellow(f"{instruction['change']} since the last run")
    elif not instruction["read"]:
        remark = dim("this agent ignores it")
    return [instruction["name"], words.size(instruction["size"]), remark]
