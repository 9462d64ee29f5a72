"""Numbers and times in the narrative's words."""

from datetime import datetime

from treadle.ui import wording
from treadle.ui.narrative.rows import Span
from treadle_engine.contracts.evidence import Usage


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


def usage_summary(usage: Usage) -> str:
    parts = []
    if usage.input_tokens is not None:
        parts.append(f"{_rounded(usage.input_tokens)} tokens in")
    if usage.output_tokens is not None:
        parts.append(f"{_rounded(usage.output_tokens)} {'out' if parts else 'tokens out'}")
    if usage.cost:
        parts.append(f"{usage.cost:,.2f} {usage.currency or ''}".strip())
    if parts:
        parts[0] = f"This session: {parts[0]}"
    if usage.context_used is not None and usage.context_size:
        parts.append(f"context {usage.context_used / usage.context_size:.0%}")
    if usage.quota_used_percent is not None:
        parts.append(f"quota {usage.quota_used_percent:.0f}% used")
    return " · ".join(parts)


def _rounded(count: int) -> str:
    if count >= 1_000_000:
        return f"{count / 1_000_000:.1f}M"
    return f"{count / 1000:.1f}k" if count >= 1000 else str(count)
