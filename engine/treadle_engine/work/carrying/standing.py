"""What a carried thread has in place of an agent, and why it may have to wait."""

from treadle_engine.contracts.access import CLIENT_PREFIX, Grant
from treadle_engine.contracts.agents import (
    AgentLaunch,
    AgentProfile,
    AgentProgram,
    AuthoritySupport,
)
from treadle_engine.contracts.base import AUTHORITIES
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.preflight import Finding, Fix
from treadle_engine.store.tables import ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import access
from treadle_engine.threads.access_tables import CLIENTS
from treadle_engine.work.clients.credentials import state_of
from treadle_engine.work.known_agent import KnownAgent

_GRANTS = (Grant.CARRY, Grant.OBSERVE, Grant.LIFECYCLE)


def name_of(carrier: str) -> str:
    return carrier.removeprefix(CLIENT_PREFIX)


def why_unable(db: Reader, now: float, carrier: str, thread: str) -> str | None:
    name = name_of(carrier)
    client = db.find(CLIENTS, carrier)
    if client and (state := state_of(client, now)) != "active":
        return f"The client “{name}” {'was revoked' if state == 'revoked' else 'has expired'}."
    if not access.has_role(db, carrier, thread, "participant"):
        return f"The client “{name}” is not a participant of this thread."
    if lacking := [grant for grant in _GRANTS if not access.has_grant(db, carrier, grant)]:
        return f"The client “{name}” lacks these grants: {', '.join(lacking)}."
    return None


def blockers(db: Reader, now: float, thread: ThreadRow) -> list[Finding]:
    why = thread.carried_by and why_unable(db, now, thread.carried_by, thread.id)
    if not why:
        return []
    fix = Fix(
        kind="call",
        label="Go on with one of your agents",
        command=f"""treadle call carrier.assign '{{"thread": "{thread.id}"}}'""",
        operation="carrier.assign",
        request={"thread": thread.id},
    )
    message = f"Nobody can carry this thread's runs. {why}"
    return [Finding(code=Code.CARRIER_MISSING, message=message, fix=fix)]


def stand_in(thread: ThreadRow) -> KnownAgent:
    """The carrier's agent, of which Treadle knows only the name."""
    asking = AuthoritySupport(enforcement="asking")
    profile = AgentProfile(
        name=thread.agent,
        title=thread.agent,
        protocol="acp",
        command=[],
        is_known=False,
        authorities=dict.fromkeys(AUTHORITIES, asking),
    )
    launch, program = AgentLaunch(protocol="acp", command=[]), AgentProgram(path="", stamp="")
    return KnownAgent(thread.agent, "added", True, profile, launch, program)
