"""Approvals that need no line of their own, because a call's line tells of them."""

from collections.abc import Sequence
from typing import NamedTuple

from treadle_engine.contracts.narrative import Item

_REMARKS = {
    "allow": "",
    "deny": "",
    "allow_thread": "now always allowed in this thread",
    "allow_project": "now always allowed in this project",
}


class Folded(NamedTuple):
    approvals: set[str]
    remarks: dict[str, str]
    """What a call's line says of its approval, by item."""


def fold_decisions(items: Sequence[Item], *, plain_output: bool) -> Folded:
    """What the authority decided is left out too. With `plain_output`, calls have no lines."""
    folded = Folded(set(), {})
    decided = [item for item in items if item.kind == "action" and item.action.status == "resolved"]
    decided = [item for item in decided if item.action.proposal is None]
    if not decided:
        return folded
    calls = {
        (call.run, subject, call.status == "declined"): call.id
        for call in reversed(items)
        if call.kind == "tool"
        for subject in (call.command, *call.paths, *(diff.path for diff in call.diffs))
        if subject
    }
    for item in decided:
        action = item.action
        if action.decided_by == "authority" or (plain_output and action.decision == "allow"):
            folded.approvals.add(item.id)
        elif action.decision in _REMARKS and not plain_output:
            subjects = [action.command] if action.command else [diff.path for diff in action.diffs]
            keys = [(item.run, subject, action.decision == "deny") for subject in subjects]
            if call := next((calls[key] for key in keys if key in calls), None):
                folded.approvals.add(item.id)
                if remark := _REMARKS[action.decision]:
                    folded.remarks[call] = remark
    return folded
