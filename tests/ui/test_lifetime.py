"""Finding, losing and leaving an engine."""

import os
import shlex
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QApplication

from tests.ui.driver import Driver
from treadle.ui.desktop.services import NO_NOTIFICATIONS, NO_TRAY
from treadle.ui.frame import Frame
from treadle.ui.lifetime import Lifetime
from treadle_engine.client.data_folder import default_home
from treadle_engine.client.endpoint import read_endpoint
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import Mutation
from treadle_engine.contracts.threads import ShowThread


class Launch:
    def __init__(self, qtbot, until, loop, folder):
        self.frame = Frame()
        self.lifetime = Lifetime(self.frame, default_home())
        self.lifetime.open_folder(folder)
        self.task = loop.create_task(self.lifetime.run())
        self.driver = Driver(qtbot, until, self.frame, None)

    def window(self):
        self.driver.bench = self.driver.until(lambda: self.lifetime.workbench)
        return self.driver

    def status(self):
        self.driver.until(self.task.done)
        return self.task.result()


@pytest.fixture
def launch(qtbot, until, loop):
    launches = []

    def launch(folder=None):
        launches.append(Launch(qtbot, until, loop, folder))
        return launches[-1]

    yield launch
    for each in launches:
        each.lifetime.quit()
        each.status()
        each.frame.deleteLater()


@pytest.fixture
def served(until):
    """An engine in another process."""
    with subprocess.Popen([sys.executable, "-m", "treadle", "serve"]) as process:
        try:
            until(lambda: read_endpoint(default_home()))
            yield process
        finally:
            process.terminate()


def start_a_long_command(window):
    window.wait_for_preflight()
    window.click("Authority")
    window.click("Full")
    window.until(lambda: window.fact("authority") == "authority Full")
    window.send("echo begun; sleep 600")
    window.until(lambda: window.activity.live and window.activity.live.delivery == "delivered")


def test_the_window_does_not_wait_for_a_slow_shell_profile(launch, home, ledger, until):
    release, reached = home / "release", home / "reached"
    (home / ".profile").write_text(
        f"touch {shlex.quote(str(reached))}\n"
        f"until [ -e {shlex.quote(str(release))} ]; do sleep 0.05; done\n"
        f"export PATH={shlex.quote(os.environ['PATH'])}\n"
    )
    window = launch().window()
    until(reached.exists)
    window.click("Choose a folder…")
    window.pick_folder(ledger)
    until(lambda: window.row_titles()[:1] == ["ledger-api"])
    release.touch()
    window.wait_for_preflight()


def test_quitting_keeps_the_draft_for_the_next_launch(launch, ledger):
    first = launch(ledger)
    first.window().wait_for_preflight()
    first.window().type("echo unsent")
    first.lifetime.quit()
    assert first.status() == 0

    window = launch().window()
    window.until(lambda: window.composer.editor.text() == "echo unsent")


def test_closing_with_a_live_run_names_it_and_asks(launch, ledger, screenshot):
    started = launch(ledger)
    window = started.window()
    start_a_long_command(window)
    window.frame.close()
    window.see("Quitting interrupts 1 run.")
    window.see("ledger-api › echo begun; sleep 600")
    screenshot(window.front(), "quit")
    window.click("Keep working")
    assert window.frame.isVisible()

    window.frame.close()
    window.click("Quit")
    assert started.status() == 0
    again = launch().window()
    again.until(lambda: again.activity and again.activity.last)
    assert again.activity.last.status == "interrupted"


def test_the_window_attaches_to_a_running_engine_and_leaves_it_running(served, launch, ledger):
    first = launch(ledger)
    start_a_long_command(first.window())
    assert not first.lifetime.owns_engine
    first.frame.close()
    assert first.status() == 0

    window = launch().window()
    assert window.until(lambda: window.activity).live.status == "running"


def test_a_lost_engine_is_announced_and_taken_over(served, launch, ledger, finish, screenshot):
    started = launch(ledger)
    window = started.window()
    start_a_long_command(window)
    served.kill()
    served.wait()
    window.type("echo after")
    window.see("stopped, and is running again")
    assert started.lifetime.owns_engine
    window.until(lambda: window.activity.last and window.activity.last.status == "interrupted")
    screenshot(window.frame, "engine-lost")

    window.until(lambda: window.composer.draft.saved)
    thread = ShowThread(thread=window.activity.thread.id)
    assert finish(window.bench.link.call(operations.DRAFT_SHOW, thread)).text == "echo after"
    window.send("")
    window.until(lambda: window.activity.last.status == "succeeded")


def test_a_shutdown_holds_until_the_user_starts_the_engine(
    served, launch, ledger, finish, until, screenshot
):
    started = launch(ledger)
    window = started.window()
    window.wait_for_preflight()
    window.see(f"{NO_TRAY} {NO_NOTIFICATIONS}")
    window.click("Dismiss")
    finish(window.bench.link.call(operations.ENGINE_SHUTDOWN, Mutation()))
    window.see("Treadle's engine was shut down.")
    window.type("echo typed meanwhile")
    assert window.fact("state").endswith("Engine stopped")
    assert not window.buttons("Send")
    until(lambda: served.poll() is not None)
    assert not started.lifetime.owns_engine and read_endpoint(default_home()) is None
    screenshot(window.frame, "stopped")
    window.click("Start")
    until(lambda: started.lifetime.owns_engine and window.composer.draft.saved)
    assert "shut down" not in window.text()
    window.wait_for_preflight()
    assert window.buttons("Send")

    # Its own engine too. One that a command starts later is followed.
    until(lambda: read_endpoint(default_home()))
    command = [sys.executable, "-m", "treadle"]
    with subprocess.Popen([*command, "shutdown"]) as shutdown:
        until(lambda: shutdown.poll() == 0)
    window.see("Treadle's engine was shut down.")
    with subprocess.Popen([*command, "serve"]) as other:
        try:
            until(lambda: not started.lifetime.owns_engine and "shut down" not in window.text())
            started.lifetime.quit()
            started.status()
        finally:
            other.terminate()


def test_a_damaged_store_is_explained_and_a_backup_restores_it(launch, ledger, screenshot):
    first = launch(ledger)
    first.window().wait_for_preflight()
    first.lifetime.quit()
    first.status()
    [store] = [
        path
        for path in default_home().iterdir()
        if path.is_file() and path.read_bytes().startswith(b"SQLite format")
    ]
    store.write_bytes(bytes(store.stat().st_size))
    (default_home() / "backups/treadle-20000101-000000-000.db").write_text("cut short")

    second = launch()
    second.driver.see("Treadle cannot start")
    second.driver.click("Copy this message")
    assert f"The store {store} is damaged" in QApplication.clipboard().text()
    screenshot(second.frame, "refused")
    second.driver.click("Restore", nth=len(second.driver.buttons("Restore")) - 1)
    second.driver.see("Nothing was changed.")
    second.driver.click("Try again")
    second.driver.see(f"The store {store} is damaged")
    second.driver.click("Restore")
    second.driver.see("The backup is restored.")
    assert second.window().row_titles() == ["ledger-api", "New thread"]
