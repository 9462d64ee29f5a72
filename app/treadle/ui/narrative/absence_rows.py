"""The row that ends a run's story while its host is out of reach."""

from treadle.ui.narrative.rows import Row, Span, Text, boxed, muted
from treadle.ui.remote.absence import Absence
from treadle_engine.contracts.runs import Run


def live_rows(run: Run, position: int, absence: Absence, undelivered: bool) -> list[Row]:
    text = Text((Span(f"{absence.headline}. "), muted(_outlook(run, absence.when, undelivered))))
    return boxed("card", [Row(f"{run.id}/absence", position, text)])


def _outlook(run: Run, when: str, undelivered: bool) -> str:
    match run.status:
        case "stopping":
            return f"This run will be stopped {when}."
        case "waiting":
            return f"You can decide now. Your decision will be delivered {when}."
        case "queued" | "starting":
            return f"This run will carry on {when}."
    if undelivered:
        return f"Your decision will be delivered {when}."
    return f"This run goes on there, and will catch up here {when}."
