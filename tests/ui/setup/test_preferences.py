import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from tests.support.fake_agent import fake_script
from treadle.ui.theme import theme
from treadle_engine.contracts import operations


def test_each_change_is_saved_and_takes_effect(settings, link, call, screenshot):
    sheet = settings("appearance")
    labels = sheet.frame.findChildren(QLabel)
    before = [label.font().pointSizeF() for label in labels]
    screenshot(sheet.frame, "settings-appearance")
    try:
        sheet.click("Dark")
        for _ in range(3):
            sheet.click("Text size: more")
        sheet.until(lambda: theme().dark and theme().text_percent == 130)
        sheet.click("Light")
        sheet.until(lambda: not theme().dark)
        sizes = [label.font().pointSizeF() for label in labels]
        assert sizes == pytest.approx([size * 1.3 for size in before])

        sheet.click("Notifications")
        sheet.see("no tray")
        sheet.click("A run finished")
        screenshot(sheet.frame, "settings-notifications")
        sheet.click("Sending")
        sheet.click("Ctrl+Enter")
        sheet.click("Runs at work at once: less")
        sheet.until(lambda: link.settings.working_runs == 7)
        assert (link.settings.send_key, link.settings.notify_finished) == ("ctrl_enter", False)

        call(operations.SETTINGS_UPDATE, send_key="enter", text_percent=200)
        sheet.until(lambda: sheet.buttons("Enter")[0].isChecked() and theme().text_percent == 200)
        screenshot(sheet.frame, "settings-large-text")
        assert sheet.frame.width() <= 900
    finally:
        theme().set_text_percent(100)


def test_arrow_keys_walk_the_pages(settings):
    sheet = settings("agents")
    sheet.until(sheet.frame.isActiveWindow)
    sheet.press(Qt.Key.Key_Down)
    sheet.see("A route points an agent")


def test_a_standing_approval_is_revoked(window, settings, faulty_thread, call, screenshot):
    window.open_thread(faulty_thread)
    window.send(fake_script({"ask": "make <b>test</b>"}))
    [action] = window.until(lambda: window.activity.actions)
    call(operations.ACTION_RESOLVE, action=action.id, option="allow_project")
    sheet = settings("approvals")
    sheet.see("In every thread of ledger-api\n\nmake <b>test</b>")
    screenshot(sheet.frame, "settings-approvals")
    sheet.click("Revoke")
    sheet.see("None yet")
    assert call(operations.RULE_LIST).items == []
