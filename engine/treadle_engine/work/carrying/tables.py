"""The rows of the tables for outside carriers."""

from typing import NamedTuple

from treadle_engine.store.table import Table


class LeaseRow(NamedTuple):
    id: str
    """The attempt."""
    holder: str | None
    incarnation: int | None
    expires: float
    position: str


LEASES = Table("leases", LeaseRow)
