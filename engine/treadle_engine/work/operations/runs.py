"""Operations that send messages, and operations on runs."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import FileDiff
from treadle_engine.contracts.runs import (
    LIVE,
    ChangeRun,
    DiffRun,
    EditRun,
    ListRuns,
    Run,
    RunDiff,
    Send,
    ShowRun,
    WaitForRun,
)
from treadle_engine.delivery import deliveries
from treadle_engine.delivery.deliveries import Content
from treadle_engine.store.paging import page_of_rows, slice_of_list
from treadle_engine.store.tables import (
    DELIVERIES,
    DRAFTS,
    ENVIRONMENTS,
    RUNS,
    THREADS,
    RunRow,
)
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.work import admission, views
from treadle_engine.work.attachments.rows import take_for_message
from treadle_engine.work.checks import results
from treadle_engine.work.message_findings import Outgoing
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.reach import reached
from treadle_engine.work.review.scopes import receipt_of
from treadle_engine.work.thread_rows import find_thread, kept_thread, require_revision
from treadle_engine.work.waiting import until

handles = Handlers()

_CONTINUE = Content("Continue where you left off.")


def _find_run(db: Reader, reference: str) -> RunRow:
    run = db.find(RUNS, reference)
    if run and kept_thread(db, run.thread):
        return run
    return db.resolve(RUNS, reference, "run")


@handles(ops.THREAD_SEND)
async def send(call: Call, request: Send) -> Run:
    admission.check_message(request.text, request.attachments)
    thread = find_thread(call.db, request.thread)

    def change(tx: Transaction) -> Run:
        require_revision(tx.get(THREADS, thread.id), request.expected_revision)
        content = Content(request.text, take_for_message(tx, thread.id, request.attachments))
        if request.steer:
            run = tx.get(RUNS, call.work.turns.steer(tx, thread.id, content, call.actor).run).id
        else:
            run = admission.admit_run(tx, thread.id, content, call.actor)
        if (draft := tx.find(DRAFTS, thread.id)) and draft.send_key == request.key:
            tx.delete(DRAFTS, DRAFTS.c.id == thread.id)
        return call.work.run_view(run)

    message = Outgoing(request.text, tuple(request.attachments), request.allow_secret)
    async with call.work.preflights.admitting(
        thread.id, message, "steer" if request.steer else "run"
    ):
        return call.commit(change)


@handles(ops.RUN_LIST)
async def list_runs(call: Call, request: ListRuns) -> Page[Run]:
    thread = find_thread(call.db, request.thread)
    rows, cursor = page_of_rows(call.db, RUNS, request, RUNS.c.thread == thread.id)
    items = await call.work.checks.with_staleness([call.work.run_view(row.id) for row in rows])
    return Page[Run](items=items, next_cursor=cursor)


@handles(ops.RUN_SHOW)
async def show(call: Call, request: ShowRun) -> Run:
    run = call.work.run_view(_find_run(call.db, request.run).id)
    return (await call.work.checks.with_staleness([run]))[0]


@handles(ops.RUN_WAIT)
async def wait(call: Call, request: WaitForRun) -> Run:
    run = _find_run(call.db, request.run)

    def has_ended() -> bool:
        is_checked = any(job.run == run.id for job in results.unfinished(call.db))
        return _find_run(call.db, run.id).status not in LIVE and not is_checked

    await until(call.work.store, has_ended, request.timeout, ("thread", run.thread))
    return await show(call, ShowRun(run=run.id))


@handles(ops.RUN_DIFF)
async def diff(call: Call, request: DiffRun) -> RunDiff:
    run = _find_run(call.db, request.run)
    receipt = receipt_of(call.db, run)
    place = call.db.get(ENVIRONMENTS, call.db.get(THREADS, run.thread).environment)
    changes = [change for change in receipt.changes if request.path in (None, change.path)]
    if request.path and not changes:
        raise TreadleError(Code.NOT_FOUND, f"The run did not change “{request.path}”.")
    part, cursor = slice_of_list(len(changes), request)
    items = []
    for change in changes[part]:
        assert receipt.tree_before and receipt.tree_after, "changes come from two snapshots"
        host = await reached(call.work.hosts, place.host)
        patch = await host.patch(place.path, receipt.tree_before, receipt.tree_after, change)
        items.append(FileDiff(**change.model_dump(), patch=patch.text, truncated=patch.truncated))
    return RunDiff(items=items, next_cursor=cursor, skipped=receipt.skipped)


@handles(ops.RUN_EDIT)
async def edit(call: Call, request: EditRun) -> Run:
    run = _find_run(call.db, request.run)
    old = deliveries.content_of(call.db, call.db.get(DELIVERIES, run.delivery))
    text = old.text if request.text is None else request.text
    attachments = old.attachment_ids if request.attachments is None else request.attachments
    admission.check_message(text, attachments)

    def change(tx: Transaction) -> Run:
        content = Content(text, take_for_message(tx, run.thread, attachments))
        return call.work.run_view(admission.edit_run(tx, tx.get(RUNS, run.id), content, call.actor))

    # Only what is new is checked, so that one fault can be put right while another remains.
    added = tuple(each for each in attachments if each not in old.attachment_ids)
    message = Outgoing("" if text == old.text else text, added, request.allow_secret)
    async with call.work.preflights.admitting(run.thread, message, "edit"):
        return call.commit(change)


@handles(ops.RUN_DROP)
async def drop(call: Call, request: ChangeRun) -> Run:
    def change(tx: Transaction) -> Run:
        run = _find_run(tx, request.run)
        admission.drop_run(tx, run, call.actor)
        return call.work.run_view(run.id)

    return call.commit(change)


@handles(ops.RUN_CONTINUE)
async def take_offer(call: Call, request: ChangeRun) -> Run:
    def change(tx: Transaction) -> Run:
        run = _find_run(tx, request.run)
        offers = views.offers_of(tx, call.work.carriers, run)
        if not offers:
            message = "That run has nothing to continue. Send a new message instead."
            raise TreadleError(Code.CONFLICT, message)
        if "restart" in offers:
            call.work.turns.stop(tx, run.thread, call.actor, kill=True)
        own = deliveries.content_of(tx, tx.get(DELIVERIES, run.delivery))
        content = _CONTINUE if views.can_continue(tx, run) else own
        following = admission.admit_run(tx, run.thread, content, call.actor, follows=run.id)
        return call.work.run_view(following)

    async with call.work.preflights.admitting(_find_run(call.db, request.run).thread, Outgoing()):
        return call.commit(change)
