"""`treadle doctor` and `treadle rebuild`."""

from itertools import groupby
from typing import Annotated

import typer

from treadle.cli import words
from treadle.cli.diagnosis import diagnose
from treadle.cli.engine import call
from treadle.cli.reply import Exit, Reply
from treadle.cli.terminal import bold, dim, green, out, red, yellow
from treadle_engine.client.blocking import Json

app = typer.Typer()

_MARKS = {"ok": green("ok     "), "warning": yellow("warning"), "problem": red("problem")}
_UNDER_MESSAGE = " " * 11


@app.command()
def doctor() -> Reply:
    """Check the store, git, the agents and the desktop, and say how to fix what is wrong."""
    findings = [finding._asdict() for finding in diagnose()]
    healthy = all(finding["status"] != "problem" for finding in findings)
    report = {"healthy": healthy, "findings": findings}
    return Reply(report, _show_findings, Exit.DONE if healthy else Exit.FAILED)


@app.command()
def rebuild(
    thread: Annotated[
        str | None, typer.Argument(metavar="[THREAD]", help="By default, every thread.")
    ] = None,
) -> Reply:
    """Fold the narrative, recap and search afresh from the records. Work goes on meanwhile."""
    rebuilt = call("store.rebuild", thread=thread)
    return Reply(rebuilt, _show_rebuilt, Exit.FAILED if rebuilt["unreadable"] else Exit.DONE)


def _show_findings(report: Json) -> None:
    for area, findings in groupby(report["findings"], key=lambda finding: finding["area"]):
        out.line(bold(area))
        for finding in findings:
            out.line("  ", _MARKS[finding["status"]], "  ", finding["message"])
            for detail in finding["details"]:
                out.indented(dim(detail), _UNDER_MESSAGE)
            if finding["fix"]:
                out.indented(finding["fix"], _UNDER_MESSAGE)
        out.line()
    statuses = [finding["status"] for finding in report["findings"]]
    problems, warnings = (
        words.count(statuses.count(kind), kind) for kind in ("problem", "warning")
    )
    out.line(f"{problems}, {warnings}.")


def _show_rebuilt(rebuilt: Json) -> None:
    threads = words.count(rebuilt["threads"] - len(rebuilt["unreadable"]), "thread")
    outcome = "" if rebuilt["repaired"] or rebuilt["unreadable"] else " Nothing differed."
    out.line(f"Rebuilt {threads} from {words.count(rebuilt['records'], 'record')}.{outcome}")
    for thread in rebuilt["repaired"]:
        out.line(green("Repaired "), thread)
    for thread, cause in rebuilt["unreadable"].items():
        out.line(red("Left alone "), f"{thread}: {cause}")
    if rebuilt["unreadable"]:
        out.line("`treadle doctor` says more.")
