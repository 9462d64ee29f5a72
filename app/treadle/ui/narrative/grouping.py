"""Which items go together: the steps that fold under a run, and the calls that merge."""

import zlib
from collections.abc import Iterator, Sequence
from typing import TypeGuard

from treadle.ui.narrative import tool_rows
from treadle_engine.contracts.narrative import (
    ActionItem,
    Item,
    JobItem,
    MessageItem,
    NoteItem,
    PostItem,
    RelayItem,
    RunItem,
    ToolItem,
)

_FEWEST_STEPS_TO_FOLD = 3
_LONG_GROUP = 20


def worth_telling(items: Sequence[Item]) -> list[Item]:
    actions = [item.action for item in items if item.kind == "action"]
    asked = [action for action in actions if action.status == "open"]

    def is_silent(item: Item) -> bool:
        if item.kind == "tool":
            return any(tool_rows.awaits(item, each) for each in asked)
        return item.kind == "reasoning" and not item.text.strip()

    return [item for item in items if not is_silent(item)]


def foldable(members: Sequence[Item]) -> tuple[RunItem | None, list[Item]]:
    """A run's header and the steps to fold under it, if it succeeded and is wholly loaded."""
    header = next((item for item in members if item.kind == "run"), None)
    evidence = next((item for item in members if item.kind == "evidence"), None)
    if header is None or evidence is None or evidence.status != "succeeded":
        return None, []
    during = [item for item in members if header.position < item.position < evidence.position]
    messages = [item for item in during if item.kind == "message" and item.role == "agent"]
    answer = messages[-1] if messages else None
    steps = [item for item in during if item is not answer and _may_fold(item, header)]
    return (header, steps) if answer and len(steps) >= _FEWEST_STEPS_TO_FOLD else (None, [])


def _may_fold(item: Item, header: RunItem) -> bool:
    if header.ended_at and item.at > header.ended_at:
        return False
    match item:
        case MessageItem():
            return item.role == "agent"
        case ToolItem():
            return item.status != "running" and not tool_rows.has_failed(item)
        case JobItem() | PostItem() | RelayItem():
            return False
        case NoteItem():
            return item.level == "info"
        case ActionItem():
            return item.action.status == "resolved" and item.action.proposal is None
    return True


def is_child(item: Item) -> TypeGuard[RelayItem]:
    return item.kind == "relay" and item.child


def neighbours(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Each item alone, except that tool calls which merge come together, as do children."""
    group: list[Item] = []
    for item in items:
        if group and not _joins(item, group):
            yield group
            group = []
        group.append(item)
    if group:
        yield group


def _joins(item: Item, group: Sequence[Item]) -> bool:
    first = group[0]
    if item.kind == "tool" and first.kind == "tool":
        merge = tool_rows.merges(item) and tool_rows.merges(first)
        return merge and item.run == first.run and not _breaks_at(item, len(group))
    return is_child(item) and is_child(first)


def _breaks_at(item: Item, length: int) -> bool:
    # Endless calls under one line would have to be loaded whole to fill the screen. Breaking
    # by id, not by count, leaves the later lines as they were when an older page arrives.
    return length >= _LONG_GROUP and zlib.crc32(item.id.encode()) % 16 == 0
