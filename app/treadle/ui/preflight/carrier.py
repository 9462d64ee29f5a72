"""Explains a thread that a client carries, and takes it back."""

from PySide6.QtWidgets import QWidget

from treadle.ui.kit.popover import Popover
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.carrying import AssignCarrier
from treadle_engine.contracts.mail import name_of


def explain_carrier(watch: ThreadWatch, anchor: QWidget, carrier: str) -> None:
    def take_back() -> None:
        request = AssignCarrier(thread=watch.thread_id)
        watch.do("Checking…", watch.link.call(operations.CARRIER_ASSIGN, request))

    popover = Popover(anchor, "Carrier", width=400)
    popover.add_heading(f"Carried by {name_of(carrier)}")
    popover.add_note(
        "That client runs the agent and chooses its model. Treadle starts none, and cannot hold "
        "it to the authority. Changes and checks are still Treadle’s own."
    )
    popover.add_divider()
    detail = "An agent that Treadle starts goes on from a recap."
    popover.add_option("Take the thread back", take_back, detail=detail)
    popover.open()
