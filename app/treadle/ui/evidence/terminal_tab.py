"""A shell in each thread's workspace. The engine keeps it while another thread is open."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from treadle.ui.failures import explain
from treadle.ui.kit.controls import Button, Tone, paragraph, restyle
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.terminal.view import TerminalView
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.terminals import ListTerminals, OpenTerminal

_SETTLE_MILLISECONDS = 500


class TerminalTab(QWidget):
    """Coming into view starts a shell. Passing through threads with the tab open starts none."""

    settled = Signal()
    """Output has paused, so a command may just have changed files."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self.view: TerminalView | None = None
        self._link = link
        self._thread: str | None = None
        self._may_start = False
        self._finder = Refresher(link, self, self._find_shell)
        self._pause = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._pause.timeout.connect(self.settled)
        self._word = paragraph()
        self._again = Button("", self._start_again)
        self._bar = QWidget()
        row(self._word, self._again, on=self._bar, margins=(12, 8, 12, 8)).setStretch(0, 1)
        self._bar.hide()
        self._page = column(self._bar, STRETCH, on=self, spacing=0)

    def show_thread(self, thread_id: str | None) -> None:
        self._thread = thread_id
        self._drop_view()
        if self.isVisible():
            self._connect(may_start=False)

    def take_focus(self) -> None:
        if self.view is None:
            self._connect(may_start=True)
        if self.view:
            self.view.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        if self.view is None and not event.spontaneous():
            self._connect(may_start=True)

    def _start_again(self) -> None:
        self._drop_view()
        self.take_focus()

    def _connect(self, *, may_start: bool) -> None:
        if self._thread is None:
            return
        self._bar.hide()
        self.view = TerminalView(self._link)
        self.view.ended.connect(lambda: self._offer("The shell has ended.", "Start a new shell"))
        self.view.output_arrived.connect(self._pause.start)
        self._page.insertWidget(1, self.view, 1000)
        self.view.show()
        self._may_start = may_start
        self._finder.request()

    def _drop_view(self) -> None:
        self._bar.hide()
        if self.view:
            self.view.blockSignals(True)
            self.view.hide()
            self.view.deleteLater()
        self.view = None

    async def _find_shell(self) -> None:
        thread, view = self._thread, self.view
        if thread is None or view is None:
            return
        try:
            known = await self._link.call(operations.TERMINAL_LIST, ListTerminals(thread=thread))
            shell = next((each for each in known.items if each.live), None)
            if shell is None and self._may_start and view is self.view:
                request = OpenTerminal(thread=thread, size=view.size_in_cells())
                shell = await self._link.call(operations.TERMINAL_OPEN, request)
        except TreadleError as error:
            if view is self.view:
                self._drop_view()
                self._offer(explain(error), "Try again", "danger")
            return
        if view is self.view and shell:
            view.attach(shell.id)
        elif view is self.view:
            self._drop_view()
            self._offer("This thread has no shell yet.", "Start a shell")

    def _offer(self, text: str, title: str, tone: Tone = "muted") -> None:
        self._word.setText(text)
        restyle(self._word, "tone", tone)
        self._again.setText(title)
        self._bar.show()
        if self.view and self.view.console.hasFocus():
            self._again.setFocus()
