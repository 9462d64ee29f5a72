"""The rows of what crosses between nodes."""

from typing import Literal, NamedTuple

from treadle_engine.store.table import Table
from treadle_engine.store.tables import Json

Fate = Literal["unread", "in_hand", "read", "acknowledged", "answered", "withdrawn", "deleted"]
"""Of a note in another node's inbox. `in_hand`: the agent has it, and may yet reply."""
OPEN_FATES: tuple[Fate, ...] = ("unread", "in_hand")


class FarInboxRow(NamedTuple):
    id: str
    node: str
    project: str
    epoch: int


class ParcelRow(NamedTuple):
    ordinal: int
    id: str
    node: str
    identity: str
    at: float
    changed_at: float
    text: str
    answers: str | None
    address: str | None
    project: str | None
    epoch: int | None
    allow_secret: bool
    fate: Fate | None
    problem: Json | None


class ArrivalRow(NamedTuple):
    identity: str
    origin: str
    note: str


FAR_INBOXES = Table("far_inboxes", FarInboxRow)
PARCELS = Table("parcels", ParcelRow)
ARRIVALS = Table("arrivals", ArrivalRow, key=("identity", "origin"))
