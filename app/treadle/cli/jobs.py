"""Staying with a job until it ends, and how jobs are put to people."""

from treadle.cli import words
from treadle.cli.engine import all_items, call
from treadle.cli.terminal import Screen, Span, bold, cyan, dim, err, out
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import TreadleError

# How often a follower looks up from the output, to see what the job is doing now.
_LOOK_UP_SECONDS = 0.5

_TITLES = {"land": "Landing", "pull_request": "Pull request"}
_OFFERS = {
    "retry": "To try again",
    "skip": "To skip it",
    "undo": "To undo it",
    "send_back": "To send it back to the agent",
    "land_anyway": "To land anyway",
}


def follow_job(job: Json, *, stream: bool = True) -> Json:
    """Return the job once it has ended. Progress goes to stderr, and Ctrl+C stops the job."""
    return follow_jobs([job["id"]], stream=stream)[0]


def follow_jobs(ids: list[str], *, stream: bool) -> list[Json]:
    follow = Watcher().watch if stream else wait_for_job
    try:
        return [follow(read_job(job)) for job in ids]
    except KeyboardInterrupt:
        err.line(dim("Stopping. Press Ctrl+C again to leave without waiting."))
        # Last first, so that none starts only to be stopped.
        for job in reversed(ids):
            try:
                call("job.cancel", job=job)
            except TreadleError as error:
                err.line(dim(error.message))
        return [follow(read_job(job)) for job in ids]


def read_job(job: str) -> Json:
    return call("job.wait", job=job, timeout=0)


def wait_for_job(job: Json) -> Json:
    while not job["ended_at"]:
        job = call("job.wait", job=job["id"])
    return job


def title(job: Json) -> str:
    if job["kind"] == "check":
        return f"Check {job['name']}"
    return _TITLES.get(job["kind"], job["kind"].capitalize())


def state(job: Json) -> Span:
    as_check = {"succeeded": "passed", "cancelled": "skipped"} if job["kind"] == "check" else {}
    return words.state(as_check.get(job["status"]) or job["status"])


def show_job(job: Json, screen: Screen = out) -> None:
    """How it stands, and what can be done about it."""
    screen.line(bold(title(job)), " · ", state(job), dim(f" · job {words.short(job['id'])}"))
    if job["summary"]:
        screen.indented(job["summary"])
    if job["url"]:
        screen.indented(job["url"])
    show_offers(job, screen)


def show_offers(job: Json, screen: Screen = out, indent: str = "  ") -> None:
    for offer in job["offers"]:
        command = f"treadle job take {words.short(job['id'])} {offer}"
        screen.line(f"{indent}{_OFFERS[offer]}: ", cyan(command))


class Watcher:
    """Shows a job's progress and output. Watching it again shows only what is new."""

    def __init__(self) -> None:
        self._offsets: dict[str, int] = {}
        self._closed: set[str] = set()
        self._summary = ""

    def watch(self, job: Json) -> Json:
        while True:
            steps = all_items("job.list", thread=job["thread"], parent=job["id"])[::-1]
            for step in steps:
                self._show_step(step)
            if not job["ended_at"] and job["summary"] != self._summary:
                self._summary = job["summary"]
                err.line(dim(self._summary))
            self._show_output(job)
            if job["ended_at"]:
                err.end_line()
                return job
            job = call("job.wait", job=job["id"], timeout=_LOOK_UP_SECONDS)

    def _show_step(self, step: Json) -> None:
        if step["id"] in self._closed:
            return
        self._show_output(step)
        if step["ended_at"]:
            self._closed.add(step["id"])
            err.line(f"{title(step)} · ", state(step))

    def _show_output(self, job: Json) -> None:
        if not job["started_at"]:
            return
        if job["id"] not in self._offsets and job["command"]:
            err.line(cyan(f"$ {job['command']}"))
        output = call("job.output", job=job["id"], offset=self._offsets.get(job["id"], 0))
        self._offsets[job["id"]] = output["offset"]
        write_output(err, output)


def write_output(screen: Screen, output: Json) -> None:
    if output["skipped"]:
        screen.line(dim("[Output past the limit is left out here.]"))
    screen.write(words.without_sequences(output["text"]))
