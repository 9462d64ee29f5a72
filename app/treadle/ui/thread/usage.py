"""What a thread has used, as far as its agent reports it: context, tokens, cost and quota."""

from datetime import UTC, datetime

from PySide6.QtWidgets import QProgressBar, QWidget

from treadle.ui.kit.controls import SMALL, label
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.kit.popover import Popover
from treadle_engine.contracts.evidence import Usage

_NEARLY_FULL = 0.8


def summary(usage: Usage | None) -> str:
    """For the header. The quota shows there only once it is nearly used."""
    if usage is None:
        return ""
    context, quota = _context_share(usage), _quota_share(usage)
    parts = [
        f"context {context:.0%}" if context is not None else "",
        cost(usage),
        f"quota {quota:.0%}" if quota is not None and quota >= _NEARLY_FULL else "",
    ]
    return " · ".join(filter(None, parts)) or "usage"


def explain_usage(anchor: QWidget, usage: Usage | None) -> None:
    usage = usage or Usage()
    popover = Popover(anchor, "Usage", width=320)
    popover.add_heading("Usage in this thread’s session")
    if (context := _context_share(usage)) is not None:
        tokens = f"{usage.context_used:,} of {usage.context_size:,} tokens"
        _add_meter(popover, "Context", context, tokens)
    if (quota := _quota_share(usage)) is not None:
        resets = usage.quota_resets_at and usage.quota_resets_at.astimezone()
        when = f"Resets {resets:%a} {resets.day} {resets:%b, %H:%M}" if resets else "Of the account"
        _add_meter(popover, "Quota", quota, when)
    figures = {
        "Tokens in": "" if usage.input_tokens is None else f"{usage.input_tokens:,}",
        "Tokens out": "" if usage.output_tokens is None else f"{usage.output_tokens:,}",
        "Cost": cost(usage),
    }
    for name, figure in figures.items():
        if figure:
            popover.add(row(label(name), STRETCH, label(figure)))
    if usage == Usage():
        popover.add_note("The agent has reported no usage.")
    else:
        popover.add_note("As the agent reports it. What it does not report is left out.")
    popover.open()


def _add_meter(popover: Popover, name: str, share: float, detail: str) -> None:
    meter = QProgressBar(textVisible=False, maximum=100, value=round(min(share, 1) * 100))
    meter.setAccessibleName(name)
    meter.setProperty("role", "meter")
    meter.setProperty("nearly_full", share >= _NEARLY_FULL)
    heading = row(label(name), STRETCH, label(f"{share:.0%}"))
    popover.add(column(heading, meter, label(detail, "muted", scale=SMALL), spacing=4))


def _context_share(usage: Usage) -> float | None:
    if usage.context_used is None or not usage.context_size:
        return None
    return usage.context_used / usage.context_size


def _quota_share(usage: Usage) -> float | None:
    """Nothing once the quota has been renewed, since the figure is then out of date."""
    renewed = usage.quota_resets_at and usage.quota_resets_at < datetime.now(UTC)
    return None if usage.quota_used_percent is None or renewed else usage.quota_used_percent / 100


def cost(usage: Usage) -> str:
    if usage.cost is None:
        return ""
    amount = f"{usage.cost:.4f}" if 0 < usage.cost < 0.01 else f"{usage.cost:,.2f}"
    return f"${amount}" if usage.currency == "USD" else f"{amount} {usage.currency or ''}".strip()
