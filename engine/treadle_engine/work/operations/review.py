"""Operations on a thread's changes: diffs, line comments and reverts."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Done, Page
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import FileDiff
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.review import (
    AddComment,
    Changes,
    Comment,
    EditComment,
    ListChanges,
    MarkReviewed,
    PreviewRevert,
    ReadFileDiff,
    RemoveComment,
    Revert,
    RevertPreview,
    SendReview,
)
from treadle_engine.contracts.runs import Run
from treadle_engine.contracts.threads import ShowThread
from treadle_engine.delivery.deliveries import Content
from treadle_engine.store.tables import RUNS
from treadle_engine.store.transaction import Transaction
from treadle_engine.work import admission
from treadle_engine.work.message_findings import Outgoing
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.review import comments, scopes
from treadle_engine.work.review.tables import COMMENTS
from treadle_engine.work.thread_rows import find_thread

handles = Handlers()


@handles(ops.DIFF_LIST)
async def list_changes(call: Call, request: ListChanges) -> Changes:
    thread = find_thread(call.db, request.thread)
    if request.scope == "all":
        return await call.work.review.all_changes(thread.id)
    if request.scope == "unreviewed":
        return await call.work.review.unreviewed(thread)
    if (reference := request.run or thread.last_run) is None:
        return scopes.NOTHING
    run = call.db.resolve(RUNS, reference, "run", RUNS.c.thread == thread.id)
    return scopes.of_run(call.db, run)


@handles(ops.DIFF_FILE)
async def read_file(call: Call, request: ReadFileDiff) -> FileDiff:
    host = call.work.hosts.of_thread(find_thread(call.db, request.thread))
    return await host.review.file_diff(
        request.before, request.after, request.path, request.old_path, request.context
    )


@handles(ops.DIFF_MARK_REVIEWED)
async def mark_reviewed(call: Call, request: MarkReviewed) -> Done:
    def change(tx: Transaction) -> Done:
        comments.set_mark(tx, find_thread(tx, request.thread).id, request.tree)
        return Done()

    host = call.work.hosts.of_thread(find_thread(call.db, request.thread))
    await host.review.require_snapshot(request.tree)
    return call.commit(change)


@handles(ops.COMMENT_LIST)
async def list_comments(call: Call, request: ShowThread) -> Page[Comment]:
    rows = comments.comments_of(call.db, find_thread(call.db, request.thread).id)
    return Page[Comment](items=[comments.describe(row) for row in rows])


@handles(ops.COMMENT_ADD)
async def add_comment(call: Call, request: AddComment) -> Comment:
    return call.commit(lambda tx: comments.add(tx, find_thread(tx, request.thread).id, request))


@handles(ops.COMMENT_EDIT)
async def edit_comment(call: Call, request: EditComment) -> Done:
    def change(tx: Transaction) -> Done:
        comment = tx.resolve(COMMENTS, request.comment, "comment")
        tx.update(COMMENTS, comment.id, text=request.text)
        tx.publish("review", find_thread(tx, comment.thread).id)
        return Done()

    return call.commit(change)


@handles(ops.COMMENT_REMOVE)
async def remove_comment(call: Call, request: RemoveComment) -> Done:
    def change(tx: Transaction) -> Done:
        comment = tx.resolve(COMMENTS, request.comment, "comment")
        tx.delete(COMMENTS, COMMENTS.c.id == comment.id)
        tx.publish("review", find_thread(tx, comment.thread).id)
        return Done()

    return call.commit(change)


@handles(ops.COMMENT_SEND)
async def send_review(call: Call, request: SendReview) -> Run:
    thread = find_thread(call.db, request.thread)
    written = comments.comments_of(call.db, thread.id)
    text = comments.as_message(request.text, written)
    if not text.strip():
        raise TreadleError(Code.INVALID, "There are no comments to send. Add one first.")
    admission.check_size(text, "review")
    if request.tree:
        await call.work.hosts.of_thread(thread).review.require_snapshot(request.tree)

    def change(tx: Transaction) -> Run:
        if comments.comments_of(tx, find_thread(tx, thread.id).id) != written:
            message = "The comments have just changed. Look at them, and send again."
            raise TreadleError(Code.STALE, message)
        run = admission.admit_run(tx, thread.id, Content(text), call.actor)
        tx.delete(COMMENTS, COMMENTS.c.thread == thread.id)
        if request.tree:
            comments.set_mark(tx, thread.id, request.tree)
        tx.publish("review", thread.id)
        return call.work.run_view(run)

    async with call.work.preflights.admitting(thread.id, Outgoing(text, (), request.allow_secret)):
        return call.commit(change)


@handles(ops.RUN_PREVIEW_REVERT)
async def preview_revert(call: Call, request: PreviewRevert) -> RevertPreview:
    return (await call.work.review.reverts.prepare(request)).preview


@handles(ops.RUN_REVERT)
async def revert(call: Call, request: Revert) -> Job:
    reverts = call.work.review.reverts
    prepared = await reverts.prepare(request)
    if request.tree not in (None, prepared.preview.before):
        message = "The files have changed since the preview. Look at it again."
        raise TreadleError(Code.STALE, message)
    job = call.commit(lambda tx: reverts.begin(tx, prepared, call.actor))
    ended = await call.work.jobs.wait_while_in_reach(job.id)
    await call.work.review.counted(job.thread)
    return call.amend(ended)
