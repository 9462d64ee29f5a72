"""The view, on a real shell behind the real engine."""

import itertools

import pytest
from PySide6.QtCore import QObject, Qt, QUrl, Slot
from PySide6.QtGui import (
    QAccessible,
    QContextMenuEvent,
    QDesktopServices,
    QInputMethodEvent,
    QKeySequence,
    QShortcut,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QVBoxLayout, QWidget

from treadle.ui.terminal.session import SLICE_CHARS
from treadle.ui.terminal.view import TerminalView
from treadle_engine.contracts import limits, operations

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def agent_environment(monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setenv("LANG", "C.UTF-8")


class Shell:
    def __init__(self, view, terminal, until):
        self.view = view
        self.console = view.console
        self.terminal = terminal
        self.until = until

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(QApplication.focusWidget(), QKeySequence(key))

    def run(self, command):
        QTest.keyClicks(self.console, command)
        self.press("Return")

    def sees(self, text):
        self.until(lambda: text in self.view.text())

    def prompts(self):
        self.until(lambda: self.view.text().endswith("\n$") or self.view.text() == "$")

    def point(self, row, column):
        return self.console.grid.box(row, column).topLeft().toPoint()


@pytest.fixture
def shell(qtbot, link, call, shell_thread, until):
    window = QWidget()
    qtbot.addWidget(window)
    view = TerminalView(link)
    column = QVBoxLayout(window)
    column.addWidget(view)
    column.addWidget(QLineEdit())
    window.show()
    window.activateWindow()
    view.setFocus()
    until(view.console.hasFocus)
    terminal = call(operations.TERMINAL_OPEN, thread=shell_thread.id, size=view.size_in_cells())
    view.attach(terminal.id)
    shell = Shell(view, terminal.id, until)
    shell.run("PS1='$ '; clear")
    until(lambda: view.text() == "$")
    yield shell
    assert link.failures == []


def test_keys_go_to_the_program_before_the_window(shell, ledger, until):
    taken = []
    for keys in ("Ctrl+D", "Ctrl+K", "Ctrl+L", "Ctrl+Return", "Esc", "Ctrl+PgDown", "Ctrl+,"):
        QShortcut(QKeySequence(keys), shell.view.window(), lambda keys=keys: taken.append(keys))
    sent = {
        "Ctrl+C": "\x03",
        "Ctrl+D": "\x04",
        "Ctrl+K": "\x0b",
        "Ctrl+L": "\x0c",
        "Ctrl+Return": "\r",
        "Ctrl+PgDown": "",
        "Ctrl+,": "",
        "Esc": "\x1b",
        "Tab": "\t",
        "Shift+Backtab": "\x1b[Z",
        "Backspace": "\x7f",
        "Alt+B": "\x1bb",
        "Up": "\x1bOA",
        "Ctrl+Left": "\x1b[1;5D",
        "Del": "\x1b[3~",
        "F1": "\x1bOP",
        "F12": "\x1b[24~",
    }
    expected = "".join(sent.values()) + "日本" + "\x1b[200~a[201~\rb\x1b[201~"
    shell.run(
        rf"stty raw -echo; printf '\e[?1h\e[?2004h%s' rea dy; "
        f"head -c {len(expected.encode())} > keys; stty sane; echo"
    )
    shell.sees("ready")
    shell.press(*sent)
    QApplication.sendEvent(shell.console, QInputMethodEvent("にほん", []))
    commit = QInputMethodEvent()
    commit.setCommitString("日本")
    QApplication.sendEvent(shell.console, commit)
    QApplication.clipboard().setText("x" * (limits.TERMINAL_INPUT_CHARS + 1))
    shell.press("Ctrl+Shift+V")
    assert "1,048,576 characters" in shell.view.status.text()
    QApplication.clipboard().setText("a\x1b[201~\x03\r\nb\x9b")
    shell.press("Ctrl+Shift+V")
    shell.prompts()
    assert (ledger / "keys").read_bytes().decode() == expected
    assert taken == ["Ctrl+PgDown", "Ctrl+,"]

    shell.press("Ctrl+Tab")
    assert isinstance(QApplication.focusWidget(), QLineEdit)


def test_a_full_screen_program_and_a_resize(shell, ledger, until):
    (ledger / "notes.txt").write_text("".join(f"note {number}\n" for number in range(200)))
    shell.run("less notes.txt")
    shell.sees("note 20")
    assert "$ less" not in shell.view.text()
    shell.press("End")
    shell.sees("note 199")
    before = shell.view.size_in_cells()
    shell.view.window().resize(500, 300)
    until(lambda: shell.view.size_in_cells() != before)
    # less drops a key that comes while it redraws.
    until(lambda: shell.view.text().endswith(("\n:", "(END)")))
    shell.press("Q")
    shell.prompts()
    shell.run("stty size")
    size = shell.view.size_in_cells()
    shell.sees(f"$ less notes.txt\n$ stty size\n{size.rows} {size.columns}")


def test_a_flood_comes_in_slices_and_can_be_interrupted(shell, until):
    screen = shell.console.contents
    tops = []
    shell.view._session.changed.connect(lambda: tops.append(screen.top))
    shell.run("yes")
    until(lambda: screen.top > 6000)
    shell.press("Ctrl+C")
    shell.prompts()
    assert max(after - before for before, after in itertools.pairwise(tops)) <= SLICE_CHARS

    shell.run("clear; seq 100")
    shell.sees("100\n$")
    until(lambda: shell.console.verticalScrollBar().maximum() == screen.top - screen.first)
    shell.press("Ctrl+Shift+Home")
    shell.view._session.send("seq 200 300\r")
    shell.sees("300\n$")
    assert shell.console.visible_text().startswith("1\n2\n")
    shell.press("Space")
    assert shell.console.visible_text().endswith("300\n$")


def test_a_replay_shows_the_same_and_answers_nothing(shell, qtbot):
    shell.run(r"IFS='[' read -rsdR -p $'\e[6n' _ place; echo at $place")
    shell.sees("\nat 2;1\n$")
    before = shell.view.text()
    shell.view.attach(shell.terminal)
    assert shell.view.text() == ""
    shell.sees(before)
    with qtbot.waitSignal(shell.view.ended, timeout=60_000) as ended:
        shell.run("exit 4")
    assert ended.args == [4]
    assert shell.view.text().startswith(f"{before} exit 4\n")
    assert "exit code 4" in shell.view.status.text()


class Browser(QObject):
    opened = None

    @Slot(QUrl)
    def open(self, url):
        self.opened = url.toString(QUrl.ComponentFormattingOption.FullyEncoded)


def test_selecting_links_and_reading(shell, ledger, until, screenshot):
    address = "https://sign-in.test/authorize?redirect=http%3A%2F%2Flocalhost&state=" + "a1" * 50
    (ledger / "page").write_text(
        f"Open this page:\n{address}\n"
        + "".join(f"\x1b[38;5;{index}m {index:2} " for index in range(16))
        + "\x1b[m\n"
        + "".join(f"\x1b[48;5;{index}m {index:2} " for index in range(16))
        + "\x1b[m\n\x1b[1mbold\x1b[m \x1b[2mfaint\x1b[m \x1b[3mitalic\x1b[m \x1b[4munderline\x1b[m "
        "\x1b[7mreverse\x1b[m \x1b[38;2;255;255;0mtrue yellow\x1b[m 日本語 e\u0301 🙂 end\n"
        "╭────────╮ █▀▀▀█\n│ a box  │ █ ▄ █\n╰────────╯ █▄▄▄█\n"
    )
    shell.run("clear; cat page")
    shell.sees("█▄▄▄█\n$")
    surface = shell.console.viewport()

    QTest.mousePress(surface, LEFT, pos=shell.point(0, 5))
    QTest.mouseMove(surface, shell.point(2, 4))
    QTest.mouseRelease(surface, LEFT, pos=shell.point(2, 4))
    shell.press("Ctrl+Shift+C")
    columns = shell.view.size_in_cells().columns
    assert QApplication.clipboard().text() == f"this page:\n{address[: columns + 4]}"
    screenshot(shell.view.window(), "terminal")
    QTest.mouseDClick(surface, LEFT, pos=shell.point(0, 7))
    assert shell.console.selected_text() == "this"

    browser = Browser()
    QDesktopServices.setUrlHandler("https", browser, "open")
    try:
        QTest.mouseClick(surface, LEFT, pos=shell.point(2, 9))
        assert browser.opened is None
        QTest.mouseClick(surface, LEFT, Qt.KeyboardModifier.ControlModifier, shell.point(2, 9))
    finally:
        QDesktopServices.unsetUrlHandler("https")
    assert browser.opened == address

    point = shell.point(2, 9)
    QApplication.sendEvent(surface, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, point))
    menu = shell.console.findChild(QMenu)
    next(action for action in menu.actions() if action.text() == "Copy link").trigger()
    menu.close()
    assert QApplication.clipboard().text() == address
    shell.view.window().activateWindow()
    until(shell.console.hasFocus)

    accessible = QAccessible.queryAccessibleInterface(shell.console)
    until(lambda: address in accessible.text(QAccessible.Text.Description))
    shell.press("Ctrl+Shift+R")
    assert shell.view.reader.hasFocus() and address in shell.view.reader.toPlainText()
    shell.press("Esc")
    assert shell.console.hasFocus()


def test_a_terminal_closed_elsewhere_says_so(shell, call, qtbot):
    with qtbot.waitSignal(shell.view.ended, timeout=60_000):
        call(operations.TERMINAL_CLOSE, terminal=shell.terminal)
    with qtbot.waitSignal(shell.view.ended, timeout=60_000):
        shell.view.attach(shell.terminal)
    assert shell.view.status.text() == "This terminal has been closed."
