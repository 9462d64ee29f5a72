"""Nodes: other Treadle engines, with which this one exchanges notes and replies."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from treadle_engine.contracts.base import Handle, Model, Mutation, Name, PageRequest, Request
from treadle_engine.contracts.clients import Granted
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.contracts.preflight import Finding

NodeState = Literal["online", "asleep", "connecting", "offline", "blocked", "revoked"]
"""`asleep`: its engine has stopped, and a note starts it. `blocked` needs the user."""


class NodeInfo(Model):
    name: str
    address: str
    """`node:NAME`: the sender of its notes, and its entry in an inbox's list of writers."""
    way: SshWay | None
    """None for one that links to this engine, which cannot reach it in turn."""
    identity: str
    version: str
    known_as: str | None
    """What that node calls this one."""
    state: NodeState
    since: datetime | None
    problem: Finding | None
    """Why it is out of reach, with the way out."""
    grants: list[Granted]
    """What it may do here."""
    queued: int
    """The notes and replies that it has neither accepted nor refused."""


class Outgoing(Model):
    """A note or a reply in the outbox."""

    id: str
    node: str
    kind: Literal["note", "reply"]
    sender: str
    address: str
    """A note's `thread:ID@NODE`, or a reply's `node:NAME`."""
    text: str
    at: datetime
    may_have_left: bool
    """Until then, `note.withdraw` takes a note back."""
    status: str


class AddNode(Mutation, SshWay):
    """The name of a node that is there already changes its way, or ends its revocation."""

    name: Handle
    known_as: Handle | None = None
    """What it should call this node, if it does not know it yet. By default the machine's name."""


class ShowNode(Request):
    node: Name


class ChangeNode(Mutation):
    node: Name


class RemoveNode(ChangeNode):
    discard: bool = False
    """Drop what is queued for it. Without this, a node with anything queued is not removed."""


class ChangeNodeGrants(ChangeNode):
    grants: list[Granted] = Field(min_length=1)
    """`send` or `describe`, each for one `thread:ID` of this node."""


class ListOutbox(PageRequest):
    node: Name | None = None
