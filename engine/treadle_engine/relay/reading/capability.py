"""Relay goes only through an agent that is still what the user accepted."""

from treadle_engine.contracts.agents import AgentProbe
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import AGENTS
from treadle_engine.store.transaction import Reader
from treadle_engine.work.findings import agent_command
from treadle_engine.work.known_agent import KnownAgent, capability_revision

BUILT_IN = "built-in"
"""The revision of Shell, which comes with Treadle."""
CARRIED = "carried"
"""That of an outside carrier's agent, which the user vouches for by the client's grants."""


def require_enabled(agent: KnownAgent) -> None:
    if not agent.enabled:
        raise _disabled(agent)


def accepted_revision(agent: KnownAgent) -> str:
    """Refuses an agent that has changed, or of which that cannot be told."""
    if agent.is_shell:
        return BUILT_IN
    if agent.probe is None or agent.accepted is None:
        raise _changed(agent, "has not been enabled, so what it can do is not known")
    if agent.failure or (agent.program and agent.program.stamp != agent.probed_stamp):
        raise _changed(agent, "has changed, and what it can do now is not known")
    _require_same(agent, agent.probe, agent.accepted)
    return capability_revision(agent.accepted)


def is_usable(agent: KnownAgent) -> bool:
    """As far as is known without starting it."""
    return agent.enabled and not (
        agent.probe and agent.accepted and _change(agent.probe, agent.accepted)
    )


def require_as_it_was(db: Reader, agent: KnownAgent, revision: str | None) -> None:
    """For the commit of a send, by what the store knows now."""
    if revision == CARRIED:
        return
    row = db.find(AGENTS, agent.host, agent.name)
    if not (row.enabled if row else agent.is_shell):
        raise _disabled(agent)
    if row and not agent.is_shell:
        accepted = AgentProbe.model_validate_json(row.accepted)
        _require_same(agent, AgentProbe.model_validate_json(row.probe), accepted)
        if revision != capability_revision(accepted):
            message = f"{agent.title} has changed since that thread was looked up. Read it again."
            raise TreadleError(Code.CAPABILITY_CHANGED, message)


def _require_same(agent: KnownAgent, probe: AgentProbe, accepted: AgentProbe) -> None:
    if how := _change(probe, accepted):
        raise _changed(agent, how)


def _change(probe: AgentProbe, accepted: AgentProbe) -> str | None:
    if probe.version != accepted.version:
        return f"went from {accepted.version} to {probe.version}"
    # A signed-out agent cannot show all that it can do.
    if probe.signed_in and accepted.signed_in and set(probe.methods) != set(accepted.methods):
        return "does not offer what it did when it was enabled"
    return None


def _changed(agent: KnownAgent, how: str) -> TreadleError:
    command = agent_command("revalidate" if agent.enabled else "enable", agent)
    return TreadleError(
        Code.CAPABILITY_CHANGED,
        f"{agent.title} {how}. Relay leaves its threads alone until it is accepted, "
        f"in Settings or with `{command}`.",
    )


def _disabled(agent: KnownAgent) -> TreadleError:
    return TreadleError(
        Code.AGENT_DISABLED,
        f"{agent.title} is disabled, so its threads take nothing. It can be enabled in "
        f"Settings or with `{agent_command('enable', agent)}`.",
    )
