"""“Send when that thread passes”: whether a run has ended with passing checks."""

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.runs import LIVE
from treadle_engine.relay.sending.holding import RUN_DELETED
from treadle_engine.store.tables import RUNS, THREADS, RunRow
from treadle_engine.store.transaction import Reader
from treadle_engine.work.checks import trust
from treadle_engine.work.reach import if_in_reach
from treadle_engine.work.thread_rows import kept_thread
from treadle_engine.work.workshop import Workshop


def awaited_run(db: Reader, run_id: str) -> RunRow | None:
    """A run that was edited in the queue goes on as the one that took its place."""
    run = db.find(RUNS, run_id)
    while run and run.number is None and run.status == "cancelled":
        edited = db.first(RUNS, RUNS.c.thread == run.thread, RUNS.c.follows == run.id)
        if edited is None:
            break
        run = edited
    return run if run and kept_thread(db, run.thread) else None


async def require_possible(work: Workshop, run_id: str) -> None:
    """Refuse at once to wait for what cannot happen."""
    run = _require_run(work.store.db, run_id)
    thread = work.store.db.get(THREADS, run.thread)
    config = await work.checks.config_of(thread)
    if obstacle := trust.obstacle(config, thread.project):
        raise _failed(f"There are no checks to wait for. {obstacle.message}")
    if not config.checks:
        raise _failed(
            "The project has no checks to wait for. Add some, or send it without waiting."
        )
    if config.trust == "on_demand" and run.status in LIVE:
        raise _failed(
            "The project's checks run only on demand, so none will follow that run. "
            "Let them run after each change, or send it without waiting."
        )
    await has_passed(work, run_id)


async def has_passed(work: Workshop, run_id: str) -> bool:
    """False while it is open. Raises once it cannot pass, in words that hold no content."""
    run = _require_run(work.store.db, run_id)
    if run.status in LIVE:
        return False
    if run.status != "succeeded":
        ending = {"failed": "failed", "cancelled": "was stopped or dropped"}
        raise _failed(f"The run that it waited for {ending.get(run.status, 'was cut off')}.")
    checks = work.checks.of_run(run)
    if any(check.status in ("queued", "running") for check in checks):
        return False
    if not checks:
        raise _failed(
            "No checks ran after the run that it waited for: that changed no file, "
            "or the project's checks do not run by themselves."
        )
    for status, fate in (("failed", "failed"), ("skipped", "was skipped")):
        if names := [check.name for check in checks if check.status == status]:
            raise _failed(f"The check “{names[0]}” {fate}.")
    with if_in_reach():
        return await _still_holds(work, run)
    return False


async def _still_holds(work: Workshop, run: RunRow) -> bool:
    """False while the run's host cannot tell. Its return is news, which asks again."""
    [weighed] = await work.checks.with_staleness([work.run_view(run.id)])
    if any(check.unverified for check in weighed.checks):
        return False
    if names := [check.name for check in weighed.checks if check.stale]:
        raise _failed(f"The check “{names[0]}” is stale: the files have changed since it began.")
    config = await work.checks.config_of(work.store.db.get(THREADS, run.thread))
    ran = {(check.name, check.command) for check in weighed.checks}
    if names := [name for name, command in config.checks.items() if (name, command) not in ran]:
        raise _failed(f"The check “{names[0]}” did not run.")
    return True


def _require_run(db: Reader, run_id: str) -> RunRow:
    if run := awaited_run(db, run_id):
        return run
    raise _failed(RUN_DELETED)


def _failed(message: str) -> TreadleError:
    return TreadleError(Code.CONDITION_FAILED, message)
