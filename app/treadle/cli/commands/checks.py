"""`treadle check`."""

from typing import Annotated

import typer

from treadle.cli import inputs, jobs, trusting, views, words
from treadle.cli.checks import show_checks
from treadle.cli.engine import call
from treadle.cli.reply import Exit, Reply, page_of
from treadle.cli.terminal import Text, bold, dim, out
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Run a project's checks, and see whether they still hold.")
app.add_typer(group, name="check")


@group.command()
def run(
    context: typer.Context,
    thread: inputs.Thread,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="By default all.")
    ] = None,
    no_wait: inputs.NoWait = False,
) -> Reply:
    """Run checks in a thread's workspace. Exits with 1 unless all pass. Ctrl+C stops them."""
    begun = call("check.run", thread=thread, names=names or [])
    if no_wait:
        return Reply(begun, lambda page: show_checks(page["items"]))
    ids = [check["job"] for check in begun["items"]]
    ended = jobs.follow_jobs(ids, stream=not context.obj.json)
    asked = {job["name"] for job in ended}
    standing = call("thread.checks", thread=thread)["items"]
    page = begun | {"items": [check for check in standing if check["name"] in asked]}
    passed = all(job["status"] == "succeeded" for job in ended)
    return Reply(page, _show_ended, Exit.DONE if passed else Exit.FAILED)


@group.command("list")
def list_checks(
    thread: inputs.OfThread, limit: inputs.Limit = None, cursor: inputs.Cursor = None
) -> Reply:
    """List the latest result of each check in a thread's workspace."""
    return Reply(page_of(call("thread.checks", thread=thread), limit, cursor), _show_standing)


@group.command()
def suggest(project: inputs.Project, host: inputs.Host = None) -> Reply:
    """Suggest checks from a project's files. It runs and writes nothing."""

    def show(page: Json) -> None:
        views.listing(
            ["Name", "Command", "From"],
            lambda each: [each["name"], each["command"], dim(each["source"])],
            empty="The project's files suggest no further check.",
        )(page)
        if page["items"]:
            accept = f"treadle check add {words.short(found['id'])} --suggested"
            accept += f" --host {host}" if host else ""
            views.show_command(out, "To accept them", accept)

    found = call("project.show", project=project)
    return Reply(call("check.suggest", project=project, host=host), show)


@group.command()
def add(
    project: inputs.Project,
    checks: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=COMMAND]...", help="The checks.")
    ] = None,
    suggested: Annotated[
        bool, typer.Option("--suggested", help="Add those of `treadle check suggest`.")
    ] = False,
    on_demand: trusting.OnDemand = False,
    host: inputs.Host = None,
) -> Reply:
    """Write checks into a project's .treadle.toml. Its comments stay."""
    wanted = inputs.pairs("check add", checks)
    if suggested:
        offered = call("check.suggest", project=project, host=host)["items"]
        if not (offered or wanted):
            raise TreadleError(Code.NOT_FOUND, "The project's files suggest no further check.")
        wanted = {each["name"]: each["command"] for each in offered} | wanted
    config = call("check.add", project=project, host=host, checks=wanted, on_demand=on_demand)
    return trusting.config_reply(config, project)


def _show_ended(page: Json) -> None:
    show_checks(page["items"], with_output=False)


def _show_standing(standing: Json) -> None:
    config = standing["config"]
    show_checks(standing["items"])
    views.show_more(standing)
    if standing["not_run"]:
        out.line(bold("Not run yet"), ": ", ", ".join(standing["not_run"]))
    if standing["reported"]:
        out.line(bold("Reported by the agent"), dim(" · Treadle did not run these"))
        out.columns(map(_reported_row, standing["reported"]), indent="  ")
    if config["problem"] or config["trust"] == "changed" or config["checks"]:
        if config["trust"] != "automatic":
            out.line(trusting.standing(config))
    else:
        out.line("The project has no checks. `treadle check suggest PROJECT` may find some.")


def _reported_row(reported: Json) -> list[Text]:
    code = reported["exit_code"]
    return [words.gist(reported["command"]), dim("" if code is None else f"exit code {code}")]
