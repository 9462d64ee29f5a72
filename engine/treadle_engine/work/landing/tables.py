"""The rows of collisions."""

from typing import NamedTuple

from treadle_engine.store.table import Table
from treadle_engine.store.tables import Json


class CollisionRow(NamedTuple):
    ordinal: int
    project: str
    environment: str
    other: str | None
    paths: Json
    conflicts: Json


COLLISIONS = Table("collisions", CollisionRow, key=("ordinal",))
