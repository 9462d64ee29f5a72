"""Operations that start a thread from another."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.access import Grant
from treadle_engine.contracts.lineage import BranchedThread, ContinueThread, ForkThread
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.admission import check_size
from treadle_engine.work.clients.guard import require_grant
from treadle_engine.work.lifecycle import branching
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.thread_rows import find_thread
from treadle_engine.work.thread_settings import find_owner

handles = Handlers()


@handles(ops.THREAD_FORK)
async def fork(call: Call, request: ForkThread) -> BranchedThread:
    _require_grant(call)
    source = find_thread(call.db, request.thread)
    # Refused before the agent makes a copy that nothing would use.
    if owner := source.id if request.side_chat else request.owner:
        find_owner(call.db, owner)
    return await _create(call, await branching.prepare_fork(call.work, source, request, call.actor))


@handles(ops.THREAD_CONTINUE_WITH)
async def continue_with(call: Call, request: ContinueThread) -> BranchedThread:
    _require_grant(call)
    check_size(request.recap or "", "recap")
    source = find_thread(call.db, request.thread)
    branch = await branching.prepare_continuation(call.work, source, request, call.actor)
    return await _create(call, branch)


async def _create(call: Call, branch: branching.Branch) -> BranchedThread:
    missing = await call.work.missing_workspaces(branch.source)

    def change(tx: Transaction) -> BranchedThread:
        _require_grant(call)
        find_thread(tx, branch.source.id)
        thread = branching.create_branch(call.work, tx, branch, call.actor)
        return BranchedThread(
            **dict(call.work.thread_view(thread, missing)),
            memory=branch.knowledge.memory,
            explanation=branch.explanation,
        )

    return call.commit(change)


def _require_grant(call: Call) -> None:
    require_grant(call.db, call.actor, Grant.CREATE_THREADS, "Making a thread")
