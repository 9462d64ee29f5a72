"""How checks are put to people, and waiting for those of a run."""

from treadle.cli import jobs, words
from treadle.cli.engine import call
from treadle.cli.terminal import Text, bold, cyan, dim, out, yellow
from treadle_engine.client.blocking import Json

_FAILURE_LINES = 10
_FAILURE_CHARS = 2000


def unfinished(checks: list[Json]) -> list[Json]:
    return [check for check in checks if check["status"] in ("queued", "running")]


def verdict(checks: list[Json]) -> Text:
    """In a word: the status that matters most."""
    statuses = {check["status"] for check in checks}
    for status in ("failed", "running", "queued", "skipped"):
        if status in statuses:
            return words.state(status)
    if any(check["stale"] for check in checks):
        return yellow("Unverified" if any(check["unverified"] for check in checks) else "Stale")
    return words.state("passed") if checks else ""


def show_checks(checks: list[Json], *, with_output: bool = True) -> None:
    if not checks:
        return
    out.line(bold("Checks"), dim(" · run by Treadle"))
    out.columns(map(_row, checks), indent="  ")
    for check in checks:
        if check["status"] == "failed":
            _show_failure(jobs.read_job(check["job"]), with_output)


def _row(check: Json) -> list[Text]:
    took = words.duration(check["seconds"]) if check["seconds"] is not None else ""
    stale = "stale: the files are no longer those that it ran on" * check["stale"]
    if check["unverified"]:
        stale = "unverified: its host is out of reach"
    return [check["name"], words.state(check["status"]), dim(took), yellow(stale)]


def _show_failure(job: Json, with_output: bool) -> None:
    out.line(bold(jobs.title(job)), ": ", job["summary"])
    if with_output:
        output = words.without_sequences(call("job.output", job=job["id"])["text"]).strip("\n")
        if end := "\n".join(output[-_FAILURE_CHARS:].split("\n")[-_FAILURE_LINES:]):
            out.indented(dim(end), indent="    ")
        if end != output:
            out.line("  To see more of it: ", cyan(f"treadle job output {words.short(job['id'])}"))
    jobs.show_offers(job)
