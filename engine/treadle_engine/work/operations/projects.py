"""Operations on projects."""

from contextlib import suppress

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import LOCAL_HOST, Page, PageRequest
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.projects import (
    AddProject,
    Project,
    RelocateProject,
    ShowProject,
    UpdateProject,
)
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import PROJECTS
from treadle_engine.store.transaction import Transaction
from treadle_engine.work import projects
from treadle_engine.work.clients.references import sees_project
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.projects import describe_project, find_project
from treadle_engine.work.reach import reached

handles = Handlers()


@handles(ops.PROJECT_ADD)
async def add(call: Call, request: AddProject) -> Project:
    if call.actor.kind != "user":
        return await _find_by_folder(call, request.host, request.path)
    host = await reached(call.work.hosts, request.host)
    path = await host.resolve_folder(request.path)
    return call.commit(
        lambda tx: describe_project(tx, projects.add_project(tx, request.host, path))
    )


async def _find_by_folder(call: Call, host: str, folder: str) -> Project:
    """A client gets the same refusal whether or not the folder exists, and no host is asked."""
    source = None
    with suppress(TreadleError):
        path = await call.work.hosts.local.resolve_folder(folder) if host == LOCAL_HOST else folder
        source = projects.environment_at(call.db, host, path)
    if source is None:
        message = f"{folder} is not a project, and only the user may make it one."
        raise TreadleError(Code.DENIED, message)
    return call.commit(lambda tx: describe_project(tx, find_project(tx, source.project).id))


@handles(ops.PROJECT_LIST)
async def list_projects(call: Call, request: PageRequest) -> Page[Project]:
    seen = sees_project(call.db, call.actor)
    rows, cursor = page_of_rows(call.db, PROJECTS, request, projects.IS_KEPT, seen)
    items = [describe_project(call.db, row.id) for row in rows]
    return Page[Project](items=items, next_cursor=cursor)


@handles(ops.PROJECT_SHOW)
async def show(call: Call, request: ShowProject) -> Project:
    return describe_project(call.db, find_project(call.db, request.project).id)


@handles(ops.PROJECT_UPDATE)
async def update(call: Call, request: UpdateProject) -> Project:
    def change(tx: Transaction) -> Project:
        project = find_project(tx, request.project).id
        if changes := request.model_dump(include={"name", "instructions"}, exclude_none=True):
            tx.update(PROJECTS, project, **changes)
            projects.publish_project(tx, project)
        return describe_project(tx, project)

    return call.commit(change)


@handles(ops.PROJECT_RELOCATE)
async def relocate(call: Call, request: RelocateProject) -> Project:
    project = find_project(call.db, request.project).id
    sources = projects.sources_of(call.db, project)
    name = request.host or (sources[0].host if len(sources) == 1 else LOCAL_HOST)
    projects.source_on(call.db, project, name)
    path = await (await reached(call.work.hosts, name)).resolve_folder(request.path)

    def change(tx: Transaction) -> Project:
        source = projects.source_on(tx, find_project(tx, project).id, name)
        projects.relocate_source(tx, source, path)
        return describe_project(tx, project)

    return call.commit(change)
