"""The sheet that previews a revert, and then asks for it."""

from PySide6.QtWidgets import QWidget

from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.review import Revert


def ask_to_revert(
    link: EngineLink,
    parent: QWidget,
    thread_id: str,
    run_id: str,
    paths: list[str] | None = None,
    hunk: int | None = None,
) -> None:
    sheet = Sheet(link, parent, "Revert these changes?")
    request = Revert(run=run_id, paths=paths, hunk=hunk)
    sheet.add_submit("Revert", lambda: link.call(operations.RUN_REVERT, request))
    sheet.open()
