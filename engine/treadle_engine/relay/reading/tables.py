"""The rows of the table of project pairs."""

from typing import NamedTuple

from treadle_engine.store.table import Table


class PairRow(NamedTuple):
    ordinal: int
    first: str
    second: str
    """The greater id."""
    allowed_at: float


PAIRS = Table("pairs", PairRow, key=("first", "second"))
