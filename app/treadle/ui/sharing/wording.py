"""Addresses, roles and grants, in words."""

from treadle.ui import wording
from treadle.ui.overview import Overview
from treadle_engine.contracts.access import THREAD_PREFIX, Grant, Role
from treadle_engine.contracts.clients import Granted
from treadle_engine.contracts.mail import name_of

ROLE_NAMES: dict[Role, str] = {
    "observer": "Observer",
    "participant": "Participant",
    "owner": "Owner",
}
ROLE_MEANINGS: dict[Role, str] = {
    "observer": "Reads the thread.",
    "participant": "Reads the thread and sends to it.",
    "owner": "Reads, sends, manages members, archives and deletes.",
}
GRANT_NAMES: dict[Grant, str] = {
    Grant.CREATE_THREADS: "Create threads",
    Grant.LIFECYCLE: "Start and end runs",
    Grant.CARRY: "Carry an agent",
    Grant.OBSERVE: "Report an agent’s work",
    Grant.SEND: "Send to",
    Grant.DESCRIBE: "Look up",
}
GRANT_MEANINGS: dict[Grant, str] = {
    Grant.CREATE_THREADS: "In any project. It owns those that it creates.",
    Grant.LIFECYCLE: "Admit, start and settle runs in its threads.",
    Grant.CARRY: "Run a thread’s agent itself, in place of Treadle.",
    Grant.OBSERVE: "Write what that agent does into the thread.",
}


def address_name(address: str, overview: Overview) -> str:
    if not address.startswith(THREAD_PREFIX):
        return name_of(address)
    thread = overview.find(address.removeprefix(THREAD_PREFIX))
    return f"the inbox of “{wording.clipped(thread.title)}”" if thread else "a closed inbox"


def grant_name(granted: Granted, overview: Overview) -> str:
    name = GRANT_NAMES[granted.grant]
    return f"{name} {address_name(granted.address, overview)}" if granted.address else name
