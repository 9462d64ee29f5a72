import gc
import logging
import os
import re
from contextlib import ExitStack, suppress

import hypothesis
import pytest

from tests.cli.driver import Treadle
from tests.support.model_server import ModelServer
from tests.support.real_agents import REAL_AGENTS, is_isolated, prepare_home
from tests.support.ssh import Machine
from tests.support.world import World

SLOW_FOLDERS = {"campaign", "desktop", "faults", "health", "hosts", "install", "nodes", "packaging"}

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    if not is_isolated():
        raise pytest.UsageError(
            "Run the tests with scripts/test [PYTEST ARGUMENTS]. They start real coding agents, "
            "which must not find your accounts or the network."
        )
    # Most of what a test makes dies by itself, so looking for cycles this often is enough.
    gc.set_threshold(50_000)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    config.addinivalue_line("markers", "logs_error(pattern): the test must log such an error")


def pytest_collection_modifyitems(items):
    """The slow files go first, so that no worker is left with one when the others have ended."""
    slow = {item.path for item in items if is_slow(item)}
    items.sort(key=lambda item: item.path not in slow)


def is_slow(item):
    return "real_agent" in item.fixturenames or item.path.parent.name in SLOW_FOLDERS


@pytest.fixture(scope="module", autouse=True)
def settled_heap():
    """Keeps all that is loaded so far out of each collection, which would take a quarter second."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """This test's own HOME, with TREADLE_HOME inside it. It is not within `tmp_path`."""
    home = tmp_path_factory.mktemp("home")
    for name, value in prepare_home(home, os.environ["PATH"]).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("TREADLE_HOME", str(home / "treadle"))
    yield home
    # The ballasts of all tests would add up to gigabytes.
    with suppress(OSError):
        (home / "treadle/ballast").unlink()


class ErrorLog(logging.Handler):
    def __init__(self):
        super().__init__(logging.ERROR)
        self.setFormatter(logging.Formatter("%(name)s: %(message)s"))
        self.errors = []

    def emit(self, record):
        self.errors.append(self.format(record))

    def surprises(self, patterns):
        unexpected = [
            f"Unexpected error logged by {error}"
            for error in self.errors
            if not any(re.search(pattern, error) for pattern in patterns)
        ]
        absent = [
            f"No logged error matched {pattern!r}"
            for pattern in patterns
            if not any(re.search(pattern, error) for error in self.errors)
        ]
        return unexpected + absent


@pytest.fixture(autouse=True)
def expect_error(request):
    """Fail a test that logs an error, unless `expect_error(pattern)` or `logs_error` foresaw it."""
    patterns = [marker.args[0] for marker in request.node.iter_markers("logs_error")]
    log = ErrorLog()
    logging.getLogger().addHandler(log)
    yield patterns.append
    logging.getLogger().removeHandler(log)
    if surprises := log.surprises(patterns):
        pytest.fail("\n".join(surprises), pytrace=False)


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture(params=list(REAL_AGENTS))
def real_agent(request, home, model_server):
    """Each real agent in turn, signed in. To choose among them:

    @pytest.mark.parametrize("real_agent", ["codex"], indirect=True)
    """
    return REAL_AGENTS[request.param](home, model_server.url)


@pytest.fixture(autouse=True)
def machines(home, tmp_path_factory, request):
    """`machines(name)` starts another machine. Being autouse, it outlasts the test's engine."""
    with ExitStack() as started:

        def start(name):
            folder = tmp_path_factory.mktemp("m")
            machine = Machine(
                name, folder, home, hidden=[home, request.getfixturevalue("tmp_path")]
            )
            started.callback(machine.close)
            machine.start()
            return machine

        yield start


@pytest.fixture
def machine(machines):
    return machines("box")


@pytest.fixture
async def idle_world(home, tmp_path):
    """A world whose engine has not been started."""
    world = World(home / "treadle", tmp_path)
    yield world
    await world.close()


@pytest.fixture
async def world(idle_world):
    await idle_world.start()
    return idle_world


@pytest.fixture
def ledger(tmp_path):
    folder = tmp_path / "ledger-api"
    folder.mkdir()
    return folder


@pytest.fixture
def fresh(home):
    """The command line, on a data folder of the test's own where no engine has run."""
    treadle = Treadle(home)
    yield treadle
    treadle.run("shutdown")
