"""The list of all that waits for the user, across projects."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.popover import Popover
from treadle.ui.overview import Overview
from treadle_engine.contracts.attention import Need

_LISTED = 30


def list_needs(anchor: QWidget, overview: Overview, go_to: Callable[[Need], object]) -> None:
    popover = Popover(anchor, "What needs you", width=420)
    by_thread: dict[str, list[Need]] = {}
    for need in overview.needs[:_LISTED]:
        by_thread.setdefault(need.thread, []).append(need)
    for thread_id, needs in by_thread.items():
        if thread := overview.find(thread_id):
            popover.add_heading(overview.describe(thread))
        for need in needs:
            waited = wording.age(need.since)
            popover.add_option(need.title, partial(go_to, need), detail=need.detail, aside=waited)
    if not overview.needs:
        popover.add_note(
            "Nothing waits for you. Approvals, questions and held messages collect here."
        )
    elif len(overview.needs) > _LISTED:
        popover.add_note(f"{len(overview.needs) - _LISTED:,} more wait behind these.")
    popover.open()
