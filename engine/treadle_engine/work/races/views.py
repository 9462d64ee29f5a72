"""Races as clients see them."""

from typing import TYPE_CHECKING

from treadle_engine.contracts.races import Race, RaceEntry
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import JOBS, RUNS, RunRow, ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import runs
from treadle_engine.work.agents import title_of
from treadle_engine.work.races.rows import threads_of
from treadle_engine.work.races.tables import RACES

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


def describe_race(work: "Workshop", race: str, missing: set[str]) -> Race:
    db = work.store.db
    row, threads = db.get(RACES, race), threads_of(db, race)
    return Race(
        id=row.id,
        project=row.project,
        text=row.text,
        entries=[_entry(work, thread, missing) for thread in threads],
        winner=next((thread.id for thread in threads if thread.id == row.winner), None),
        started_at=moment(row.started_at),
    )


async def with_staleness(work: "Workshop", race: Race) -> Race:
    latest = [entry.run for entry in race.entries if entry.run]
    fresh = {run.thread: run for run in await work.checks.with_staleness(latest)}
    entries = [each.model_copy(update={"run": fresh.get(each.thread.id)}) for each in race.entries]
    return race.model_copy(update={"entries": entries})


def _entry(work: "Workshop", thread: ThreadRow, missing: set[str]) -> RaceEntry:
    db, now = work.store.db, work.store.clock.now()
    own = db.all(RUNS, RUNS.c.thread == thread.id, order=RUNS.c.ordinal)
    started = [run for run in own if run.number is not None]
    # A follow-up that still waits, or was dropped, has nothing to compare.
    latest = max(started, key=lambda run: run.number or 0) if started else own[-1]
    landings = (JOBS.c.thread == thread.id, JOBS.c.kind == "land", JOBS.c.status == "succeeded")
    return RaceEntry(
        thread=work.thread_view(thread.id, missing),
        agent=title_of(db, thread),
        run=work.run_view(latest.id),
        seconds=sum(_seconds(db, run, now) for run in started),
        landed=db.first(JOBS, *landings) is not None,
    )


def _seconds(db: Reader, run: RunRow, now: float) -> float:
    start, receipt = runs.start_of(db, run), runs.receipt_of(db, run)
    if start is None or run.status == "queued":
        return 0
    end = (receipt.body.turn_ended_at or receipt.at) if receipt else now
    return max(0, end - start.at)
