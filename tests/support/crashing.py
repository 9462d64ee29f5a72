"""Plays a scenario in an engine of its own, which SIGKILLs itself at a chosen step.

    async def scenario(victim, thread):      # at the top level of a module
        victim.arm(victim.host, "prompt")    # from here on, steps count
        await victim.call("thread.send", thread=thread, text="hi")

    steps = await crash(world, 3, scenario, thread)

A step is the moment before or after a commit, or before or after an armed coroutine method. It is
chosen by its number or its name. A scenario that returns dies at the step "end".
"""

import asyncio
import itertools
import os
import signal
from contextlib import contextmanager

from tests.support.forks import fork
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.operations import find_operation
from treadle_engine.engine import Engine
from treadle_engine.store.store import Store


class Victim:
    def __init__(self, engine, fatal_step, log):
        self.engine = engine
        self.host = engine.work.hosts.local
        self._fatal_step = fatal_step
        self._log = log
        self._numbers = itertools.count(1)

    async def call(self, name, /, **fields):
        operation = find_operation(name)
        return await self.engine.call(USER, operation, operation.request(**fields))

    def step(self, name):
        with self._log.open("a") as log:
            print(name, file=log)
        if name == "end" or self._fatal_step in (next(self._numbers), name):
            os.kill(os.getpid(), signal.SIGKILL)

    def arm(self, owner=None, *methods):
        """Commits become steps, and so do these methods of an object or a class."""
        self.engine.work.store.transaction = self._transaction
        for name in methods:
            setattr(owner, name, self._stepping(name, getattr(owner, name)))

    def _stepping(self, name, method):
        async def run(*arguments, **options):
            self.step(f"before {name}")
            result = await method(*arguments, **options)
            self.step(f"after {name}")
            return result

        return run

    @contextmanager
    def _transaction(self):
        with Store.transaction(self.engine.work.store) as tx:
            yield tx
            if tx.published:
                tx.effects.insert(0, lambda: self.step("after commit"))
                self.step("before commit")


async def crash(world, step, scenario, *arguments):
    """Returns the steps that were passed. The world's own engine must be stopped."""
    log = world.folder / "steps"
    log.write_text("")
    victim = fork(os.environ, _live, world.home, log, step, scenario, arguments)
    await asyncio.to_thread(victim.join)
    assert victim.exitcode == -signal.SIGKILL
    return log.read_text().splitlines()


def _live(home, log, step, scenario, arguments):
    async def play():
        async with Engine.running(home) as engine:
            victim = Victim(engine, step, log)
            await scenario(victim, *arguments)
            victim.step("end")

    asyncio.run(play())
