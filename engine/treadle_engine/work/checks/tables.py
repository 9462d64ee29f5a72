"""The rows of the tables for checks."""

from typing import NamedTuple

from treadle_engine.store.table import Table


class TrustRow(NamedTuple):
    id: str
    """The source."""
    text: str
    on_demand: bool


TRUST = Table("trust", TrustRow)
