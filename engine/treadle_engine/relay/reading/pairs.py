"""Which projects a thread may reach: its own, and those that the user paired with it."""

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.relay.reading.tables import PAIRS
from treadle_engine.store.tables import ThreadRow
from treadle_engine.store.transaction import Reader


def within_reach(db: Reader, project: str) -> list[str]:
    pairs = db.all(PAIRS, (PAIRS.c.first == project) | (PAIRS.c.second == project))
    return [project, *(pair.second if pair.first == project else pair.first for pair in pairs)]


def require_project(db: Reader, source: ThreadRow | None, project: str) -> None:
    if source and project not in within_reach(db, source.project):
        raise other_project()


def other_project() -> TreadleError:
    """It names nothing, since an agent may be the one to read it."""
    return TreadleError(
        Code.OTHER_PROJECT,
        "That is outside this thread's project. The user can pair two projects in Settings, "
        "or with `treadle relay allow PROJECT PROJECT`.",
    )
