"""Numbers and times in the narrative's words."""

from datetime import datetime

from treadle.ui import wording
from treadle.ui.narrative.rows import Span


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def duration(seconds: float) -> str:
    minutes, seconds = divmod(max(0, int(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min" if minutes else f"{hours} h"
    if minutes:
        return f"{minutes} min {seconds} s" if seconds else f"{minutes} min"
    return f"{seconds} s"


def clock(moment: datetime, now: datetime) -> str:
    moment, now = moment.astimezone(), now.astimezone()
    if moment.date() == now.date():
        return f"{moment:%H:%M}"
    year = "" if moment.year == now.year else f" {moment.year}"
    return f"{moment.day} {moment:%b}{year}, {moment:%H:%M}"


def line_counts(added: int, removed: int) -> tuple[Span, ...]:
    counts = wording.line_counts(added, removed)
    return tuple(Span(f"  {count}", color) for count, color in counts)
