"""An engine that sends two messages and SIGKILLs itself at a chosen step of the first one's way.

    python -m tests.faults.crashing_engine HOME THREAD ACKNOWLEDGED STEP FIRST SECOND

A step is the moment before or after a commit, or before or after a command to the host. STEP is
its number, or its name. Each step's name is printed as it is passed.
"""

import asyncio
import itertools
import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

from treadle_engine.contracts.access import USER
from treadle_engine.contracts.operations import find_operation
from treadle_engine.engine import Engine
from treadle_engine.store.store import Store

HOST_COMMANDS = ("snapshot", "open_session", "prompt", "answer", "changes")


def arm(engine, fatal_step):
    numbers = itertools.count(1)

    def step(name):
        print(name, flush=True)
        if fatal_step in (str(next(numbers)), name):
            os.kill(os.getpid(), signal.SIGKILL)

    def stepping(name, command):
        async def run(*arguments):
            step(f"before {name}")
            result = await command(*arguments)
            step(f"after {name}")
            return result

        return run

    store, host = engine.work.store, engine.work.host

    @contextmanager
    def transaction():
        with Store.transaction(store) as tx:
            yield tx
            if tx.published:
                tx.effects.insert(0, lambda: step("after commit"))
                step("before commit")

    store.transaction = transaction
    for name in HOST_COMMANDS:
        setattr(host, name, stepping(name, getattr(host, name)))

    receive = host.receive

    async def receive_until_proof():
        batches = await receive()
        if any(event.type == "message_arrived" for batch in batches for event in batch.events):
            step("proof in hand")
        return batches

    host.receive = receive_until_proof


async def main(home, thread, acknowledged, fatal_step, *texts):
    async with Engine.running(Path(home)) as engine:

        async def call(name, **fields):
            operation = find_operation(name)
            return await engine.call(USER, operation, operation.request(**fields))

        arm(engine, fatal_step)
        runs = []
        for text in texts:
            runs.append((await call("thread.send", thread=thread, text=text)).id)
            Path(acknowledged).write_text(" ".join(runs))
        while not (await call("run.wait", run=runs[0], timeout=0.01)).ended_at:
            for action in (await call("action.list")).items:
                await call("action.resolve", action=action.id, option="allow")
        print("receipt", flush=True)
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
