"""Which of a relay's items get rows, so that nothing is told twice."""

from collections.abc import Mapping, Sequence

from treadle.ui.narrative.deliveries import answered_delivery
from treadle.ui.narrative.relay_rows import has_ended
from treadle_engine.contracts.narrative import ActionItem, Item
from treadle_engine.contracts.relay import RelayProgress

_PROPOSING = ("Proposed a message", "Proposed a child thread")


def needless_items(items: Sequence[Item]) -> set[str]:
    """A proposal tells of itself until it is allowed, and its delivery from then on."""
    sent = {item.delivery for item in items if item.kind == "relay"}
    needless = set()
    for item in items:
        if item.kind == "action" and (proposal := item.action.proposal):
            if item.action.status != "open" and proposal.delivery in sent:
                needless.add(item.id)
        elif item.kind == "tool" and item.status == "completed" and item.title in _PROPOSING:
            needless.add(item.id)
    return needless


def proposed_children(items: Sequence[Item]) -> list[ActionItem]:
    return [
        item
        for item in items
        if item.kind == "action"
        and item.action.status == "open"
        and item.action.proposal
        and item.action.proposal.child
    ]


def is_report_due(items: Sequence[Item], deliveries: Mapping[str, RelayProgress]) -> bool:
    """Every child has ended, and one did so after the manager's last run. Nothing wakes it."""
    children = {delivery: each for delivery, each in deliveries.items() if each.child}
    if not children or not all(map(has_ended, children.values())):
        return False
    for item in reversed(items):
        if answered_delivery(item) in children:
            return True
        if item.kind in ("evidence", "message"):
            break
    return False
