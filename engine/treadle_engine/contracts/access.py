"""Who is calling, and what they may do. The connection decides who; a payload never does."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

Role = Literal["observer", "participant", "owner"]
ROLES: tuple[Role, ...] = ("observer", "participant", "owner")
"""Each may do all that those before it may."""

CLIENT_PREFIX = "client:"
THREAD_PREFIX = "thread:"
NODE_PREFIX = "node:"


def split_address(address: str) -> tuple[str, str | None]:
    """`thread:ID@NODE` as the address on that node, and the node's name."""
    there, _, node = address.partition("@")
    return there, node or None


class Grant(StrEnum):
    """Given to a client by the user, apart from any role and from each other."""

    CREATE_THREADS = "create_threads"
    OBSERVE = "observe"
    CARRY = "carry"
    LIFECYCLE = "lifecycle"
    SEND = "send"
    DESCRIBE = "describe"


ADDRESSED_GRANTS = (Grant.SEND, Grant.DESCRIBE)


class Needs(StrEnum):
    """What an operation asks of its caller. The user may do everything.

    A role is held in the thread that the request names, itself or by something of it.
    """

    USER = "user"
    ANYONE = "anyone"
    """Any client. The handler shows it only what is its own."""
    OBSERVER = "observer"
    PARTICIPANT = "participant"
    OWNER = "owner"
    CREATE_THREADS = "create_threads"
    # These three need the grant, and the role of a participant.
    OBSERVE = "observe"
    CARRY = "carry"
    LIFECYCLE = "lifecycle"
    AGENT = "agent"
    """One of the four tools. They act for the caller's thread, so only an agent can call them."""


@dataclass(frozen=True)
class Actor:
    kind: Literal["user", "client", "agent"]
    id: str
    """Also its address: `user`, `client:NAME`, or for an agent `thread:ID`."""
    instance: str | None = None
    """A client's instance, or an agent's carrier."""
    credential: str | None = field(default=None, compare=False, repr=False)
    """The digest of the secret that a client called with, since that may be replaced mid-call."""


USER = Actor(kind="user", id="user")
