"""Operations on races."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.races import FinishRace, Race, ShowRace, StartRace
from treadle_engine.store.tables import THREADS
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.lifecycle import marks
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.races.rows import find_race, threads_of
from treadle_engine.work.races.start import admit, lined_up
from treadle_engine.work.races.tables import RACES
from treadle_engine.work.races.views import describe_race, with_staleness
from treadle_engine.work.thread_rows import find_thread

handles = Handlers()


@handles(ops.RACE_START)
async def start(call: Call, request: StartRace) -> Race:
    def change(tx: Transaction) -> Race:
        return describe_race(call.work, admit(tx, line_up, request, call.actor), set())

    async with lined_up(call.work, request, call.actor) as line_up:
        return call.commit(change)


@handles(ops.RACE_SHOW)
async def show(call: Call, request: ShowRace) -> Race:
    race = find_race(call.db, request.race).id
    missing = await call.work.missing_workspaces(*threads_of(call.db, race))
    return await with_staleness(call.work, describe_race(call.work, race, missing))


@handles(ops.RACE_FINISH)
async def finish(call: Call, request: FinishRace) -> Race:
    race = find_race(call.db, request.race).id
    missing = await call.work.missing_workspaces(*threads_of(call.db, race))

    def change(tx: Transaction) -> Race:
        winner = find_thread(tx, request.winner)
        if winner.race != race:
            raise TreadleError(Code.INVALID, "That thread is not in this race.")
        tx.update(RACES, race, winner=winner.id)
        tx.publish("thread", winner.id)
        # The user may change their mind, and choose one that an earlier finish archived.
        marks.unarchive(tx, THREADS.c.id == winner.id, call.actor)
        others = (THREADS.c.race == race) & (THREADS.c.id != winner.id)
        call.work.lifecycle.archive(tx, others, call.actor)
        return describe_race(call.work, race, missing)

    return await with_staleness(call.work, call.commit(change))
