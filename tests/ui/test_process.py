"""The real process, as a desktop starts it."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.waiting import TIMEOUT, wait_until
from treadle_engine.client.data_folder import default_home
from treadle_engine.client.endpoint import read_endpoint

TREADLE = [sys.executable, "-m", "treadle"]


def run(command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)


@pytest.fixture
def first_window():
    with subprocess.Popen(TREADLE, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: read_endpoint(default_home()))
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_quits_cleanly(first_window, ending):
    first_window.send_signal(ending)
    _, said = first_window.communicate(timeout=TIMEOUT)
    assert first_window.returncode == 0
    assert "Traceback" not in said
    assert read_endpoint(default_home()) is None


def test_a_second_launch_opens_its_folder_in_the_first_window(first_window, ledger):
    assert run([*TREADLE, "."], cwd=ledger).returncode == 0

    def workspaces():
        listed = json.loads(run([*TREADLE, "call", "thread.list"]).stdout)
        return [thread["workspace"] for thread in listed["items"]]

    assert wait_until(workspaces) == [str(ledger)]
    assert first_window.poll() is None


def test_a_killed_window_does_not_keep_the_next_from_opening(first_window):
    stale = read_endpoint(default_home())
    first_window.kill()
    first_window.wait()
    with subprocess.Popen(TREADLE) as second:
        try:
            wait_until(lambda: read_endpoint(default_home()) not in (None, stale))
        finally:
            second.terminate()
    assert second.returncode == 0


def test_no_display_is_said_plainly():
    env = {name: value for name, value in os.environ.items() if name != "QT_QPA_PLATFORM"}
    ended = run(TREADLE, env=env)
    assert ended.returncode == 1
    assert "found no display" in ended.stderr
