"""Copying the files of `--attach` into the store, for a message that is about to be sent."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from treadle.cli import inputs, views
from treadle.cli.engine import call, derived_key
from treadle.cli.progress import REFRESH_SECONDS, Progress
from treadle.cli.terminal import err
from treadle_engine.client.blocking import Json
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError

_ATTACHMENT_WARNINGS = (Code.IMAGE_AS_FILE, Code.ATTACHMENT_INCOMPLETE)


def paths_of(files: list[str] | None) -> list[str]:
    paths = list(dict.fromkeys(map(inputs.absolute, files or [])))
    if len(paths) > limits.ATTACHMENTS:
        raise TreadleError(
            Code.LIMIT,
            f"A message holds at most {limits.ATTACHMENTS} attachments. Attach a folder instead.",
        )
    return paths


@contextmanager
def attached(thread: str, paths: list[str], key: str | None = None) -> Iterator[list[str]]:
    """The ids of the finished copies. They are discarded if the block does not send them."""
    copies: list[str] = []
    try:
        # All are begun first, so that a file that is refused is refused at once.
        for path in paths:
            copies.append(_begin(thread, path, key)["id"])
        with Progress() as progress:
            for copy in copies:
                _finish(copy, progress)
        if copies:
            _warn(thread, copies)
        yield copies
    except (TreadleError, KeyboardInterrupt):
        for copy in copies:
            # The engine keeps one that was sent after all.
            with suppress(TreadleError):
                call("attachment.remove", attachment=copy)
        raise


def _begin(thread: str, path: str, key: str | None) -> Json:
    if key is None:
        return call("attachment.add", thread=thread, path=path)
    # A retry must name the same copy as the send that it repeats. The copies of tries that were
    # refused are gone, and their keys are passed over.
    keys = (derived_key("attach", key, thread, path, number) for number in count())
    while True:
        copy = call("attachment.add", thread=thread, path=path, key=next(keys))
        try:
            return call("attachment.wait", attachment=copy["id"], timeout=0)
        except TreadleError as error:
            if error.code != Code.NOT_FOUND:
                raise


def _finish(attachment: str, progress: Progress) -> None:
    while True:
        copy = call("attachment.wait", attachment=attachment, timeout=REFRESH_SECONDS)
        if copy["state"] == "failed":
            raise TreadleError(Code.ATTACHMENT_UNAVAILABLE, copy["problem"])
        if copy["state"] != "copying":
            return
        progress.show(f"Copying {copy['name']}", copy["copied"], copy["size"])


def _warn(thread: str, copies: list[str]) -> None:
    report = call("thread.preflight", thread=thread, attachments=copies, recheck=False)
    warnings = [each for each in report["warnings"] if each["code"] in _ATTACHMENT_WARNINGS]
    views.show_findings(err, [], warnings)
