"""Named clients, their grants and instances, and the members of a thread."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from treadle_engine.contracts.access import Grant, Role
from treadle_engine.contracts.base import Handle, Model, Mutation, Name, Ref, Request

ClientState = Literal["active", "expired", "revoked"]
ClientRef = Annotated[Name, Field(description="A client's name, or its address `client:NAME`.")]
Lifetime = Annotated[
    float, Field(gt=0, le=100 * 365 * 86400, description="Seconds until the secret expires.")
]


class Granted(Request):
    grant: Grant
    address: Name | None = None
    """For `send` and `describe`, and no other: `user`, `client:NAME` or `thread:ID`."""


class Instance(Model):
    id: str
    label: str | None
    opened_at: datetime
    expires_at: datetime


class Client(Model):
    id: str
    """Its address."""
    name: str
    state: ClientState
    created_at: datetime
    expires_at: datetime | None
    grants: list[Granted]
    instances: list[Instance]
    """Those that are open."""
    threads: int
    """How many it is a member of."""


class AuthorisedClient(Model):
    client: Client
    secret: str | None = None
    """Shown this once. Only its digest is kept, so a retry under the same key gets none."""


class AddClient(Mutation):
    name: Handle
    grants: list[Granted] = []
    ttl_seconds: Lifetime | None = None


class ShowClient(Request):
    client: ClientRef | None = None
    """By default the caller. Only the user may name another."""


class ChangeClient(Mutation):
    client: ClientRef


class RenewClient(ChangeClient):
    ttl_seconds: Lifetime | None = None


class ChangeGrants(ChangeClient):
    grants: list[Granted] = Field(min_length=1)


class OpenInstance(Mutation):
    label: Name | None = None


class OpenedInstance(Model):
    instance: Instance
    threads: dict[str, Role]
    """The client's threads, each with its role there."""
    token: str | None = None
    """Stands for the client until the instance is closed or expires. A retry gets none."""


class CloseInstance(Mutation):
    instance: Ref | None = None
    """By default the one that calls."""


class Member(Model):
    member: str
    """An address."""
    role: Role
    state: ClientState = "active"


class RemoveMember(Mutation):
    thread: Ref
    member: ClientRef


class AddMember(RemoveMember):
    role: Role = "participant"
