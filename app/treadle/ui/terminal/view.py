"""One of the engine's terminals, with a line below it that says how to use it or what happened."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import (
    QFrame,
    QPlainTextEdit,
    QStackedLayout,
    QWidget,
)

from treadle.ui.kit.controls import SMALL, ElidedLabel, restyle
from treadle.ui.kit.layouts import column, row
from treadle.ui.link import EngineLink
from treadle.ui.terminal.console import Console
from treadle.ui.terminal.grid import PADDING
from treadle.ui.terminal.selection import everything, text_of
from treadle.ui.terminal.session import CLOSED, Session
from treadle.ui.theme import theme
from treadle_engine.contracts.terminals import TerminalSize

_HINT = "Ctrl+Tab leaves the terminal · Ctrl+Shift+V pastes · Ctrl+Shift+R reads it as text"
_READING_HINT = "Reading as text · Esc returns to the terminal"
_SETTLE_MILLISECONDS = 300


class TerminalView(QFrame):
    output_arrived = Signal()
    ended = Signal(int)
    """The exit code, after the last output is shown. It is -1 for a terminal that was closed."""

    def __init__(self, link: EngineLink, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._link = link
        self._session: Session | None = None
        self._standing = _HINT
        self.setObjectName("terminal")

        self.console = Console()
        self.console.setAccessibleName(f"Terminal. {_HINT}")
        self.console.typed.connect(self._send)
        self.console.resized.connect(self._announce_size)
        self.console.troubled.connect(self._warn)
        self.console.link_hovered.connect(self._describe_link)
        self.console.reading_requested.connect(self._read_as_text)
        self.setFocusProxy(self.console)

        self.reader = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.reader.setProperty("role", "bare")
        self.reader.document().setDocumentMargin(PADDING)
        self.reader.setAccessibleName("The terminal's text")
        self.reader.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByKeyboard
            | Qt.TextInteractionFlag.TextSelectableByMouse
        )
        self.reader.installEventFilter(self)
        self.console.installEventFilter(self)

        # One line, since a taller one would resize the terminal.
        self.status = ElidedLabel(_HINT, "muted", scale=SMALL)

        # A screen reader is told of the text once output pauses, not at every frame.
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settled.timeout.connect(self._describe_screen)
        self.console.refreshed.connect(self._settled.start)

        self._pages = QStackedLayout()
        self._pages.addWidget(self.console)
        self._pages.addWidget(self.reader)
        footer = row(self.status, margins=(PADDING, 2, PADDING, 4))
        column(self._pages, footer, on=self, spacing=0, margins=(2, 2, 2, 2)).setStretch(0, 1)

    def attach(self, terminal_id: str) -> None:
        """Show all that the engine has kept of this terminal, and follow it."""
        if self._session:
            self._session.detach()
        self.console.start_afresh()
        self.console.live = True
        self._standing = _HINT
        self._say(_HINT)
        self._session = Session(self._link, terminal_id, self.console.contents, self)
        self._session.changed.connect(self.console.show_changes)
        self._session.changed.connect(self.output_arrived)
        self._session.troubled.connect(self._warn)
        self._session.ended.connect(self._end)

    def size_in_cells(self) -> TerminalSize:
        return TerminalSize(rows=self.console.contents.lines, columns=self.console.contents.columns)

    def text(self) -> str:
        """The scrollback and the screen."""
        return text_of(self.console.contents, everything(self.console.contents))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            restyle(self, "focused", event.type() == QEvent.Type.FocusIn)
        elif watched is self.reader and _is_escape(event):
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                self._stop_reading()
            return True
        return False

    def _send(self, text: str) -> None:
        self._say(self._standing)
        if self._session:
            self._session.send(text)

    def _announce_size(self) -> None:
        if self._session:
            self._session.announce_size()

    def _end(self, exit_code: int) -> None:
        self.console.live = False
        self.console.show_changes()
        endings = {0: "The program has finished.", CLOSED: "This terminal has been closed."}
        self._standing = endings.get(exit_code, f"The program ended with exit code {exit_code}.")
        self._say(self._standing)
        self.ended.emit(exit_code)

    def _read_as_text(self) -> None:
        """A plain text view gives the keyboard a caret, and a screen reader lines and words."""
        self.reader.setFont(theme().mono_font())
        self.reader.setPlainText(self.text())
        self.reader.moveCursor(QTextCursor.MoveOperation.End)
        self._pages.setCurrentWidget(self.reader)
        self.reader.setFocus()
        self._say(_READING_HINT)

    def _stop_reading(self) -> None:
        self._pages.setCurrentWidget(self.console)
        self.console.setFocus()
        self.reader.clear()
        self._say(self._standing)

    def _describe_screen(self) -> None:
        self.console.setAccessibleDescription(self.console.visible_text())

    def _describe_link(self, address: str) -> None:
        self._say(f"Ctrl+click opens {address}" if address else self._standing)

    def _warn(self, message: str) -> None:
        self._say(message, trouble=True)

    def _say(self, message: str, *, trouble: bool = False) -> None:
        self.status.setText(message)
        restyle(self.status, "tone", "danger" if trouble else "muted")


def _is_escape(event: QEvent) -> bool:
    return isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
