"""Which of a relay's items get rows, so that nothing is told twice."""

from collections.abc import Mapping, Sequence

from treadle.ui.narrative.deliveries import answered_delivery
from treadle.ui.narrative.relay_rows import has_ended
from treadle_engine.contracts.narrative import ActionItem, Item
from treadle_engine.contracts.relay import RelayProgress

_ENGINE = "engine"


def needless_items(items: Sequence[Item]) -> set[str]:
    needless = _outdated_proposals(items) | {item.id for item in items if _says_it_again(item)}
    taken_back = {i.delivery for i in items if i.kind == "relay" and i.status == "cancelled"}
    needless |= {item.id for item in items if answered_delivery(item) in taken_back}
    return needless | _answers_beside_children([i for i in items if i.id not in needless])


def renewed_in_place(items: Sequence[Item]) -> list[Item]:
    """A proposal that is asked again stands where it stood, so no other comes under the pointer."""
    first_asked: dict[str, int] = {}
    placed: list[Item] = []
    for item in items:
        position = item.position
        if item.kind == "action" and item.action.proposal:
            position = first_asked.setdefault(item.action.proposal.delivery, position)
        has_moved = position != item.position
        placed.append(item.model_copy(update={"position": position}) if has_moved else item)
    return sorted(placed, key=lambda item: item.position)


def open_proposals(items: Sequence[Item]) -> list[ActionItem]:
    return [
        item
        for item in items
        if item.kind == "action" and item.action.status == "open" and item.action.proposal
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


def _outdated_proposals(items: Sequence[Item]) -> set[str]:
    """Those whose delivery has a row, and those that were put to the user again."""
    sent = {item.delivery for item in items if item.kind == "relay"}
    deliveries = {
        item.id: item.action.proposal.delivery
        for item in items
        if item.kind == "action" and item.action.proposal
    }
    latest = {delivery: item for item, delivery in deliveries.items()}
    return {item for item, each in deliveries.items() if each in sent or latest[each] != item}


def _says_it_again(item: Item) -> bool:
    """The call that made a proposal, and the note that tells the agent that it came to nothing."""
    if item.kind == "tool":
        return item.status == "completed" and item.tool == "proposal"
    return item.kind == "post" and item.sender == _ENGINE


def _answers_beside_children(items: Sequence[Item]) -> set[str]:
    """Those that would stand right below the card that holds them."""
    answers, above = set(), set()
    for item in items:
        if item.kind == "relay" and item.child:
            above.add(item.delivery)
        elif answered_delivery(item) in above:
            answers.add(item.id)
        else:
            above = set()
    return answers
