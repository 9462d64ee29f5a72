"""Fixtures for synchronous tests of widgets. Tasks advance whenever `qtbot` waits."""

import asyncio
import gc
import os
from functools import partial
from pathlib import Path

import pytest
import qasync
from PySide6.QtCore import QCoreApplication, QEvent

import treadle_engine
from tests.support import fake_agent
from tests.support import model_server as scripted
from tests.support.real_agents import Codex
from tests.support.waiting import wait_until
from tests.ui.driver import Driver
from treadle.ui.frame import Frame
from treadle.ui.link import EngineLink
from treadle.ui.theme import theme
from treadle.ui.workbench import Workbench
from treadle_engine.client.data_folder import default_home
from treadle_engine.contracts import operations


def pytest_itemcollected(item):
    # The offscreen platform has no window manager, and says so.
    item.add_marker(pytest.mark.qt_log_ignore("This plugin does not support"))


@pytest.fixture(scope="session")
def qt_loop(qapp):
    """One for all tests: stopping it makes every later Qt event loop return at once."""
    loop = qasync.QEventLoop(qapp, already_running=True)
    asyncio.events._set_running_loop(None)
    yield loop
    loop.stop()
    loop.close()


@pytest.fixture(autouse=True)
def loop(qt_loop):
    # A collection on the engine's thread would destroy Qt objects there.
    gc.disable()
    theme().set_mode("light")
    theme().set_text_percent(100)
    asyncio.events._set_running_loop(qt_loop)
    yield qt_loop
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    asyncio.events._set_running_loop(None)
    gc.collect()
    gc.enable()


@pytest.fixture
def until(qtbot):
    """Wait for the first true value of a predicate, and return it."""

    def run_events(seconds):
        qtbot.wait(round(seconds * 1000))

    return partial(wait_until, sleep=run_events)


@pytest.fixture
def finish(loop, until):
    """Run a coroutine to its end, and return its result."""

    def finish(coroutine):
        task = loop.create_task(coroutine)
        until(task.done)
        return task.result()

    return finish


@pytest.fixture
def agent_environment():
    """Override this to set variables before the engine starts, such as a real agent's `env`."""


@pytest.fixture
def codex(home, model_server, monkeypatch):
    """The engine finds it if it comes first, as with `pytest.mark.usefixtures("codex")`."""
    agent = Codex(home, model_server.url)
    for name, value in agent.env.items():
        monkeypatch.setenv(name, value)
    return agent


@pytest.fixture
def engine(finish, agent_environment):
    """A connection to a real engine on its own thread."""
    connection = finish(treadle_engine.start_engine(default_home()))
    yield connection
    finish(connection.close())


@pytest.fixture
def link(engine, finish):
    """`link.failures` collects what would be shown to the user as a failure."""
    link = EngineLink(engine)
    link.failures = []
    link.failed.connect(link.failures.append)
    finish(link.start())
    yield link
    finish(link.close())


@pytest.fixture
def call(engine, finish):
    """`call(operations.THREAD_NEW, project=...)` blocks until the reply. It takes a request too."""

    def call(operation, request=None, /, **fields):
        return finish(engine.call(operation, request or operation.request(**fields)))

    return call


@pytest.fixture
def window(qtbot, link, finish, until):
    """A driver for the whole window. A failure that the test does not take fails it."""
    frame = Frame()
    link.failed.connect(frame.banner.say)
    bench = Workbench(link, frame)
    finish(bench.load())
    frame.show_content(bench)
    frame.resize(1440, 900)
    frame.come_forward()
    until(frame.isActiveWindow)
    yield Driver(qtbot, until, frame, bench)
    for second in list(bench.windows.by_thread.values()):
        second.close()
    frame.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert link.failures == []


@pytest.fixture
def ledger_project(call, ledger):
    return call(operations.PROJECT_ADD, path=str(ledger))


@pytest.fixture
def shell_thread(call, ledger_project):
    return call(operations.THREAD_NEW, project=ledger_project.id, agent="shell", authority="full")


@pytest.fixture
def faulty_thread(call, ledger_project, tmp_path):
    """A thread of the fake agent, whose files `signed-out`, `sessions` and `profile` it obeys."""
    (tmp_path / "profile").write_text('{"models": ["small", "large"], "steer": true}')
    files = {"FAKE_SIGNED_OUT": "signed-out", "FAKE_STATE": "sessions", "FAKE_PROFILE": "profile"}
    env = {name: str(tmp_path / file) for name, file in (files | {"FAKE_LOG": "prompts"}).items()}
    call(operations.AGENT_ADD, name="faulty", protocol="acp", command=fake_agent.COMMAND, env=env)
    return call(operations.THREAD_NEW, project=ledger_project.id, agent="faulty")


@pytest.fixture
def scripts(monkeypatch):
    """Each request's steps, kept out of the request so that the screen does not show them."""
    scripts = {}
    history = scripted.history

    def with_scripts(body):
        for text in history(body):
            known = [steps for request, steps in scripts.items() if text and request in text]
            yield scripted.script(*known[0]) if known else text

    monkeypatch.setattr(scripted, "history", with_scripts)
    return scripts


@pytest.fixture
def screenshot(qtbot):
    """Save a widget in both themes, when TREADLE_SCREENSHOTS names a folder."""

    def screenshot(widget, name):
        if folder := os.environ.get("TREADLE_SCREENSHOTS"):
            Path(folder).mkdir(parents=True, exist_ok=True)
            for mode in ("dark", "light"):
                theme().set_mode(mode)
                qtbot.wait(50)
                assert widget.grab().save(str(Path(folder) / f"{name}-{mode}.png"))

    return screenshot


@pytest.fixture
def shots(window, screenshot):
    """Screenshots of the window, wide and at its narrowest."""

    def shots(name):
        screenshot(window.frame, name)
        window.frame.resize(900, 600)
        screenshot(window.frame, f"{name}-narrow")
        window.frame.resize(1440, 900)

    return shots
