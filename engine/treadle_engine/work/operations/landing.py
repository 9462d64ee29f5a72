"""Operations on collisions, commits, landings, pushes and pull requests."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.landing import (
    BoundToTree,
    Collision,
    Land,
    OpenPullRequest,
    WorkOffer,
    WorkState,
)
from treadle_engine.contracts.projects import ShowProject
from treadle_engine.contracts.threads import ShowThread
from treadle_engine.work.landing import collisions
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.projects import find_project, sources_of
from treadle_engine.work.thread_rows import find_thread

handles = Handlers()


@handles(ops.PROJECT_COLLISIONS)
async def list_collisions(call: Call, request: ShowProject) -> Page[Collision]:
    project = find_project(call.db, request.project).id
    for source in sources_of(call.db, project):
        await call.work.landing.collisions.refresh(collisions.Source(project, source.host))
    return Page[Collision](items=collisions.of_project(call.db, project), next_cursor=None)


@handles(ops.THREAD_WORK)
async def show_work(call: Call, request: ShowThread) -> WorkState:
    return await call.work.landing.state(find_thread(call.db, request.thread))


@handles(ops.THREAD_COMMIT)
async def commit(call: Call, request: BoundToTree) -> Job:
    return await _begin(call, "commit", request)


@handles(ops.THREAD_LAND)
async def land(call: Call, request: Land) -> Job:
    return await _begin(call, "land", request)


@handles(ops.THREAD_PUSH)
async def push(call: Call, request: BoundToTree) -> Job:
    return await _begin(call, "push", request)


@handles(ops.THREAD_PULL_REQUEST)
async def open_pull_request(call: Call, request: OpenPullRequest) -> Job:
    return await _begin(call, "pull_request", request)


async def _begin(call: Call, kind: WorkOffer, request: BoundToTree) -> Job:
    thread = find_thread(call.db, request.thread)
    return call.commit(await call.work.landing.prepare(kind, thread, request, call.actor))
