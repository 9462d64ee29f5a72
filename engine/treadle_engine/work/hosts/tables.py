"""The rows of enrolled hosts."""

from typing import NamedTuple

from treadle_engine.contracts.hosts import SshWay
from treadle_engine.store.table import Table
from treadle_engine.store.tables import Json


class HostRow(NamedTuple):
    ordinal: int
    id: str
    way: Json
    identity: str
    version: str
    revoked_at: float | None


HOSTS = Table("hosts", HostRow)


def way_of(row: HostRow) -> SshWay:
    return SshWay.model_validate_json(row.way)
