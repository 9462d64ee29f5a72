import aiohttp
import pytest

from tests.support.waiting import eventually
from treadle_engine import start_engine
from treadle_engine.client.endpoint import read_endpoint


@pytest.fixture
def data(home):
    (home / "treadle").mkdir(mode=0o700)
    return home / "treadle"


@pytest.fixture
async def engine(data):
    engine = await start_engine(data)
    yield engine
    await engine.close()


@pytest.fixture
async def endpoint(engine, data):
    return await eventually(lambda: read_endpoint(data))


@pytest.fixture
async def http(endpoint):
    """A session that carries the user's token."""
    async with aiohttp.ClientSession(endpoint.url, headers=endpoint.authorization) as session:
        yield session
