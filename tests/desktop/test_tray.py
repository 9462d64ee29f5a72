"""The tray icon in trayer, and a desktop that has no tray, notifications or keyring."""

import pytest

from tests.desktop.app import App
from tests.desktop.desktop import TRAY_ICON, end
from tests.support import fake_agent
from tests.support.fake_agent import fake_script
from tests.support.waiting import wait_until
from treadle.ui.desktop.services import NO_NOTIFICATIONS, NO_TRAY
from treadle_engine.contracts.errors import Code, TreadleError


def click_icon(app, has_worked, button=1):
    wait_until(app.desktop.tray_has_icon)
    app.desktop.click(TRAY_ICON, button)
    app.until(has_worked)


def choose(app, words):
    click_icon(app, lambda screen: screen.menu, button=3)
    [point] = [point for text, point in app.look().menu.items() if words in text]
    app.desktop.click(point)


def hide(app):
    app.close_window()
    # Qt lets go of the focus a moment later. A window that is back before then is never active.
    app.until(lambda screen: not screen.visible and not screen.focused)


def test_work_goes_on_in_the_tray_which_leads_to_what_waits(desktop, ledger, tmp_path):
    desktop.start_tray()
    desktop.start_notifications()
    app = App(desktop)
    assert app.look().tray == "Treadle"
    app.call("agent.add", name="asker", protocol="acp", command=fake_agent.COMMAND)
    thread = app.new_thread(ledger, "Clean up", agent="asker")
    steps = fake_script({"wait_for": str(tmp_path / "go")}, {"ask": "rm -r build"})
    app.call("thread.send", thread=thread, text=steps)
    app.until(lambda screen: screen.tray == "Treadle: 1 thread working")

    hide(app)
    click_icon(app, lambda screen: screen.visible)
    hide(app)
    (tmp_path / "go").touch()
    app.until(lambda screen: screen.tray == "Treadle: 1 waiting for you")
    wait_until(lambda: desktop.notifications_showing() == 2)
    titles = [title for title, _ in desktop.dismiss_notifications()]
    assert titles == ["Treadle is still running", "ledger-api › Clean up"]
    choose(app, "Clean up: rm -r build")
    app.see("rm -r build")
    assert "This desktop has no" not in app.look().text

    hide(app)
    choose(app, "Quit")
    app.see("Quitting interrupts 1 run.")
    app.click("Quit")
    assert app.status() == 0


def test_a_bare_desktop_is_explained_once_and_services_may_come_and_go(desktop, ledger):
    app = App(desktop)
    app.see(NO_TRAY)
    app.see(NO_NOTIFICATIONS)
    thread = app.new_thread(ledger, "Totals")
    assert app.finish_run(thread, "true")["status"] == "succeeded"
    app.until(lambda screen: screen.unread == ["Totals"])
    with pytest.raises(TreadleError, match="No keyring is running") as refused:
        app.call("route.add", name="a", url="http://127.0.0.1", apis=["gemini"], secret="made-up")
    assert refused.value.code == Code.KEYRING_UNAVAILABLE
    desktop.run("xdotool", "getactivewindow", "windowsize", 1010, 710)
    app.until(lambda screen: screen.size == [1010, 710])
    app.close_window()
    assert app.status() == 0

    app = App(desktop)
    assert app.look().size == [1010, 710]
    other = app.new_thread(ledger, "Other")
    assert "This desktop has no" not in app.look().text
    tray = desktop.start_tray()
    desktop.start_notifications()
    app.finish_run(other, "true")
    wait_until(desktop.notifications_showing)
    hide(app)
    click_icon(app, lambda screen: screen.visible)
    hide(app)
    end(tray)
    app.see("The tray has gone")

    desktop.start_tray()
    app.call("settings.update", close_to_tray=False)
    app.finish_run(other, "true")
    app.close_window()
    assert app.status() == 0
