from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from treadle.ui.narrative import buttons
from treadle.ui.wording import short_path
from treadle_engine.contracts import operations

LEFT = Qt.MouseButton.LeftButton


def open_actions(desk):
    return desk.call(operations.ACTION_LIST).items


def test_an_approval_shows_what_hides_in_a_command_and_runs_it_when_allowed(desk, screenshot):
    desk.new_thread(authority="ask")
    desk.send("touch made # \u202etxt\u200b")
    desk.sees("a command\ntouch made # ⟨U+202E⟩txt⟨U+200B⟩")
    desk.sees(f"In {short_path(str(desk.folder))}")
    desk.sees("waiting for you")
    screenshot(desk, "narrative-approval")
    desk.resize(380, 500)
    desk.until(lambda: desk.view.width() == 380)
    screenshot(desk, "narrative-narrow")
    for label in open_actions(desk)[0].labels.values():
        assert desk.view.viewport().rect().contains(desk.button(label).geometry())
    desk.click("Allow")
    desk.sees("1 file")
    assert not desk.buttons("Deny")
    assert desk.field.hasFocus()


def test_enter_elsewhere_never_approves_but_tab_reaches_the_card(desk):
    desk.new_thread(authority="ask")
    run = desk.send("touch made")
    deny = desk.button("Deny")
    assert desk.field.hasFocus()
    desk.view.setFocus(Qt.FocusReason.TabFocusReason)
    assert desk.view.row_cursor.placed.layout.row.waits
    for widget in (desk.view, desk.field, desk.view):
        widget.setFocus()
        for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            QTest.keyClick(widget, key)
    assert len(open_actions(desk)) == 1
    for _ in range(10):
        if not deny.hasFocus():
            QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    assert desk.ended(run).status == "cancelled"
    assert not (desk.folder / "made").exists()


def test_enter_pressed_again_and_again_as_a_card_appears_approves_nothing(desk):
    desk.new_thread(authority="ask")
    desk.send("touch made")

    def press_enter():
        has_appeared = bool(desk.buttons("Allow"))
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
        return has_appeared

    desk.until(press_enter)
    desk.view.open_find()
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Escape)
    press_enter()
    assert desk.field.hasFocus()
    assert len(open_actions(desk)) == 1


def test_the_focus_never_passes_to_the_next_card(desk):
    desk.new_thread("fake", "ask")
    desk.play({"ask": "first"}, {"ask": "second"})
    desk.button("Allow").setFocus()
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Space)
    desk.sees("second")
    desk.button("Allow")
    assert desk.view.hasFocus()


def test_a_card_that_appears_under_the_pointer_ignores_the_click_on_its_way(desk, monkeypatch):
    monkeypatch.setattr(buttons, "REACTION_SECONDS", 3600)
    desk.new_thread(authority="ask")
    desk.send("true")
    QCursor.setPos(desk.button("Allow").mapToGlobal(QPoint(10, 10)))
    desk.new_thread(authority="ask")
    desk.send("touch made")
    desk.sees("touch made")
    QTest.mouseClick(desk.button("Allow"), LEFT)
    assert len(open_actions(desk)) == 2

    monkeypatch.setattr(buttons, "REACTION_SECONDS", 0.05)
    desk.new_thread(authority="ask")
    run = desk.send("touch made")
    desk.click("Allow")
    assert desk.ended(run).status == "succeeded"


def test_a_card_that_moves_during_a_click_is_not_approved(desk):
    desk.new_thread(authority="ask")
    desk.send("echo " + "word " * 30)
    allow = desk.button("Allow")
    QTest.mousePress(allow, LEFT)
    before = allow.pos()
    desk.resize(500, 620)
    desk.until(lambda: allow.pos() != before)
    QTest.mouseRelease(allow, LEFT)
    assert len(open_actions(desk)) == 1


def test_a_card_out_of_sight_is_announced_and_tab_brings_it_back(desk, screenshot):
    desk.new_thread("fake", "ask")
    desk.play({"flood": 200, "text": "A paragraph.\n\n"}, {"ask": "make"})
    deny = desk.button("Deny")
    QTest.keyClick(desk.view, Qt.Key.Key_Home)
    desk.button("Needs you")
    screenshot(desk, "narrative-needs-you")
    assert deny.visibleRegion().isEmpty()
    for _ in range(10):
        if not deny.hasFocus():
            QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Backtab)
    assert deny.hasFocus()
    assert not deny.visibleRegion().isEmpty()


def test_a_card_lapses_and_says_why(desk, screenshot):
    thread = desk.new_thread(authority="ask")
    run = desk.send("touch made")
    desk.button("Allow")
    desk.call(operations.THREAD_STOP, thread=thread)
    desk.ended(run)
    items = desk.call(operations.THREAD_READ, thread=thread).items
    [action] = [item.action for item in items if item.kind == "action"]
    desk.sees(action.outcome)
    assert not desk.buttons("Allow")
    screenshot(desk, "narrative-lapsed")


def test_a_question_takes_a_choice(desk, screenshot):
    desk.new_thread("fake")
    run = desk.play({"question": "Which rounding?", "choices": ["Half up", "Half to even"]})
    assert not desk.button("Answer").isEnabled()
    desk.click("Half to even")
    screenshot(desk, "narrative-question")
    desk.click("Answer")
    assert desk.ended(run).answer == "Half to even"


def test_a_typed_answer_survives_a_visit_to_another_thread(desk):
    thread = desk.new_thread("fake")
    run = desk.play({"question": "What name?"})

    def field():
        return desk.until(lambda: [e for e in desk.view.findChildren(QLineEdit) if e.isVisible()])[
            0
        ]

    QTest.keyClicks(field(), "ledger")
    desk.new_thread()
    desk.open(thread)
    assert field().text() == "ledger"
    QTest.keyClick(field(), Qt.Key.Key_Return)
    assert desk.ended(run).answer == "ledger"


def test_going_to_a_card_puts_the_keyboard_on_it_and_not_on_a_button(desk):
    desk.new_thread(authority="ask")
    desk.send("touch made")
    allow = desk.button("Allow")
    [card] = [item for item in desk.view.loaded_items if item.kind == "action"]
    desk.view.show_item(card.id, focus=True)
    desk.until(desk.view.hasFocus)
    QTest.keyClick(desk.view, Qt.Key.Key_Return)
    assert open_actions(desk)
    QTest.keyClick(desk.view, Qt.Key.Key_Tab)
    assert allow.hasFocus()
