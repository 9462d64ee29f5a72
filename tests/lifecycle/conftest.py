import pytest

from tests.support.repositories import make_repository


@pytest.fixture
def repository(world):
    return make_repository(world.workspace, {"notes.txt": "one\n", ".gitignore": "*.log\n"})
