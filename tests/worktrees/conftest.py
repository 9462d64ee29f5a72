import pytest

from tests.support.repositories import make_repository, write
from tests.worktrees.driver import FILES


@pytest.fixture
def project(idle_world):
    folder = make_repository(idle_world.workspace, FILES)
    write(folder, {".env.local": "KEY=made-up\n"})
    return folder
