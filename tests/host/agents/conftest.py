import pytest

from tests.host.agents.driver import driving


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "Ré po 项目"
    folder.mkdir()
    return folder


@pytest.fixture
async def driver(home, tmp_path, workspace):
    async with driving(tmp_path / "state", workspace) as driver:
        yield driver
    assert not list(tmp_path.glob("state/processes/*"))
