"""Notices, as dunst shows them."""

import subprocess
import sys

from tests.desktop.app import App
from tests.support import fake_agent
from tests.support.fake_agent import fake_script
from tests.support.waiting import wait_until


def wait_for_notifications(desktop, count):
    wait_until(lambda: desktop.notifications_showing() == count)


def wait_until_announced(app):
    wait_until(lambda: all(each["announced"] for each in app.call("notice.list")["items"]))


def test_a_click_opens_the_item_and_a_notification_goes_with_its_cause(desktop, ledger):
    desktop.start_notifications()
    app = App(desktop)
    app.call("agent.add", name="asker", protocol="acp", command=fake_agent.COMMAND)
    totals = app.new_thread(ledger, "Check the totals")
    app.finish_run(totals, "seq 1 5; echo all agree")
    wait_for_notifications(desktop, 1)
    app.until(lambda screen: screen.unread == ["Check the totals"])

    desktop.run("dunstctl", "action", 0)
    app.until(lambda screen: "Check the totals" in screen.title and not screen.unread)
    app.see("all agree")
    wait_for_notifications(desktop, 0)
    assert app.call("notice.list")["items"] == []

    # The card is far below the first unread item, where the thread would otherwise open.
    asking = app.new_thread(ledger, "Clean up", agent="asker")
    story = {"say": "\n\n".join(f"Step {number}." for number in range(120))}
    app.call("thread.send", thread=asking, text=fake_script(story, {"ask": "rm -r build"}))
    wait_for_notifications(desktop, 1)
    desktop.run("dunstctl", "action", 0)
    app.see("rm -r build")

    app.call("thread.send", thread=totals, text="true")
    wait_until(lambda: app.call("thread.show", thread=totals)["unread"])
    wait_for_notifications(desktop, 1)
    app.call("thread.mark_read", thread=totals)
    wait_for_notifications(desktop, 0)


def test_each_wanted_notice_is_shown_once_and_a_backlog_as_one(desktop, ledger):
    desktop.start_notifications()
    app = App(desktop)
    watched = app.new_thread(ledger, "Watched")
    desktop.run(sys.executable, "-m", "treadle", ledger)
    app.until(lambda screen: screen.active and "Watched" in screen.title)
    app.finish_run(watched, "true")
    wait_until_announced(app)

    other = app.new_thread(ledger, "Other")
    app.finish_run(other, "echo '<b>a & b</b>'")
    wait_for_notifications(desktop, 1)
    [(title, body)] = desktop.dismiss_notifications()
    assert title == "ledger-api › Other"
    assert "&lt;b&gt;a &amp; b&lt;/b&gt;" in body

    app.call("settings.update", notify_finished=False)
    app.finish_run(other, "true")
    app.finish_run(other, "exit 3")
    wait_for_notifications(desktop, 1)
    [_, (_, body)] = desktop.dismiss_notifications()
    assert body.startswith("Failed.")
    app.call("settings.update", notify_finished=True)
    app.quit()

    served = desktop.spawn(sys.executable, "-m", "treadle", "serve", stdout=subprocess.PIPE)
    served.stdout.readline()
    for number, command in enumerate(["true", "true", "true", "false"]):
        app.finish_run(app.new_thread(ledger, f"Night {number}"), command)
    app.finish_run(watched, "true")
    app.call("thread.mark_read", thread=watched)
    App(desktop)
    wait_for_notifications(desktop, 1)
    [_, _, (title, body)] = desktop.dismiss_notifications()
    assert title == "1 failed, 3 finished"
    assert body.splitlines() == [f"ledger-api › Night {number}" for number in range(4)]
