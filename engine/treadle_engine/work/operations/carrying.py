"""Operations of outside carriers."""

from treadle_engine.contracts import carrying
from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.access import CLIENT_PREFIX
from treadle_engine.contracts.base import Done, Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.runs import LIVE, Run
from treadle_engine.contracts.threads import NewThread, Thread
from treadle_engine.delivery.deliveries import Content
from treadle_engine.store.tables import RUNS, SESSIONS, AttemptRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads.access_tables import CLIENTS
from treadle_engine.work import admission, thread_settings
from treadle_engine.work.carrying import leases, standing, threads, views
from treadle_engine.work.carrying.observations import commit_batch
from treadle_engine.work.carrying.service import require_carried_by
from treadle_engine.work.carrying.starter import require_unsent
from treadle_engine.work.message_findings import Outgoing
from treadle_engine.work.operations.call import Call, Handlers, fences_retry
from treadle_engine.work.projects import find_project, first_source
from treadle_engine.work.thread_rows import find_thread
from treadle_engine.work.waiting import until

handles = Handlers()


@handles(ops.CARRIER_NEW_THREAD)
async def new_thread(call: Call, request: carrying.NewCarriedThread) -> Thread:
    work, project = call.work, find_project(call.db, request.project).id
    wanted = NewThread(project=project, title=request.title, worktree=request.worktree)
    agent = request.agent or standing.name_of(call.actor.id)
    missing = await work.presence.missing([first_source(call.db, project)])
    place = await work.worktrees.prepare(project, wanted)

    def change(tx: Transaction) -> Thread:
        thread = thread_settings.create_thread(tx, wanted, agent, place(tx), call.actor)
        threads.set_carrier(tx, thread, call.actor.id, agent, call.actor)
        work.worktrees.moved_in(tx, thread, wanted)
        return work.thread_view(thread, missing)

    return call.commit(change)


@handles(ops.CARRIER_ASSIGN)
async def assign(call: Call, request: carrying.AssignCarrier) -> Thread:
    work, carrier = call.work, None
    missing = await work.missing_workspaces(find_thread(call.db, request.thread))
    if request.carrier:
        name = standing.name_of(request.carrier)
        carrier, agent = CLIENT_PREFIX + name, request.agent or name
        if call.db.find(CLIENTS, carrier) is None:
            raise TreadleError(Code.NOT_FOUND, f"There is no client “{name}”.")
    else:
        agents = work.agents.beside(find_thread(call.db, request.thread))
        agent = (await agents.get(request.agent or await agents.default())).name

    def change(tx: Transaction) -> Thread:
        thread = find_thread(tx, request.thread)
        threads.reassign(tx, thread, carrier, agent, call.actor)
        tx.after_commit(lambda: work.tasks.spawn(work.carriers.close_thread(thread.id)))
        return work.thread_view(thread.id, missing)

    return call.commit(change)


@handles(ops.CARRIER_ADMIT)
async def admit(call: Call, request: carrying.AdmitRun) -> Run:
    admission.check_message(request.text, ())
    thread = _own_thread(call, call.db, request.thread)

    def change(tx: Transaction) -> Run:
        _own_thread(call, tx, thread)
        run = admission.admit_run(tx, thread, Content(request.text), call.actor)
        return call.work.run_view(run)

    # The text goes only to the carrier that it came from, so no secret in it is at stake.
    async with call.work.preflights.admitting(thread, Outgoing(request.text, allow_secret=True)):
        return call.commit(change)


@handles(ops.ATTEMPT_START)
async def start(call: Call, request: carrying.StartAttempt) -> carrying.NextAttempt:
    work, thread = call.work, _own_thread(call, call.db, request.thread)

    def live() -> carrying.Attempt | None:
        return views.live_attempt(call.db, _own_thread(call, call.db, thread))

    with work.carrying.asking(thread, call.actor):
        await work.dispatcher.consider(thread)
        await until(work.store, live, request.timeout, ("thread", thread))
    return carrying.NextAttempt(attempt=live())


@handles(ops.ATTEMPT_CLAIM)
async def claim(call: Call, request: carrying.ClaimAttempt) -> carrying.Attempt:
    def change(tx: Transaction) -> carrying.Attempt:
        return views.describe_attempt(tx, call.work.carrying.claim(tx, call.actor, request.attempt))

    return call.commit(change)


@handles(ops.ATTEMPT_START_TURN)
async def start_turn(call: Call, request: carrying.StartTurn) -> carrying.Turn:
    run = call.db.get(RUNS, _held(call, call.db, request).run)
    require_unsent(run)
    commit_intent = await call.work.carrying.starter.prepare_turn(run)

    def change(tx: Transaction) -> carrying.Turn:
        _held(call, tx, request)
        return commit_intent(tx)

    return call.commit(change)


@fences_retry(ops.ATTEMPT_START_TURN)
def _turn_is_still_held(call: Call, request: carrying.StartTurn, first: carrying.Turn) -> None:
    _held(call, call.db, request)


@handles(ops.ATTEMPT_ATTACH_SESSION)
async def attach_session(call: Call, request: carrying.AttachSession) -> Done:
    def change(tx: Transaction) -> Done:
        tx.update(SESSIONS, _held(call, tx, request).thread, session=request.session)
        return Done()

    return call.commit(change)


@handles(ops.ATTEMPT_OBSERVE)
async def observe(call: Call, request: carrying.Observe) -> carrying.Checkpoint:
    return call.commit(
        lambda tx: commit_batch(tx, call.work.observer, _held(call, tx, request), request)
    )


@handles(ops.ATTEMPT_WAIT)
async def wait(call: Call, request: carrying.WaitForOrders) -> carrying.Orders:
    with call.work.store.transaction() as tx:
        attempt = _held(call, tx, request)
        leases.renew(tx, tx.get(RUNS, attempt.run))

    def orders() -> carrying.Orders:
        return views.orders_for(call.db, _held(call, call.db, request), request.requests)

    def has_orders() -> bool:
        return (now := orders()).stop or bool(now.decisions)

    await until(call.work.store, has_orders, request.timeout, ("thread", attempt.thread))
    return orders()


@handles(ops.ATTEMPT_SETTLE)
async def settle(call: Call, request: carrying.Settle) -> Run:
    def change(tx: Transaction) -> Run:
        run = tx.get(RUNS, _held(call, tx, request).run)
        outcome = "cut" if request.outcome == "interrupted" else request.outcome
        call.work.turns.end(
            tx, run, outcome, _problem_of(request, started=run.status != "starting")
        )
        return call.work.run_view(run.id)

    run = call.commit(change)
    while call.db.get(RUNS, run.id).status in LIVE:
        await call.work.store.waiters.wait(("thread", run.thread))
    return call.amend(call.work.run_view(run.id))


def _own_thread(call: Call, db: Reader, reference: str) -> str:
    thread = find_thread(db, reference)
    require_carried_by(thread, call.actor)
    return thread.id


def _held(call: Call, db: Reader, request: carrying.Fenced) -> AttemptRow:
    return call.work.carrying.require_carrier(db, call.actor, request.attempt, request.epoch)


def _problem_of(request: carrying.Settle, *, started: bool) -> Problem | None:
    if request.outcome == "interrupted":
        message = request.error or "The carrier's agent went away."
        return Problem(code=Code.AGENT_EXITED, message=message)
    if request.outcome == "failed" or not started:
        unsaid = "The carrier gave no reason." if started else "The carrier started no turn."
        return Problem(code=Code.AGENT_FAILED, message=request.error or unsaid)
    return None
