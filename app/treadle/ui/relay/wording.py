"""Deliveries and their intents, in words."""

from datetime import UTC, datetime

from treadle.ui.kit.controls import Tone
from treadle_engine.contracts.relay import RelayProgress
from treadle_engine.contracts.relay_models import Intent, RelayStatus
from treadle_engine.contracts.runs import RunStatus

INTENT_NAMES: dict[Intent, str] = {"follow_up": "Follow-up", "steer": "Steer", "message": "Note"}
INTENT_CHOICES: dict[Intent, str] = {
    "follow_up": "Ask for work",
    "steer": "Steer its turn",
    "message": "Leave a note",
}

_DELIVERY_STATES: dict[RelayStatus, tuple[str, Tone]] = {
    "proposed": ("Needs you", "warning"),
    "denied": ("Denied", "muted"),
    "pending": ("Waiting", "muted"),
    "claimed": ("Sending", "text"),
    "dispatching": ("Sending", "text"),
    "delivered": ("Delivered", "success"),
    "acknowledged": ("Read", "success"),
    "answered": ("Answered", "success"),
    "uncertain": ("Uncertain", "warning"),
    "expired": ("Expired", "warning"),
    "cancelled": ("Cancelled", "muted"),
    "failed": ("Failed", "danger"),
}
_RUN_STATES: dict[RunStatus, tuple[str, Tone]] = {
    "queued": ("Queued", "muted"),
    "starting": ("Working", "text"),
    "running": ("Working", "text"),
    "waiting": ("Working", "text"),
    "stopping": ("Stopping", "muted"),
    "succeeded": ("Answered", "success"),
    "failed": ("Failed", "danger"),
    "cancelled": ("Stopped", "muted"),
    "interrupted": ("Interrupted", "warning"),
    "uncertain": ("Uncertain", "warning"),
}


def delivery_state(delivery: RelayProgress) -> tuple[str, Tone]:
    receipt = delivery.receipt
    if delivery.needs_you:
        return "Needs you", "warning"
    if delivery.run_status and receipt.intent == "follow_up" and receipt.status != "cancelled":
        return _RUN_STATES[delivery.run_status]
    return _DELIVERY_STATES[receipt.status]


def why_kept_apart(project: str, other: str) -> str:
    return (
        f"{project} and {other} are kept apart. Allowing the pair also lets the agents of each "
        "read the other’s threads, until you revoke it in Settings."
    )


def expiry(delivery: RelayProgress) -> str:
    """By the clock, which stays true for as long as it is on screen."""
    receipt = delivery.receipt
    if receipt.expires_at is None or receipt.admitted_at or receipt.status != "pending":
        return ""
    return f"Expires {moment(receipt.expires_at)}"


def moment(when: datetime) -> str:
    local, today = when.astimezone(), datetime.now(UTC).astimezone().date()
    day = "" if local.date() == today else f"on {local.day} {local:%B} "
    return f"{day}at {local:%H:%M}"
