"""Operations on a project's sources, and browsing a host's folders to choose one."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.hosts import AddSource, BrowseHost, Folders, RemoveSource
from treadle_engine.contracts.projects import Project
from treadle_engine.store.transaction import Transaction
from treadle_engine.work import projects
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.projects import describe_project, find_project
from treadle_engine.work.reach import reached

handles = Handlers()


@handles(ops.HOST_BROWSE)
async def browse(call: Call, request: BrowseHost) -> Folders:
    host = await reached(call.work.hosts, request.host)
    return await host.list_folders(request.path, hidden=request.hidden)


@handles(ops.SOURCE_ADD)
async def add(call: Call, request: AddSource) -> Project:
    project = find_project(call.db, request.project).id
    host = await reached(call.work.hosts, request.host)
    path = await host.resolve_folder(request.path)

    def change(tx: Transaction) -> Project:
        projects.add_source(tx, find_project(tx, project).id, request.host, path)
        return describe_project(tx, project)

    return call.commit(change)


@handles(ops.SOURCE_REMOVE)
async def remove(call: Call, request: RemoveSource) -> Project:
    def change(tx: Transaction) -> Project:
        project = find_project(tx, request.project).id
        projects.remove_source(tx, project, request.host)
        return describe_project(tx, project)

    return call.commit(change)
