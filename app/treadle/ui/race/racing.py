"""A race from its start to its winner, as the window leads through it."""

from functools import partial
from typing import TYPE_CHECKING

from treadle.ui import on_demand, wording
from treadle.ui.thread.desk import Desk
from treadle.ui.work.acts import ask_to_act
from treadle_engine.contracts import operations
from treadle_engine.contracts.races import FinishRace, Race, ShowRace

if TYPE_CHECKING:
    from treadle.ui.workbench import Workbench


class Racing:
    def __init__(self, bench: "Workbench") -> None:
        self._bench = bench
        self._link = bench.link

    def start(self, desk: Desk) -> None:
        if (thread := desk.open_thread) and (composer := desk.page.composer):
            asking = on_demand.ask_to_race(self._link, desk, thread, composer.draft, self._follow)
            self._link.spawn(asking, desk)

    def compare(self, desk: Desk, race_id: str | None = None) -> None:
        """By default the race of the desk's thread."""
        if race_id := race_id or (desk.open_thread.race if desk.open_thread else None):
            self._link.spawn(self._compare(desk, race_id), desk)

    def _follow(self, race: Race) -> None:
        for entry in race.entries:
            self._bench.overview.include(entry.thread)
        self._bench.show_item(race.entries[0].thread.id)

    async def _compare(self, desk: Desk, race_id: str) -> None:
        race = await self._link.call(operations.RACE_SHOW, ShowRace(race=race_id))
        sheet = on_demand.ComparisonSheet(self._link, desk, race)
        sheet.review_requested.connect(self._review)
        sheet.land_requested.connect(partial(self._land, race_id))
        sheet.keep_requested.connect(partial(self._keep, race_id))
        sheet.open()

    def _review(self, thread_id: str) -> None:
        self._bench.come_forward()
        self._bench.show_thread(thread_id)
        self._bench.desk.show_changes()

    def _land(self, race_id: str, thread_id: str) -> None:
        self._bench.come_forward()
        self._bench.show_thread(thread_id)
        keep = partial(self._keep, race_id, thread_id)
        ask_to_act(self._link, self._bench, thread_id, "land", keep)

    def _keep(self, race_id: str, thread_id: str) -> None:
        self._link.spawn(self._finish(race_id, thread_id), self._bench)

    async def _finish(self, race_id: str, winner: str) -> None:
        before = set(self._bench.overview.threads) - {winner}
        if self._bench.open_thread and self._bench.open_thread.race == race_id:
            self._bench.show_thread(winner)
        request = FinishRace(race=race_id, winner=winner)
        race = await self._link.call(operations.RACE_FINISH, request)
        if losers := [entry.thread.id for entry in race.entries if entry.thread.id in before]:
            others = wording.counted(len(losers), "other thread")
            self._bench.archiver.offer_undo(losers[0], f"Archived {others} of the race")
