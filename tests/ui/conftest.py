"""Fixtures for synchronous tests of widgets. Tasks advance whenever `qtbot` waits."""

import asyncio
import gc
import os
from pathlib import Path

import pytest
import qasync
from PySide6.QtCore import QCoreApplication, QEvent

import treadle_engine
from tests.support.waiting import TIMEOUT
from treadle.ui.link import EngineLink
from treadle.ui.theme import theme
from treadle_engine.client.data_folder import default_home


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
    asyncio.events._set_running_loop(qt_loop)
    yield qt_loop
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    asyncio.events._set_running_loop(None)
    gc.collect()
    gc.enable()


@pytest.fixture
def until(qtbot):
    """Wait for the first true value of a predicate, and return it."""

    def until(predicate):
        __tracebackhide__ = True
        found = []

        def check():
            found[:] = [predicate()]
            return bool(found[0])

        qtbot.waitUntil(check, timeout=TIMEOUT * 1000)
        return found[0]

    return until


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
