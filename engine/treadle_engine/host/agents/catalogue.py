"""The known agents, one TOML file each in the resources."""

import tomllib
from functools import cache
from importlib import resources

from treadle_engine.contracts.agents import (
    AgentLaunch,
    AgentProfile,
    AgentProtocol,
    AuthoritySupport,
)

# Nothing is known of its modes. Treadle can answer what it asks, but cannot promise read-only.
_UNKNOWN_ACP_AGENT = AgentProfile(
    name="acp",
    title="ACP agent",
    protocol="acp",
    command=[],
    # Only a guess, by the convention that most agents follow. Preflight says so.
    instruction_files=[["AGENTS.md"]],
    is_known=False,
    authorities={
        "ask": AuthoritySupport(enforcement="asking"),
        "edit": AuthoritySupport(enforcement="asking"),
        "full": AuthoritySupport(enforcement="none"),
    },
)


@cache
def catalogue() -> tuple[AgentProfile, ...]:
    """In order of preference."""
    files = (resources.files("treadle_resources") / "agents").iterdir()
    entries = [
        tomllib.loads(file.read_text("utf-8")) for file in files if file.name.endswith(".toml")
    ]
    entries.sort(key=lambda entry: entry["rank"])
    return tuple(AgentProfile.model_validate(entry) for entry in entries)


def profile_of(launch: AgentLaunch) -> AgentProfile:
    named = (profile for profile in _speaking(launch.protocol) if profile.name == launch.profile)
    return next(named, None) or _default(launch.protocol)


def recognise(launch: AgentLaunch, reported_name: str) -> AgentProfile:
    """The profile that the launch names, or else the one that the agent's own name points to."""
    if launch.profile is None:
        for profile in _speaking(launch.protocol):
            if reported_name.casefold() in map(str.casefold, profile.reports_as):
                return profile
    return profile_of(launch)


def _speaking(protocol: AgentProtocol) -> list[AgentProfile]:
    return [profile for profile in catalogue() if profile.protocol == protocol]


def _default(protocol: AgentProtocol) -> AgentProfile:
    # Sandboxes and approval policies are part of Codex's protocol, whoever speaks it.
    return _UNKNOWN_ACP_AGENT if protocol == "acp" else _speaking(protocol)[0]
