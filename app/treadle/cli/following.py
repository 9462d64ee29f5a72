"""Staying with a run until it ends."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from treadle.cli import checks, jobs, views, words
from treadle.cli.asking import put_to_user
from treadle.cli.engine import all_items, call
from treadle.cli.terminal import dim, err, out
from treadle.cli.transcript import SHORTENED, Transcript
from treadle_engine.client.blocking import Json
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError

# How often a plain wait looks up, to say what is keeping the run.
_LOOK_UP_SECONDS = 1
_ASIDE = ("reconcile", "proposal")


class _Obstacles:
    """Says, once each, what keeps a run from going on."""

    def __init__(self, *, may_ask: bool) -> None:
        self._may_ask = may_ask
        self._hold: Json | None = None
        self._quiet = self._away = False
        self._actions: set[str] = set()

    def explain(self, run: Json) -> None:
        # One of several jobs ending is no news.
        hold = run["hold"] and run["hold"] | {"jobs": []}
        if hold and hold != self._hold:
            views.show_hold(err, run)
        self._hold = hold
        if run["quiet_seconds"] and not self._quiet:
            _remark(f"The agent has been quiet for {words.duration(run['quiet_seconds'])}.")
        if run["out_of_reach"] and not self._away:
            _remark(f"{run['out_of_reach']['message']} The run goes on there, and will catch up.")
        self._away = bool(run["out_of_reach"])
        self._quiet = bool(run["quiet_seconds"])
        if run["status"] == "waiting" or (run["hold"] and run["hold"]["reason"] == "earlier_run"):
            self._present_actions(run)

    def present_proposals(self, run: Json) -> None:
        """Deciding one may ask about another afresh, in an action that belongs to no run."""
        while fresh := [
            action
            for action in all_items("action.list", thread=run["thread"])
            if action["proposal"]
            and action["id"] not in self._actions
            and action["run"] in (run["id"], None)
        ]:
            self._actions.add(fresh[0]["id"])
            out.end_line()
            put_to_user(fresh[0], may_ask=self._may_ask)

    def _present_actions(self, run: Json) -> None:
        for action in all_items("action.list", thread=run["thread"]):
            # A proposal keeps no run waiting.
            if action["id"] not in self._actions and action["kind"] not in _ASIDE:
                self._actions.add(action["id"])
                out.end_line()
                put_to_user(action, may_ask=self._may_ask and action["run"] == run["id"])


def wait_for(reference: str, timeout: float | None) -> Json:
    """Only watch: this decides nothing, and Ctrl+C leaves the run alone."""
    run = call("run.show", run=reference)
    try:
        return _wait(run, timeout)
    except TreadleError as error:
        raise _naming_the_run(error, run) from None


def _wait(run: Json, timeout: float | None) -> Json:
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    obstacles = _Obstacles(may_ask=False)
    while not run["ended_at"] or checks.unfinished(run["checks"]):
        obstacles.explain(run)
        left = deadline - time.monotonic()
        if left <= 0 and run["ended_at"]:
            message = f"The run has ended, but its checks still go on after {timeout:g} s."
            raise TreadleError(Code.TIMEOUT, message)
        if left <= 0:
            now = words.state(run["status"]).text.lower()
            why = f" {run['hold']['message']}" if run["hold"] else ""
            raise TreadleError(Code.TIMEOUT, f"The run is still {now} after {timeout:g} s.{why}")
        patience = limits.WAIT_SECONDS if run["ended_at"] else _LOOK_UP_SECONDS
        run = call("run.wait", run=run["id"], timeout=min(left, patience))
    return run


def wait_for_relay(receipt: Json) -> Json:
    """Until it has settled, asking what its run asks. Ctrl+C leaves it alone."""
    obstacles, reason = _Obstacles(may_ask=True), None
    while receipt["settled_at"] is None:
        if receipt["run"]:
            obstacles.explain(call("run.show", run=receipt["run"]))
        elif (waits := receipt["reason"] or f"It is {receipt['status']}.") != reason:
            _remark(reason := waits)
        receipt = call("relay.show", delivery=receipt["id"], timeout=_LOOK_UP_SECONDS)
    return receipt


def send_and_follow(thread: str, send: Callable[[], Json], *, stream: bool) -> Json:
    """Send, then show the run and ask what it asks. Ctrl+C stops it, and a second one leaves."""
    follower = _Follower(thread, stream)
    run = None
    try:
        try:
            # The engine admits the run whether or not we hear of it, and we need its id to stop it.
            with _interrupt_deferred():
                run = send()
            return follower.follow(run["id"])
        except KeyboardInterrupt:
            if run is None:
                raise
            _stop(run["id"])
            _remark("Stopping the run. Press Ctrl+C again to leave without waiting.")
            return follower.follow(run["id"])
    except TreadleError as error:
        raise (_naming_the_run(error, run) if run else error) from None
    except BrokenPipeError:
        if run is not None:
            stop = f"treadle thread stop {words.short(run['thread'])}"
            views.show_command(err, "The output was closed, and the run goes on. To stop it", stop)
        raise


def _naming_the_run(error: TreadleError, run: Json) -> TreadleError:
    if error.code != Code.ENGINE_UNAVAILABLE:
        return error
    name = words.short(run["id"])
    return TreadleError(
        error.code,
        f"The engine has stopped during run {name} of thread {words.short(run['thread'])}. "
        f"`treadle run show {name}` starts it again and says how the run stands. "
        f"If it was cut short, `treadle run continue {name}` takes it up.",
    )


class _Follower:
    def __init__(self, thread: str, stream: bool) -> None:
        self._transcript = Transcript(words.short(thread), live=True) if stream else None
        self._obstacles = _Obstacles(may_ask=True)
        self._watcher = jobs.Watcher()
        self._cursor = call("feed.read")["cursor"]
        self._version = call("thread.read", thread=thread, limit=1, max_text=0)["version"]

    def follow(self, run_id: str) -> Json:
        while True:
            # The run is read first, so that all it said before it ended or asked gets shown.
            run = call("run.show", run=run_id)
            self._show_news(run)
            self._obstacles.present_proposals(run)
            if run["ended_at"]:
                if self._transcript:
                    self._transcript.finish()
                run = self._await_checks(run)
                _mark_read(run)
                return run
            self._obstacles.explain(run)
            self._watch_setup(run)
            while self._next_topics(run["thread"]) == {"narrative"}:
                self._show_news(run)

    def _watch_setup(self, run: Json) -> None:
        if self._transcript and run["hold"]:
            for job in map(jobs.read_job, run["hold"]["jobs"]):
                if job["kind"] == "setup" and not job["ended_at"]:
                    self._watcher.watch(job)

    def _await_checks(self, run: Json) -> Json:
        """Ctrl+C skips them."""
        while waiting := checks.unfinished(run["checks"]):
            if self._transcript:
                _remark(f"Running the checks: {', '.join(check['name'] for check in waiting)}.")
            jobs.follow_jobs([check["job"] for check in waiting], stream=False)
            run = call("run.show", run=run["id"])
        return run

    def _next_topics(self, thread: str) -> set[str]:
        """What has changed about the thread. Empty when nothing at all did for a long time."""
        while True:
            page = call("feed.read", cursor=self._cursor, timeout=limits.WAIT_SECONDS)
            self._cursor = page["cursor"]
            topics = {entry["topic"] for entry in page["items"] if entry["id"] == thread}
            if topics or not page["items"]:
                return topics

    def _show_news(self, run: Json) -> None:
        more = True
        while more and self._transcript:
            began = time.monotonic()
            changes = call(
                "thread.read_since", thread=run["thread"], since=self._version, **SHORTENED
            )
            took = time.monotonic() - began
            for item in changes["items"]:
                if item["run"] == run["id"] or (item["kind"] == "job" and not item["run"]):
                    self._transcript.show(item)
            self._version, more = changes["version"], changes["more"]
            if not run["ended_at"]:
                # Each read repeats an item's text. Pausing leaves the engine time to work.
                time.sleep(took)


def _mark_read(run: Json) -> None:
    """Up to the run's end, since the next run may have news of its own already."""
    # The run's outcome matters more than this mark.
    with suppress(TreadleError):
        items = call("thread.read", thread=run["thread"], queued=False, max_text=0)["items"]
        if positions := [item["position"] for item in items if item["run"] == run["id"]]:
            call("thread.mark_read", thread=run["thread"], position=max(positions))


def _stop(run_id: str) -> None:
    """End this run, and never one that is ahead of it in the thread."""
    run = call("run.show", run=run_id)
    if run["status"] == "queued":
        try:
            run = call("run.drop", run=run_id)
        except TreadleError:
            # It has started meanwhile.
            run = call("run.show", run=run_id)
    if not run["ended_at"] and run["status"] != "queued":
        call("thread.stop", thread=run["thread"], run=run_id)


def _remark(sentence: str) -> None:
    out.end_line()
    err.line(dim(sentence))


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Put off one Ctrl+C until the block has ended. A second is not put off."""
    pressed = False

    def defer(*_: object) -> None:
        nonlocal pressed
        if pressed:
            raise KeyboardInterrupt
        pressed = True

    previous = signal.signal(signal.SIGINT, defer)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
    if pressed:
        raise KeyboardInterrupt
