"""Operations that search and export. They read on a worker thread."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.search import (
    Export,
    ExportThread,
    FindFiles,
    FindInThread,
    FoundFiles,
    FoundInThread,
    Search,
    SearchHit,
)
from treadle_engine.store.files import writing_for_user
from treadle_engine.store.tables import ENVIRONMENTS
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import export, finding, search
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.projects import find_project
from treadle_engine.work.reach import reached
from treadle_engine.work.thread_rows import find_thread

handles = Handlers()


@handles(ops.THREAD_SEARCH)
async def search_threads(call: Call, request: Search) -> Page[SearchHit]:
    project = find_project(call.db, request.project).id if request.project else None
    await call.work.indexer.catch_up()
    return await call.work.store.search_aside(
        lambda db: search.search(db, request, project, call.actor.id)
    )


@handles(ops.THREAD_FIND)
async def find(call: Call, request: FindInThread) -> FoundInThread:
    thread = find_thread(call.db, request.thread).id
    return await call.work.store.read_aside(
        lambda db: finding.find_in_thread(db, thread, request.text)
    )


@handles(ops.THREAD_FILES)
async def find_files(call: Call, request: FindFiles) -> FoundFiles:
    place = call.db.get(ENVIRONMENTS, find_thread(call.db, request.thread).environment)
    host = await reached(call.work.hosts, place.host)
    return FoundFiles(items=await host.find_files(place.path, request.query, request.limit))


@handles(ops.THREAD_EXPORT)
async def export_thread(call: Call, request: ExportThread) -> Export:
    row = find_thread(call.db, request.thread)
    thread = call.work.thread_view(row.id, await call.work.missing_workspaces(row))
    tell = export.as_json if request.format == "json" else export.as_markdown

    def write(db: Reader) -> Export:
        if request.path is None:
            return Export(format=request.format, path=None, text="".join(tell(db, thread)))
        with (
            writing_for_user(request.path, overwrite=request.overwrite) as partial,
            partial.open("w", encoding="utf-8", newline="") as file,
        ):
            file.writelines(tell(db, thread))
        return Export(format=request.format, path=request.path, text=None)

    exported = await call.work.store.read_aside(write)
    return call.commit(lambda tx: exported) if request.key and request.path else exported
