import pytest

from tests.landing.project import Project


@pytest.fixture
def project(world):
    return Project(world)
