import pytest


@pytest.fixture
def agent(real_agent, monkeypatch):
    """Found on PATH and configured by the environment, as a user's own agent is."""
    for name, value in real_agent.env.items():
        monkeypatch.setenv(name, value)
    return real_agent
