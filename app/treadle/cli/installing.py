"""Installing an agent's package, with its progress on the terminal."""

from concurrent.futures import Future, wait
from contextlib import suppress

from treadle.cli import words
from treadle.cli.engine import call, call_aside
from treadle.cli.progress import REFRESH_SECONDS, Progress
from treadle.cli.terminal import dim, err
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

_LOG_LINES = 20


def install(name: str, host: str | None) -> Json:
    """Ctrl+C cancels it, and a second one leaves without waiting."""
    agent = {"agent": name, "host": host}
    reply = call_aside("agent.install", **agent)
    try:
        _watch(agent, reply)
    except KeyboardInterrupt:
        _cancel(agent, reply)
    try:
        return reply.result()
    except TreadleError as error:
        if error.code in (Code.INSTALL_FAILED, Code.TIMEOUT):
            _show_log(agent, error)
        raise


def _watch(agent: Json, reply: Future[Json]) -> None:
    has_run = False
    with Progress() as progress:
        while wait([reply], REFRESH_SECONDS).not_done:
            state = call("agent.installation", **agent)
            if state["running"]:
                has_run = True
                step = state["step"] or "Installing"
                progress.show(step, state["bytes_written"], state["expected_bytes"])
            elif has_run:
                progress.show("Checking that it starts")


def _cancel(agent: Json, reply: Future[Json]) -> None:
    err.line(dim("Cancelling the install."))
    # The first request may overtake the install that it is meant for.
    while not reply.done():
        call("agent.cancel_install", **agent)
        wait([reply], REFRESH_SECONDS)
    if isinstance(error := reply.exception(), TreadleError) and error.code == Code.CANCELLED:
        raise TreadleError(Code.INTERRUPTED, error.message)


def _show_log(agent: Json, error: TreadleError) -> None:
    with suppress(TreadleError):
        log = words.without_sequences(call("agent.installation", **agent)["log"])
        ending = "\n".join(log.strip().splitlines()[-_LOG_LINES:])
        if ending not in error.message:
            err.line("The installer said:")
            err.indented(dim(ending))
