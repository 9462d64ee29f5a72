"""A shell in each thread's workspace. The engine keeps it while another thread is open."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import Button, paragraph
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.link import EngineLink, Refresher, explain
from treadle.ui.terminal.view import TerminalView
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.terminals import ListTerminals, OpenTerminal


class TerminalTab(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self.view: TerminalView | None = None
        self._link = link
        self._thread: str | None = None
        self._opener = Refresher(link, self, self._open)
        self._problem = paragraph(tone="danger")
        self._again = Button("", self._start)
        self._bar = QWidget()
        bar = row(self._problem, self._again, on=self._bar, margins=(12, 8, 12, 8))
        bar.setStretch(0, 1)
        self._bar.hide()
        self._page = column(self._bar, STRETCH, on=self, spacing=0)

    def show_thread(self, thread_id: str | None) -> None:
        self._thread = thread_id
        self._drop_view()
        if self.isVisible():
            self._start()

    def showEvent(self, event: QShowEvent) -> None:
        if self.view is None:
            self._start()

    def _start(self) -> None:
        if self._thread is None:
            return
        focused = self.hasFocus() or self._again.hasFocus() or self._again.underMouse()
        self._drop_view()
        self.view = TerminalView(self._link)
        self.view.ended.connect(lambda: self._offer("Start a new shell"))
        self._page.insertWidget(1, self.view, 1000)
        self.view.show()
        self.setFocusProxy(self.view)
        if focused:
            self.view.setFocus()
        self._opener.request()

    def _drop_view(self) -> None:
        self._bar.hide()
        if self.view:
            self.view.blockSignals(True)
            self.view.hide()
            self.view.deleteLater()
        self.view = None

    async def _open(self) -> None:
        thread, view = self._thread, self.view
        if not (thread and view):
            return
        size = view.size_in_cells()
        try:
            known = await self._link.call(operations.TERMINAL_LIST, ListTerminals(thread=thread))
            live = [each for each in known.items if each.live and each.purpose == "shell"]
            request = OpenTerminal(thread=thread, size=size)
            shell = live[-1] if live else await self._link.call(operations.TERMINAL_OPEN, request)
        except TreadleError as error:
            if view is self.view:
                self._drop_view()
                self._offer("Try again", explain(error))
        else:
            if view is self.view:
                view.attach(shell.id)

    def _offer(self, title: str, problem: str = "") -> None:
        self._problem.setText(problem)
        self._again.setText(title)
        self._bar.show()
        if self.view and self.view.console.hasFocus():
            self._again.setFocus()
