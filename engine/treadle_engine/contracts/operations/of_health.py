"""The operations that check and repair the store."""

from treadle_engine.contracts import health
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Request
from treadle_engine.contracts.operations.registry import declare

STORE_CHECK = declare(
    "store.check",
    Request,
    health.StoreReport,
    Needs.USER,
    "Check the store's invariants. This changes nothing.",
)
STORE_REBUILD = declare(
    "store.rebuild",
    health.Rebuild,
    health.Rebuilt,
    Needs.USER,
    "Fold the narrative, recap and search afresh from the records.",
)
