"""A `do` that is refused leaves no thread behind."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from treadle.cli.engine import call
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError


@contextmanager
def deleted_if_refused(thread: str) -> Iterator[None]:
    try:
        yield
    except TreadleError as error:
        # Any further call would start the engine again.
        if error.code == Code.ENGINE_UNAVAILABLE:
            raise
        with suppress(TreadleError):
            if not call("run.list", thread=thread, limit=1)["items"]:
                call("thread.delete", thread=thread)
                error.blockers = [for_next_do(thread, dict(each)) for each in error.blockers]
        raise


def for_next_do(thread: str, finding: Json) -> Json:
    """A way out that changed the thread becomes an option of the next `do`."""

    def reworded(fix: Json | None) -> Json | None:
        if not fix or thread not in (fix["command"] or ""):
            return fix
        on_thread = rf"treadle (?:thread set {thread}|thread workspace {thread}|send {thread} TEXT)"
        options = re.fullmatch(rf"{on_thread}(.*)", fix["command"])
        command = options and f"treadle do TEXT{options[1].removesuffix(' --own-folder')}"
        kind = "recheck" if fix["kind"] == "call" else fix["kind"]
        return fix | {"kind": kind, "command": command, "operation": None, "request": {}}

    others = [reworded(fix) for fix in finding["other_fixes"]]
    return finding | {"fix": reworded(finding["fix"]), "other_fixes": others}
