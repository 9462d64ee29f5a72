"""The course of the campaign: mixed work goes on while engines are killed and the disk fails."""

import asyncio
import statistics
import sys
import time
import traceback
from contextlib import asynccontextmanager
from random import Random

from tests.campaign import audit, disk
from tests.campaign.engines import PATIENCE_SECONDS, Engines
from tests.campaign.git_work import Archives, Base, Landings
from tests.campaign.ledger import OTHER, STUCK, WORK, Ledger
from tests.campaign.talk import Approvals, Relays, Sends
from tests.campaign.user import User
from tests.support.repositories import make_repository
from treadle_engine.contracts.errors import Code

KINDS = ("sends", "approvals", "relays", "landings", "archives")
START_UP = "start-up"

_AT_ONCE = 3
_SHARE_IN_START_UP = 0.15
_SHARE_WITH_GIT = 0.3
_MEAN_LIFE_SECONDS = 0.55
# A restart would free a stuck run, so every so often one engine must finish all the work.
_KILLS_BETWEEN_RESTS = 50
_KILLS_PER_DISK_ROUND = 250
_TROUBLE_SECONDS = 2


class Campaign:
    def __init__(self, folder, seed, sabotage=None):
        self.folder = folder
        self.random = Random(seed)
        self.ledger = Ledger(folder)
        self.engines = Engines(folder, self.ledger, sabotage)
        self.user = User(self.engines, self.ledger, Random(f"user {seed}"))
        self.kills = 0
        self._work = {}
        self._busy = {}
        self._is_resting = True
        self._start_seconds = []
        self._audited = 0

    async def run(self, kills):
        """It stops at the first rest that shows a fault, and leaves things as they are."""
        try:
            await self._prepare()
            await self._kill(kills)
            if not self.ledger.has_faults:
                await self._fail_disk(rounds=1 + kills // _KILLS_PER_DISK_ROUND)
        except Exception:
            self.ledger.fault(OTHER, "The campaign", traceback.format_exc())
        finally:
            await self.close()
        if not self.ledger.has_faults:
            self._require_enough_work(kills)

    async def close(self):
        self._give_up_work()
        await self.engines.close()
        audit.check_agents_log(self.ledger)
        self.engines.check_log()

    async def begin(self):
        """Returns the project that agents are talked to in."""
        await self.start()
        await self.user.add_agent()
        root = make_repository(self.folder / "talk")
        return (await self.user.call("project.add", path=str(root))).id

    async def start(self):
        began = time.monotonic()
        if refusal := await self.engines.start():
            raise AssertionError(f"The engine would not start: {refusal}")
        self._start_seconds.append(time.monotonic() - began)

    async def _prepare(self):
        user, project = self.user, await self.begin()
        plain = await Base(user, self.folder / "plain").make()
        checked = await Base(user, self.folder / "checked", has_checks=True).make()
        self._work = {
            "sends": Sends(user, project),
            "approvals": Approvals(user, project),
            "relays": Relays(user, project),
            "landings": Landings(user, plain, checked),
            "archives": await Archives(user, self.folder / "archived").make(),
        }
        await self._do_one_of_each()
        self.ledger.done.clear()
        await self.engines.stop()
        self._start_seconds.clear()
        await self.start()

    # Work.

    def _go_on(self):
        self._is_resting = False
        while len(self._busy) < _AT_ONCE:
            self._take_up(self.random.choice([kind for kind in KINDS if kind not in self._busy]))

    def _give_up_work(self):
        self._is_resting = True
        for task in self._busy.values():
            task.cancel()

    def _take_up(self, kind):
        self._busy[kind] = asyncio.create_task(self._do(kind))

    async def _do(self, kind):
        try:
            went_whole_way = await self._work[kind].once()
            self.ledger.done[kind] += went_whole_way
        except Exception:
            self.ledger.fault(OTHER, f"One of the {kind}", traceback.format_exc(limit=-4))
            self._is_resting = True
        del self._busy[kind]
        if not self._is_resting:
            self._go_on()

    async def rest(self, patience=PATIENCE_SECONDS, *, check_all=False):
        """Lets the running engine finish all that was begun, and goes through the books."""
        self._is_resting = True
        if self._busy:
            await asyncio.wait(self._busy.values(), timeout=patience)
        if self._busy:
            for subject, state in (self.user.awaited or self.user.unanswered).items():
                self.ledger.fault(STUCK, subject, state)
            self.ledger.fault(OTHER, "Work", f"did not end in {patience} s: {list(self._busy)}")
        messages = list(self.ledger.messages.values())
        async with asyncio.timeout(10 * PATIENCE_SECONDS):
            await audit.check_runs(self.user, messages[0 if check_all else self._audited :])
            await audit.check_store(self.user)
        self._audited = len(messages)
        audit.check_agents_log(self.ledger)
        self.engines.check_log()

    def _require_enough_work(self, kills):
        for kind in KINDS:
            if self.ledger.done[kind] < 1 + kills // 50:
                self.ledger.fault(OTHER, f"Too few {kind}", "were done to show anything")
        for kind in (*KINDS, START_UP):
            if self.ledger.in_flight[kind] < kills // 40:
                self.ledger.fault(OTHER, f"Too few kills met {kind}", "to show anything")

    # Kills.

    async def _kill(self, kills):
        while self.kills < kills and not self.ledger.has_faults:
            self._go_on()
            await self._live_a_while()
            await self._kill_engine()
            while self.kills < kills and self.random.random() < _SHARE_IN_START_UP:
                self.engines.begin()
                usual = statistics.median(self._start_seconds[-9:])
                await asyncio.sleep(self.random.uniform(0, usual))
                self.ledger.in_flight[START_UP] += not self.engines.has_started
                await self._kill_engine()
            await self.start()
            if self.kills // _KILLS_BETWEEN_RESTS > self.ledger.seen["rests"]:
                await self.rest()
                self.ledger.seen["rests"] += 1
                print(f"{self.kills} kills, {dict(self.ledger.done)}", file=sys.stderr)
        await self.rest()

    async def _live_a_while(self):
        await asyncio.sleep(self.random.expovariate(1 / _MEAN_LIFE_SECONDS))

    async def _kill_engine(self):
        if self.engines.is_up.is_set():
            self.ledger.in_flight.update(self._busy.keys())
            self.ledger.in_flight["unanswered changes"] += bool(self.user.unanswered)
        self.ledger.note(f"SIGKILL, with {list(self._busy)} under way")
        await self.engines.kill(with_git=self.random.random() < _SHARE_WITH_GIT)
        self.kills += 1
        self.ledger.moment = f"after kill {self.kills}"
        for base in self._work["landings"].bases:
            base.require_whole()

    # The disk.

    async def _fail_disk(self, rounds):
        await self.engines.stop()
        with disk.on_tmpfs(self.engines.home):
            try:
                await self.start()
                for trouble in (disk.full, disk.read_only) * rounds:
                    for meet in (self._meet_in_mid_work, self._meet_at_start):
                        await meet(trouble)
                        await self.rest()
                        if self.ledger.has_faults:
                            return
                self.ledger.moment = "at the end"
                await self._do_one_of_each()
            finally:
                self._give_up_work()
                await self.engines.stop()

    async def _meet_in_mid_work(self, trouble):
        """The same engine must go on afterwards."""
        self._go_on()
        await self._live_a_while()
        async with self._troubled(trouble, "in mid-work"):
            await asyncio.sleep(_TROUBLE_SECONDS)

    async def _meet_at_start(self, trouble):
        self._go_on()
        await self._live_a_while()
        await self.engines.kill()
        async with self._troubled(trouble, "at start"):
            refusal = await self.engines.start()
            self.ledger.note(f"refusal: {refusal}")
            if refusal is None:
                await asyncio.sleep(_TROUBLE_SECONDS)
            elif refusal[0] != Code.STORE_FAILED or str(self.engines.home) not in refusal[1]:
                self.ledger.fault(OTHER, "The refusal to start", f"hides the cause: {refusal}")
        if refusal:
            self.ledger.seen["starts refused for the disk"] += 1
            await self.start()

    @asynccontextmanager
    async def _troubled(self, trouble, when):
        name = f"{trouble.__name__.replace('_', '-')} disk {when}"
        self.ledger.done[name] += 1
        self.ledger.moment = f"with {name} {self.ledger.done[name]}"
        self.user.disk_troubles += 1
        async with trouble(self.engines.home):
            yield
        self.user.disk_troubles += 1

    async def _do_one_of_each(self):
        before = self.ledger.done.copy()
        for kind in KINDS:
            self._take_up(kind)
        await self.rest(check_all=True)
        for kind in KINDS:
            if self.ledger.done[kind] == before[kind]:
                self.ledger.fault(OTHER, f"One of the {kind}", "failed with nothing in its way")
        for lock in self.folder.glob("*/.git/**/*.lock"):
            self.ledger.fault(WORK, str(lock), "was left")
