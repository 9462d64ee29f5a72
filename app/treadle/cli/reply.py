"""What a command returns: its JSON, how people see that, and the exit code."""

import json
import re
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from treadle.cli.terminal import err, out, red
from treadle.cli.views import show_findings
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    BLOCKED = 3
    REFUSED = 4
    INTERRUPTED = 130


# Any other code is a refusal.
_EXIT_CODES: dict[str, Exit] = {
    Code.INVALID: Exit.USAGE,
    Code.BLOCKED: Exit.BLOCKED,
    Code.TIMEOUT: Exit.FAILED,
    Code.ENGINE_UNAVAILABLE: Exit.FAILED,
    Code.ENGINE_STOPPED: Exit.FAILED,
    Code.STORE_DAMAGED: Exit.FAILED,
    Code.STORE_NEWER: Exit.FAILED,
    Code.STORE_FAILED: Exit.FAILED,
    Code.AGENT_FAILED: Exit.FAILED,
    Code.AGENT_EXITED: Exit.FAILED,
    Code.GIT_FAILED: Exit.FAILED,
    Code.INSTALL_FAILED: Exit.FAILED,
    Code.CANCELLED: Exit.FAILED,
    Code.INTERNAL: Exit.FAILED,
    Code.INTERRUPTED: Exit.INTERRUPTED,
}


class Options(NamedTuple):
    """What holds for any command. It is the `obj` of a command's context."""

    json: bool


def print_json(data: Json) -> None:
    # Escaping all but ASCII also keeps control characters from the terminal.
    out.write_raw(json.dumps(data, indent=2 if out.is_terminal else None) + "\n")


class Reply(NamedTuple):
    data: Json | None
    """None when the command has already printed all that it has to say."""
    show: Callable[[Json], None] = print_json
    exit_code: int = Exit.DONE


def done(data: Json, sentence: str) -> Reply:
    return Reply(data, lambda _: out.line(sentence))


def page_of(whole: Json, limit: int | None, cursor: str | None) -> Json:
    """For a list that the engine gives whole, so that every list command takes the same options."""
    if not re.fullmatch("[0-9]{1,9}", cursor or "0"):
        raise TreadleError(Code.INVALID, "That cursor is not one of this list's.")
    items, start = whole["items"], int(cursor or 0)
    end = start + limit if limit else len(items)
    return whole | {
        "items": items[start:end],
        "next_cursor": str(end) if end < len(items) else None,
    }


def waited_for(ended: Json, show: Callable[[Json], None]) -> Reply:
    """For a run or a job."""
    return Reply(ended, show, Exit.DONE if ended["status"] == "succeeded" else Exit.FAILED)


def refusal(error: TreadleError) -> Reply:
    return Reply(error.to_json(), _show_refusal, _EXIT_CODES.get(error.code, Exit.REFUSED))


def _show_refusal(body: Json) -> None:
    error = body["error"]
    err.end_line()
    if "blockers" in error:
        show_findings(err, error["blockers"], [])
        err.line("Nothing was sent.")
    else:
        err.line(red("Error: "), error["message"])
