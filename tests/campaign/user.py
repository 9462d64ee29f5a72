"""The campaign's user: calls the API as a careful client does, and sees each message through."""

import asyncio
import itertools
import sys
from pathlib import Path

from tests.campaign.ledger import APPROVALS, OTHER
from treadle_engine.contracts.base import Mutation
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operations import find_operation
from treadle_engine.contracts.runs import LIVE

_AGENT = Path(__file__).with_name("agent.py")
_LOOK_SECONDS = 0.2


class User:
    def __init__(self, engines, ledger, random):
        self.ledger = ledger
        self.random = random
        self.unanswered = {}
        """The operation of each change that has had no reply yet, by its key."""
        self.awaited = {}
        """How each run or job that is being waited for was last seen."""
        self.disk_troubles = 0
        """Odd while the disk is full or read-only."""
        self._engines = engines
        self._numbers = itertools.count(1)

    def new_name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def had_trouble_since(self, mark):
        return self.disk_troubles != mark or self.disk_troubles % 2 == 1

    async def call(self, name, /, **fields):
        """Until it is answered, with one key throughout."""
        operation, key = find_operation(name), None
        if issubclass(operation.request, Mutation):
            key = fields["key"] = self.new_name("key")
            self.unanswered[key] = name
            self.ledger.note(f"{name} {fields}")
        try:
            return await self._until_answered(operation, operation.request(**fields), key)
        finally:
            self.unanswered.pop(key, None)

    async def _until_answered(self, operation, request, key):
        tries = 0
        while True:
            await self._engines.is_up.wait()
            if (connection := self._engines.connection) is None:
                continue
            tries += 1
            self.ledger.seen["changes tried again with the same key"] += bool(key and tries == 2)
            mark = self.disk_troubles
            try:
                return await connection.call(operation, request)
            except TreadleError as error:
                if error.code == Code.ENGINE_UNAVAILABLE:
                    await asyncio.sleep(0.01)
                elif self.had_trouble_since(mark):
                    self.ledger.note(f"{operation.name} was refused: {error.message}")
                    self.ledger.seen["calls refused for the disk"] += 1
                    await asyncio.sleep(_LOOK_SECONDS)
                else:
                    raise

    async def add_agent(self):
        command = [sys.executable, "-I", "-S", str(_AGENT), str(self.ledger.agents_log)]
        await self.call("agent.add", name="campaign", protocol="acp", command=command)

    async def new_thread(self, project, **settings):
        return await self.call("thread.new", project=project, agent="campaign", **settings)

    async def send(self, thread, task):
        name = self.new_name("m")
        run = await self.call("thread.send", thread=thread, text=f"Message {name}: {task}.")
        return self.ledger.acknowledge(name, thread, run.id)

    async def see_through(self, message):
        """Returns how its last run ended."""
        run = await self._ended(next(reversed(message.runs)))
        message.runs[run.id] = run.status
        self.ledger.seen[f"runs {run.status}"] += 1
        has_arrived = self.ledger.heard("received", message.name)
        if run.status != "succeeded" and not self._is_excused(run.error):
            self.ledger.fault(OTHER, f"Run {run.id}", f"is {run.status}: {run.error}")
        if run.status == "uncertain":
            again = await self._reconcile(run, "arrived" if has_arrived else "resend")
        elif run.status == "failed" and not has_arrived and self.disk_troubles:
            self.ledger.seen["runs that the disk failed, and were sent again"] += 1
            await self.wait_for_disk()
            again = await self.call("thread.send", thread=run.thread, text=run.text)
        else:
            again = None
        if again is None:
            return run.status
        message.runs[again.id] = None
        return await self.see_through(message)

    async def _reconcile(self, run, option):
        """Returns the run that repeats it, if one does."""
        doubts = await self.actions(run.thread, "reconcile")
        [doubt] = [action for action in doubts if action.run == run.id]
        await self.call("action.resolve", action=doubt.id, option=option)
        runs = await self.runs_of(run.thread) if option == "resend" else []
        return next((each for each in runs if each.follows == run.id), None)

    def _is_excused(self, error):
        """By a kill, or by a failure of the disk that it names."""
        blames_disk = error and self.disk_troubles and str(self._engines.home) in error.message
        return blames_disk or (error and error.code == Code.ENGINE_STOPPED)

    async def wait_for_disk(self):
        while self.disk_troubles % 2:
            await asyncio.sleep(_LOOK_SECONDS)

    async def runs_of(self, thread):
        page = await self.call("run.list", thread=thread)
        runs = page.items
        while page.next_cursor:
            page = await self.call("run.list", thread=thread, cursor=page.next_cursor)
            runs = runs + page.items
        return runs

    async def actions(self, thread, kind):
        page = await self.call("action.list", thread=thread)
        return [action for action in page.items if action.kind == kind]

    async def _ended(self, run_id):
        while (
            run := await self.call("run.wait", run=run_id, timeout=_LOOK_SECONDS)
        ).status in LIVE:
            self.awaited[f"Run {run_id}"] = f"is {run.status} in {run.thread}. {run.hold or ''}"
            if run.status == "waiting":
                for action in await self.actions(run.thread, "approval"):
                    await self._decide(action)
            elif run.hold and run.hold.reason == "held":
                await self.call("thread.resume", thread=run.thread)
        self.awaited.pop(f"Run {run_id}", None)
        return run

    async def _decide(self, action):
        """Then the other way too, as from a second window, which must be refused."""
        options = self.random.sample(["allow", "deny"], 2)
        self.ledger.decisions[action.command] = options[0]
        if await self._resolves(action, options[0]) and await self._resolves(action, options[1]):
            self.ledger.fault(APPROVALS, f"Approval {action.id}", "was decided twice")

    async def _resolves(self, action, option):
        try:
            await self.call("action.resolve", action=action.id, option=option)
        except TreadleError as error:
            if error.code != Code.CONFLICT:
                raise
            return False
        return True
