import pytest

from tests.support.real_agents import Codex


@pytest.fixture
async def source(world):
    """A thread of the fake agent's."""
    return await world.thread(title="Source")


@pytest.fixture
async def target(world):
    """Another, in the same project."""
    return await world.thread(title="Target")


@pytest.fixture
async def codex(world, home, model_server, monkeypatch):
    """The real Codex on the scripted model, enabled."""
    agent = Codex(home, model_server.url)
    for name, value in agent.env.items():
        monkeypatch.setenv(name, value)
    # The host reads the environment once.
    await world.restart()
    await world.call("agent.enable", agent="codex")
    return agent
