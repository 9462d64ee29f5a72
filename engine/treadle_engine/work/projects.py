"""Projects and their folders."""

from pathlib import PurePath

import sqlalchemy as sql

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import WorkspaceState
from treadle_engine.contracts.projects import Project, Source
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
from treadle_engine.threads.wording import counted
from treadle_engine.work.reach import on_host

IS_KEPT = PROJECTS.c.deleted_at.is_(None)


def find_project(db: Reader, reference: str, *among: Condition) -> ProjectRow:
    named = db.all(PROJECTS, PROJECTS.c.name == reference, IS_KEPT, *among)
    if len(named) > 1:
        message = f"More than one project is named “{reference}”. Give its id instead."
        raise TreadleError(Code.AMBIGUOUS, message)
    return named[0] if named else db.resolve(PROJECTS, reference, "project", IS_KEPT, *among)


def first_source(db: Reader, project: str) -> EnvironmentRow:
    if sources := sources_of(db, project):
        return sources[0]
    raise gone()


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
    sources = [Source(host=each.host, path=each.path) for each in sources_of(db, project)]
    return Project(
        id=row.id,
        name=row.name,
        path=sources[0].path,
        sources=sources,
        instructions=row.instructions,
    )


def add_project(tx: Transaction, host: str, path: str) -> str:
    if existing := environment_at(tx, host, path):
        if tx.get(PROJECTS, existing.project).deleted_at:
            message = f"The project in {path}{on_host(host)} is still being deleted."
            raise TreadleError(Code.CONFLICT, message)
        return existing.project
    project = new_id()
    tx.insert(PROJECTS, id=project, name=PurePath(path).name or path)
    tx.insert(ENVIRONMENTS, id=new_id(), project=project, host=host, path=path)
    tx.publish("project", project)
    return project


def add_source(tx: Transaction, project: str, host: str, path: str) -> None:
    old = next((each for each in sources_of(tx, project) if each.host == host), None)
    if old and old.path == path:
        return
    if old:
        message = (
            f"{tx.get(PROJECTS, project).name} has its source on “{host}” in {old.path}. "
            f"If that has moved, use `treadle project relocate --host {host}`."
        )
        raise TreadleError(Code.CONFLICT, message)
    _require_free(tx, host, path)
    tx.insert(ENVIRONMENTS, id=new_id(), project=project, host=host, path=path)
    tx.publish("project", project)
    tx.publish("environments")


def remove_source(tx: Transaction, project: str, host: str) -> None:
    source_on(tx, project, host)
    if len(sources_of(tx, project)) == 1:
        message = "That is the project's only source. Add another first, or delete the project."
        raise TreadleError(Code.CONFLICT, message)
    there = (ENVIRONMENTS.c.project == project, ENVIRONMENTS.c.host == host)
    working_there = THREADS.c.environment.in_(sql.select(ENVIRONMENTS.c.id).where(*there))
    if threads := tx.count(THREADS, working_there, THREADS.c.deleted_at.is_(None)):
        message = (
            f"The project has {counted(threads, 'thread')} on “{host}”, archived ones included. "
            "A thread stays on its host, so delete those first."
        )
        raise TreadleError(Code.CONFLICT, message)
    is_worktree = (ENVIRONMENTS.c.managed == 1, ENVIRONMENTS.c.state != "retired")
    if tx.count(THREADS, working_there) or tx.count(ENVIRONMENTS, *there, *is_worktree):
        message = (
            f"Deleted threads or worktrees of the project are still to be cleaned up on “{host}”. "
            "`treadle worktree list` shows the worktrees."
        )
        raise TreadleError(Code.CONFLICT, message)
    tx.delete(ENVIRONMENTS, *there)
    tx.publish("project", project)
    tx.publish("environments")


def relocate_source(tx: Transaction, source: EnvironmentRow, path: str) -> None:
    if path != source.path:
        _require_free(tx, source.host, path)
        in_source = sql.select(THREADS.c.id).where(THREADS.c.environment == source.id)
        if tx.count(RUNS, runs.IS_STARTED, RUNS.c.thread.in_(in_source)):
            message = "A run is at work in the project's folder. Stop it, or let it finish first."
            raise TreadleError(Code.CONFLICT, message)
    tx.update(ENVIRONMENTS, source.id, path=path)
    publish_project(tx, source.project)


def publish_project(tx: Transaction, project: str) -> None:
    """A project's folder and instructions are part of each of its threads' preflight."""
    tx.publish("project", project)
    for thread in tx.all(THREADS, THREADS.c.project == project):
        tx.publish("thread", thread.id)


def environment_at(db: Reader, host: str, path: str) -> EnvironmentRow | None:
    return db.first(ENVIRONMENTS, ENVIRONMENTS.c.host == host, ENVIRONMENTS.c.path == path)


def _require_free(db: Reader, host: str, path: str) -> None:
    if taken := environment_at(db, host, path):
        owner = db.get(PROJECTS, taken.project).name
        message = f"{path}{on_host(host)} is already the folder of the project {owner}."
        raise TreadleError(Code.CONFLICT, message)
