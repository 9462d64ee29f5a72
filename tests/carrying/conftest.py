import pytest

from tests.carrying.carrier import GRANTS, carried_thread


@pytest.fixture
async def editor(world):
    return await world.client("editor", grants=GRANTS)


@pytest.fixture
async def thread(world, editor):
    return await carried_thread(world, editor)
