from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible, QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from tests.ui.narrative.history import asked, ran, said, steps
from treadle.ui.narrative import keyboard
from treadle.ui.narrative.documents import plain_text


def press(key, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(QApplication.focusWidget(), key, modifier)


def current(desk):
    return plain_text(desk.view.row_cursor.placed.layout.row.body)


def test_the_keyboard_reaches_every_row_and_its_controls(desk, monkeypatch, screenshot):
    heard = []
    monkeypatch.setattr(keyboard, "announce", lambda _, text: heard.append(text))
    tall = said("```\n" + "code\n" * 39 + "```")
    link = said("See [the rule](https://example.com/rule).")
    desk.old_thread([asked("Why?"), ran("make", "built"), tall, *steps(30), link])
    desk.sees("the rule")
    desk.view.setFocus(Qt.FocusReason.TabFocusReason)
    assert current(desk) == "See the rule."
    event = QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
    QApplication.sendEvent(desk.view, event)
    menu = desk.view.findChild(QMenu)
    assert "Open https://example.com/rule" in [action.text() for action in menu.actions()]
    menu.close()
    desk.activateWindow()
    desk.until(desk.view.hasFocus)

    for _ in range(80):
        press(Qt.Key.Key_Up)
        assert desk.view.row_cursor.placed
    assert len(heard) == len(desk.view.scroller.rows) - 1
    assert heard[-3:] == ["text Copy button", "Ran  make (closed)", "You: Why?"]
    press(Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    assert desk.view.selection.text() == "Why?\n\nRan  make"
    press(Qt.Key.Key_Return)
    assert "built" in desk.text()
    screenshot(desk, "narrative-keyboard")
    press(Qt.Key.Key_Left)
    assert "built" not in desk.text()
    press(Qt.Key.Key_Down)
    press(Qt.Key.Key_Tab)
    assert QApplication.focusWidget().text() == "Copy"


def accessible_names(interface):
    if not interface.state().invisible:
        yield interface.text(QAccessible.Text.Name)
        for number in range(interface.childCount()):
            yield from accessible_names(interface.child(number))


def test_a_screen_reader_gets_the_text_on_screen(desk):
    desk.old_thread([asked("Why <b>so</b>?"), ran("make"), said("It **rounds** twice.")])
    wanted = {"Narrative", "You: Why <b>so</b>?", "Ran  make", "It rounds twice."}
    view = QAccessible.queryAccessibleInterface(desk.view)
    desk.until(lambda: wanted <= set(accessible_names(view)))
    desk.new_thread()
    desk.until(lambda: "It rounds twice." not in set(accessible_names(view)))
