"""Which projects a thread may reach: its own, and those that the user paired with it."""

import sqlalchemy as sql

from treadle_engine.contracts.access import THREAD_PREFIX
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay import ProjectPair
from treadle_engine.delivery import watches
from treadle_engine.delivery.inbox_tables import WATCHES
from treadle_engine.relay.reading.tables import PAIRS, PairRow
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import PROJECTS, THREADS, ThreadRow
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.work.projects import find_project


def allow(tx: Transaction, references: list[str]) -> PairRow:
    first, second = _two_projects(tx, references)
    if tx.find(PAIRS, first, second) is None:
        tx.insert(PAIRS, first=first, second=second, allowed_at=tx.now)
        tx.publish("pairs")
    return tx.get(PAIRS, first, second)


def revoke(tx: Transaction, references: list[str]) -> None:
    first, second = _two_projects(tx, references)
    tx.delete(PAIRS, PAIRS.c.first == first, PAIRS.c.second == second)
    for watching, watched in ((first, second), (second, first)):
        tx.delete(
            WATCHES,
            watches.IS_OPEN,
            WATCHES.c.watcher.startswith(THREAD_PREFIX),
            WATCHES.c.thread.in_(sql.select(THREADS.c.id).where(THREADS.c.project == watching)),
            WATCHES.c.watched.in_(sql.select(THREADS.c.id).where(THREADS.c.project == watched)),
        )
    tx.publish("pairs")


def follow_projects(tx: Transaction) -> None:
    """In each commit. A pair shows its projects' names, and goes with either of them."""
    for project in [name for topic, name in tx.published if topic == "project"]:
        if tx.first(PAIRS, _holding(project)):
            if tx.get(PROJECTS, project).deleted_at:
                tx.delete(PAIRS, _holding(project))
            tx.publish("pairs")


def describe(db: Reader, pair: PairRow) -> ProjectPair:
    rows = [db.get(PROJECTS, pair.first), db.get(PROJECTS, pair.second)]
    rows.sort(key=lambda row: row.ordinal)
    return ProjectPair(
        projects=[row.id for row in rows],
        names=[row.name for row in rows],
        allowed_at=moment(pair.allowed_at),
    )


def within_reach(db: Reader, project: str) -> list[str]:
    pairs = db.plain_all(PAIRS, "first = ? OR second = ?", project, project)
    return [project, *(pair.second if pair.first == project else pair.first for pair in pairs)]


def require_project(db: Reader, source: ThreadRow | None, project: str) -> None:
    if source and project not in within_reach(db, source.project):
        raise other_project()


def reached_project(db: Reader, source: ThreadRow, reference: str) -> str:
    """The refusal is the same whether or not there is such a project."""
    try:
        return find_project(db, reference, PROJECTS.c.id.in_(within_reach(db, source.project))).id
    except TreadleError as error:
        raise other_project() if error.code == Code.NOT_FOUND else error from None


def other_project() -> TreadleError:
    """It names nothing, since an agent may be the one to read it."""
    return TreadleError(
        Code.OTHER_PROJECT,
        "That is outside this thread's project. Two projects can be paired in Settings, "
        "or with `treadle relay pair allow PROJECT PROJECT`.",
    )


def _holding(project: str) -> Condition:
    return (PAIRS.c.first == project) | (PAIRS.c.second == project)


def _two_projects(db: Reader, references: list[str]) -> list[str]:
    projects = sorted({find_project(db, reference).id for reference in references})
    if len(projects) == 1:
        message = "A project's threads reach each other already. Name two different projects."
        raise TreadleError(Code.INVALID, message)
    return projects
