"""The confirmation before a host or a node is revoked."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QWidget

from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import paragraph
from treadle.ui.link import EngineLink


class RevokeSheet(CarefulSheet):
    def __init__(
        self,
        link: EngineLink,
        parent: QWidget,
        name: str,
        about: str,
        loss: str,
        revoke: Callable[[], Awaitable[object]],
    ) -> None:
        super().__init__(link, parent, f"Revoke {name}?", about, width=460)
        if loss:
            self.body.addWidget(paragraph(loss, "warning"))
        self.add_submit("Revoke", revoke)
        self.dismiss_button.setFocus()
