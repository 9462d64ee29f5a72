"""The way past a refusal of text that looks as if it holds a secret."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from PySide6.QtWidgets import QPlainTextEdit

from treadle.ui.failures import holds_secret
from treadle.ui.kit.controls import Button
from treadle.ui.kit.sheet import Sheet
from treadle_engine.contracts.errors import TreadleError


class AnywayButton(Button):
    """It stands for the text that was refused, so an edit takes it away."""

    def __init__(
        self,
        sheet: Sheet,
        title: str,
        text: QPlainTextEdit,
        send_anyway: Callable[[], Awaitable[object]],
        *,
        close: bool = True,
    ) -> None:
        super().__init__(title, lambda: sheet.attempt(send_anyway, self, close=close))
        sheet.add_button(self)
        self.hide()
        text.textChanged.connect(self.hide)

    @contextmanager
    def offered_if_refused(self) -> Iterator[None]:
        try:
            yield
        except TreadleError as error:
            self.setVisible(holds_secret(error))
            raise
