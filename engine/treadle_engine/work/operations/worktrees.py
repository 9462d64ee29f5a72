"""Operations on worktrees."""

from contextlib import suppress

import sqlalchemy as sql

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Done, Page
from treadle_engine.contracts.environments import (
    Branches,
    ChangeSource,
    Environment,
    ListEnvironments,
    RemoveEnvironment,
    SetWorkspace,
    ShowSource,
)
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.threads import Thread
from treadle_engine.store.clock import moment
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import ENVIRONMENTS, PROJECTS, EnvironmentRow
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.work import projects
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.projects import find_project, source_on, sources_of
from treadle_engine.work.thread_rows import find_thread
from treadle_engine.work.worktrees import rows
from treadle_engine.work.worktrees.moving import prepare_move
from treadle_engine.work.worktrees.naming import BRANCH_PREFIX
from treadle_engine.work.worktrees.tables import WORKTREES

handles = Handlers()


@handles(ops.ENVIRONMENT_LIST)
async def list_environments(call: Call, request: ListEnvironments) -> Page[Environment]:
    db = call.db
    chosen = sql.select(PROJECTS.c.id).where(projects.IS_KEPT)
    if request.project:
        chosen = chosen.where(PROJECTS.c.id == find_project(db, request.project).id)
    wanted: Condition = ENVIRONMENTS.c.project.in_(chosen)
    if request.managed:
        wanted &= ENVIRONMENTS.c.managed == 1
    places, cursor = page_of_rows(db, ENVIRONMENTS, request, wanted)
    missing = await call.work.presence.missing(places)
    sizes = await _sizes(call, places) if request.sizes else {}
    items = [_describe(db, each, each.id not in missing, sizes.get(each.id)) for each in places]
    return Page[Environment](items=items, next_cursor=cursor)


async def _sizes(call: Call, places: list[EnvironmentRow]) -> dict[str, int]:
    sizes = {}
    for place in places:
        if row := call.db.find(WORKTREES, place.id):
            # One that cannot be measured is still listed.
            with suppress(TreadleError):
                sizes[place.id] = await call.work.hosts.of(place.host).worktrees.size(row.root)
    return sizes


def _describe(db: Reader, place: EnvironmentRow, exists: bool, size: int | None) -> Environment:
    row = db.find(WORKTREES, place.id)
    return Environment(
        id=place.id,
        project=place.project,
        host=place.host,
        path=place.path,
        managed=place.managed,
        state=projects.state_of(place, exists=exists),
        branch=place.branch,
        base=place.base,
        threads=[thread.id for thread in rows.threads_in(db, place.id)],
        size=size,
        remove_at=moment(row.remove_at) if row and row.remove_at else None,
        removed=bool(row and place.state == "retired" and row.folder == "none"),
    )


@handles(ops.ENVIRONMENT_REMOVE)
async def remove(call: Call, request: RemoveEnvironment) -> Done:
    place = call.db.resolve(ENVIRONMENTS, request.environment, "worktree")
    keeper = call.work.worktrees.keeper
    if not place.managed:
        raise TreadleError(
            Code.DENIED, f"{place.path} is your own folder. Treadle never removes it."
        )
    call.work.hosts.require(place.host)
    async with keeper.turn_of(place.id):
        if rows.active_thread(call.db, place.id):
            raise TreadleError(Code.CONFLICT, "A thread uses that worktree. Archive it first.")
        if keeper.retirer.is_busy(place.id):
            message = "A run, job or terminal is still at work there. Try again in a moment."
            raise TreadleError(Code.CONFLICT, message)
        if (worktree := rows.find_worktree(call.db, place.id)) is None:
            return call.done()
        if worktree.place.state != "retired":
            await keeper.retirer.retire(worktree)
        worktree = rows.read_worktree(call.db, place.id)
        if why := await keeper.retirer.remove(worktree, discard=request.discard):
            raise TreadleError(Code.CONFLICT, f"The folder stays. {why}")
    return call.done()


@handles(ops.THREAD_SET_WORKSPACE)
async def set_workspace(call: Call, request: SetWorkspace) -> Thread:
    thread = find_thread(call.db, request.thread)
    move = await prepare_move(call.work, request, call.actor)
    missing = await call.work.presence.missing(sources_of(call.db, thread.project))

    def change(tx: Transaction) -> Thread:
        move(tx)
        return call.work.thread_view(thread.id, missing)

    return call.commit(change)


@handles(ops.PROJECT_BRANCHES)
async def branches(call: Call, request: ShowSource) -> Branches:
    project = find_project(call.db, request.project).id
    return await _branches(call, source_on(call.db, project, request.host))


@handles(ops.PROJECT_COMMIT_ALL)
async def commit_all(call: Call, request: ChangeSource) -> Branches:
    project = find_project(call.db, request.project).id
    source = source_on(call.db, project, request.host)
    host = call.work.hosts.of(source.host).worktrees
    if await host.start_of(source.path, None):
        message = "The project already has a commit, so its folder was left as it is."
        raise TreadleError(Code.CONFLICT, message)
    await host.commit_all(source.path)
    found = await _branches(call, source)

    def change(tx: Transaction) -> Branches:
        projects.publish_project(tx, project)
        return found

    return call.commit(change)


async def _branches(call: Call, source: EnvironmentRow) -> Branches:
    host = call.work.hosts.of(source.host).worktrees
    repository = await host.repository(source.path)

    def unlikeliness(name: str) -> tuple[bool, ...]:
        is_own = name.startswith(f"{BRANCH_PREFIX}/")
        return name != repository.current, name not in ("main", "master"), is_own

    # A branch of the repository around an uncommitted folder would give a worktree without it.
    is_committed = not repository.prefix or await host.start_of(source.path, None)
    return Branches(
        is_repository=repository.exists,
        current=repository.current,
        items=sorted(repository.branches, key=unlikeliness) if is_committed else [],
    )
