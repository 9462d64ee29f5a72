import pytest

from tests.cli.driver import Gate, Treadle


@pytest.fixture(scope="module")
def treadle(tmp_path_factory):
    """One data folder and engine for all the tests of a module."""
    treadle = Treadle(tmp_path_factory.mktemp("shared-home"))
    yield treadle
    treadle.run("shutdown")


@pytest.fixture
def gate(tmp_path_factory):
    gate = Gate(tmp_path_factory.mktemp("gate"))
    yield gate
    gate.open()
