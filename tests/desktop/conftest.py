import pytest

from tests.desktop.desktop import Desktop
from treadle_engine.client.data_folder import default_home


@pytest.fixture
def desktop(home):
    with Desktop() as desktop:
        desktop.start()
        yield desktop
    for log in default_home().glob("*.log"):
        assert "Traceback" not in log.read_text()
