import os
import shlex

import pytest

from tests.support import fake_agent
from tests.support.real_agents import prepare_home
from tests.ui.driver import Driver
from treadle.ui.overview import Overview
from treadle.ui.settings.sheet import SettingsSheet

# Stands in for npm, so that a test decides when and how an install ends.
NPM = """#!/bin/sh
echo "npm http fetch GET 200 gemini-cli"
until [ -s {folder}/outcome ]; do sleep 0.05; done
outcome=$(cat {folder}/outcome); rm {folder}/outcome
[ "$outcome" = ok ] || {{ echo "npm error code $outcome"; exit 1; }}
mkdir -p node_modules/.bin && cp {folder}/gemini node_modules/.bin/
"""
GEMINI = """#!/bin/sh
export FAKE_SIGNED_OUT={folder}/signed-out
[ "$1" ] && exec {agent}
printf 'Open https://example.com/device and paste the code: '
read -r code
[ "$code" = right ] || {{ echo "Wrong code"; exit 3; }}
rm $FAKE_SIGNED_OUT
"""


@pytest.fixture
def agent_environment(home, tmp_path):
    (tmp_path / "bin").mkdir()
    words = {"folder": shlex.quote(str(tmp_path)), "agent": shlex.join(fake_agent.COMMAND)}
    for path, script in {"bin/npm": NPM, "gemini": GEMINI}.items():
        (tmp_path / path).write_text(script.format(**words))
        (tmp_path / path).chmod(0o755)
    prepare_home(home, f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    with (home / ".profile").open("a") as profile:
        profile.write("export GATEWAY_KEY=from-the-shell\n")


@pytest.fixture
def found_gemini(agent_environment, tmp_path):
    (tmp_path / "gemini").rename(tmp_path / "bin/gemini")


class MemoryKeyring:
    """Not a KeyringBackend, whose subclasses every later test would find."""

    name = "memory"
    priority = 5

    def __init__(self):
        self.keys = {}

    def get_password(self, service, username):
        return self.keys.get(username)

    def set_password(self, service, username, password):
        self.keys[username] = password

    def delete_password(self, service, username):
        del self.keys[username]


@pytest.fixture
def keys(monkeypatch):
    """What a keyring holds. Without this fixture there is none."""
    backend = MemoryKeyring()
    monkeypatch.setattr("keyring.core.load_env", lambda: backend)
    return backend.keys


@pytest.fixture
def settings(window, link, qtbot, until, finish):
    """Open a page of Settings, and return a driver for the sheet."""

    def open_page(page):
        overview = Overview(link, window.frame)
        finish(overview.load())
        sheet = SettingsSheet(link, overview, window.frame, page)
        sheet.open()
        return Driver(qtbot, until, sheet, None)

    return open_page
