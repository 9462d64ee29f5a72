"""Projects and their folders."""

from pathlib import PurePath

import sqlalchemy as sql

from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import WorkspaceState
from treadle_engine.contracts.projects import Project
from treadle_engine.store.tables import (
    ENVIRONMENTS,
    PROJECTS,
    RUNS,
    THREADS,
    EnvironmentRow,
    ProjectRow,
    ThreadRow,
)
from treadle_engine.store.transaction import Condition, Reader, Transaction, gone, new_id
from treadle_engine.threads import runs

IS_KEPT = PROJECTS.c.deleted_at.is_(None)


def find_project(db: Reader, reference: str, *among: Condition) -> ProjectRow:
    named = db.all(PROJECTS, PROJECTS.c.name == reference, IS_KEPT, *among)
    if len(named) > 1:
        message = f"More than one project is named “{reference}”. Give its id instead."
        raise TreadleError(Code.AMBIGUOUS, message)
    return named[0] if named else db.resolve(PROJECTS, reference, "project", IS_KEPT, *among)


def first_source(db: Reader, project: str) -> EnvironmentRow:
    source = db.first(ENVIRONMENTS, ENVIRONMENTS.c.project == project, order=ENVIRONMENTS.c.ordinal)
    if source is None:
        raise gone()
    return source


def sources_of(db: Reader, project: str) -> list[EnvironmentRow]:
    own = (ENVIRONMENTS.c.project == project, ENVIRONMENTS.c.managed == 0)
    return db.all(ENVIRONMENTS, *own, order=ENVIRONMENTS.c.ordinal)


def source_on(db: Reader, project: str, host: str | None) -> EnvironmentRow:
    """With no host, the project's first source."""
    for source in sources_of(db, project):
        if host in (None, source.host):
            return source
    name = db.get(PROJECTS, project).name
    message = f"{name} has no source on “{host}”. `treadle project source add` gives it one."
    raise TreadleError(Code.NOT_FOUND, message)


def workspace_of(db: Reader, thread: ThreadRow) -> str:
    return db.get(ENVIRONMENTS, thread.environment).path


def state_of(environment: EnvironmentRow, *, exists: bool) -> WorkspaceState:
    return "missing" if environment.state == "ready" and not exists else environment.state


def describe_project(db: Reader, project: str) -> Project:
    row = db.get(PROJECTS, project)
    path = first_source(db, project).path
    return Project(id=row.id, name=row.name, path=path, instructions=row.instructions)


def add_project(tx: Transaction, path: str) -> str:
    if existing := _environment_at(tx, path):
        if tx.get(PROJECTS, existing.project).deleted_at:
            raise TreadleError(Code.CONFLICT, f"The project in {path} is still being deleted.")
        return existing.project
    project = new_id()
    tx.insert(PROJECTS, id=project, name=PurePath(path).name or path)
    tx.insert(ENVIRONMENTS, id=new_id(), project=project, host=LOCAL_HOST, path=path)
    tx.publish("project", project)
    return project


def relocate_project(tx: Transaction, project: str, path: str) -> None:
    source, taken = first_source(tx, project), _environment_at(tx, path)
    if taken and taken.id != source.id:
        owner = tx.get(PROJECTS, taken.project).name
        raise TreadleError(Code.CONFLICT, f"{path} is already the folder of the project {owner}.")
    in_source = sql.select(THREADS.c.id).where(THREADS.c.environment == source.id)
    if path != source.path and tx.count(RUNS, runs.IS_STARTED, RUNS.c.thread.in_(in_source)):
        message = "A run is at work in the project's folder. Stop it, or let it finish first."
        raise TreadleError(Code.CONFLICT, message)
    tx.update(ENVIRONMENTS, source.id, path=path)
    publish_project(tx, project)


def publish_project(tx: Transaction, project: str) -> None:
    """A project's folder and instructions are part of each of its threads' preflight."""
    tx.publish("project", project)
    for thread in tx.all(THREADS, THREADS.c.project == project):
        tx.publish("thread", thread.id)


def _environment_at(db: Reader, path: str) -> EnvironmentRow | None:
    return db.first(ENVIRONMENTS, ENVIRONMENTS.c.host == LOCAL_HOST, ENVIRONMENTS.c.path == path)
