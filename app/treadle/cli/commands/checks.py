"""`treadle check` and `treadle job`."""

from typing import Annotated, Literal

import typer

from treadle.cli import inputs, jobs, trusting, views, words
from treadle.cli.checks import show_checks
from treadle.cli.engine import call
from treadle.cli.reply import Exit, Reply
from treadle.cli.terminal import Text, bold, dim, out
from treadle_engine.client.blocking import Json
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
check_group = typer.Typer(help="Run a project's checks, and see whether they still hold.")
job_group = typer.Typer(help="See what Treadle does in a workspace: setup, checks, landing.")
app.add_typer(check_group, name="check")
app.add_typer(job_group, name="job")

Job = Annotated[str, typer.Argument(metavar="JOB", help="A job's id.")]
NoWait = Annotated[bool, typer.Option("--no-wait", help="Return as soon as it is on record.")]


@check_group.command()
def run(
    context: typer.Context,
    thread: inputs.Thread,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="By default all.")
    ] = None,
    no_wait: NoWait = False,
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


@check_group.command("list")
def list_checks(thread: inputs.Thread) -> Reply:
    """Show the latest result of each check in a thread's workspace."""
    return Reply(call("thread.checks", thread=thread) | {"next_cursor": None}, _show_standing)


@check_group.command()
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


@check_group.command()
def add(
    project: inputs.Project,
    checks: Annotated[list[str] | None, typer.Argument(metavar="[NAME=COMMAND]...")] = None,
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


@job_group.command("list")
def list_jobs(
    thread: Annotated[str, typer.Option(help="A thread's id.")],
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """List a thread's jobs, newest first."""
    view = views.listing(
        ["Job", "What", "Status", "Started", "Summary"],
        _job_row,
        empty="Treadle has run no job for this thread.",
        cut=True,
    )
    return Reply(call("job.list", thread=thread, limit=limit, cursor=cursor), view)


@job_group.command()
def show(job: Job) -> Reply:
    """Show a job, and what can be done about it."""
    return Reply(jobs.read_job(job), _show_job)


@job_group.command()
def output(
    context: typer.Context,
    job: Job,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until it ends.")] = False,
) -> Reply:
    """Print a job's output. Of a long one, the end is kept."""
    if follow and context.obj.json:
        jobs.wait_for_job(jobs.read_job(job))
    part = call("job.output", job=job)
    while follow and not part["ended"]:
        jobs.write_output(out, part)
        part = call("job.output", job=job, offset=part["offset"], timeout=limits.WAIT_SECONDS)
    return Reply(part, _show_last_output)


@job_group.command()
def cancel(job: Job) -> Reply:
    """Stop a job, where that leaves nothing half done."""
    return Reply(call("job.cancel", job=job), jobs.show_job)


@job_group.command()
def take(
    context: typer.Context,
    job: Job,
    offer: Annotated[
        Literal["retry", "skip", "undo", "send_back", "land_anyway"],
        typer.Argument(metavar="OFFER", help="One of those that `treadle job show` lists."),
    ],
    no_wait: NoWait = False,
) -> Reply:
    """Take up what a job offers: retry, skip, undo, send_back or land_anyway."""
    taken = call("job.take_offer", job=job, offer=offer)
    if no_wait or not taken["job"]:
        return Reply(taken, _show_taken)
    ended = jobs.follow_job(taken["job"], stream=not context.obj.json)
    failed = ended["status"] != "succeeded" and offer != "skip"
    return Reply(taken | {"job": ended}, _show_taken, Exit.FAILED if failed else Exit.DONE)


def _show_ended(page: Json) -> None:
    show_checks(page["items"], with_output=False)


def _show_standing(standing: Json) -> None:
    config = standing["config"]
    show_checks(standing["items"])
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


def _job_row(job: Json) -> list[Text]:
    step_of = f" of {words.short(job['parent'])}" if job["parent"] else ""
    return [
        words.short(job["id"]),
        jobs.title(job) + step_of,
        jobs.state(job),
        words.ago(job["started_at"]) if job["started_at"] else "",
        words.gist(job["summary"]),
    ]


def _show_job(job: Json) -> None:
    timed = job["started_at"] and job["ended_at"]
    out.fields(
        [
            ("Job", words.short(job["id"])),
            ("What", bold(jobs.title(job))),
            ("Status", jobs.state(job)),
            ("Summary", job["summary"]),
            ("Command", job["command"]),
            ("Took", words.between(job["started_at"], job["ended_at"]) if timed else None),
            ("Commit", job["commit"]),
            ("Link", job["url"]),
            ("Files", ", ".join(job["paths"])),
            ("Thread", words.short(job["thread"])),
        ]
    )
    jobs.show_offers(job)


def _show_last_output(part: Json) -> None:
    jobs.write_output(out, part)
    out.end_line()


def _show_taken(taken: Json) -> None:
    if taken["run"]:
        views.show_admitted(call("run.show", run=taken["run"]))
    elif taken["job"]:
        jobs.show_job(taken["job"])
    else:
        out.line("Done.")
