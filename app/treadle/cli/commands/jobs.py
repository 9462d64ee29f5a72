"""`treadle job`."""

from typing import Annotated, Literal

import typer

from treadle.cli import inputs, jobs, views, words
from treadle.cli.engine import call
from treadle.cli.reply import Exit, Reply
from treadle.cli.terminal import Text, bold, out
from treadle_engine.client.blocking import Json
from treadle_engine.contracts import limits

app = typer.Typer()
group = typer.Typer(help="See what Treadle does in a workspace: setup, checks, landing.")
app.add_typer(group, name="job")

Job = Annotated[str, typer.Argument(metavar="JOB", help="A job's id.")]


@group.command("list")
def list_jobs(
    thread: inputs.OfThread,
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


@group.command()
def show(job: Job) -> Reply:
    """Show a job, and what can be done about it."""
    return Reply(jobs.read_job(job), _show_job)


@group.command()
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


@group.command()
def cancel(job: Job) -> Reply:
    """Stop a job, where that leaves nothing half done."""
    return Reply(call("job.cancel", job=job), jobs.show_job)


@group.command()
def take(
    context: typer.Context,
    job: Job,
    offer: Annotated[
        Literal["retry", "skip", "undo", "send_back", "land_anyway"],
        typer.Argument(metavar="OFFER", help="One of those that `treadle job show` lists."),
    ],
    no_wait: inputs.NoWait = False,
) -> Reply:
    """Take up what a job offers: retry, skip, undo, send_back or land_anyway."""
    taken = call("job.take_offer", job=job, offer=offer)
    if no_wait or not taken["job"]:
        return Reply(taken, _show_taken)
    ended = jobs.follow_job(taken["job"], stream=not context.obj.json)
    failed = ended["status"] != "succeeded" and offer != "skip"
    return Reply(taken | {"job": ended}, _show_taken, Exit.FAILED if failed else Exit.DONE)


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
