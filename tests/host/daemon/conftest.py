import pytest

from tests.host.daemon.driver import Box


@pytest.fixture
async def box(home, tmp_path):
    workspace = tmp_path / "Ré po 项目"
    workspace.mkdir()
    # Longer than a socket's address can be.
    box = Box(tmp_path / ("far away " * 14).strip(), workspace)
    yield box
    await box.close()
    assert not box.working()
    assert not [log for log in box.data.rglob("*.log") if "Traceback" in log.read_text()]
