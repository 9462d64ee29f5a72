"""The engine on another machine, driven as its own user would."""

from tests.support.waiting import eventually
from tests.support.world import World
from treadle_engine.client.endpoint import read_endpoint
from treadle_engine.client.remote import connect
from treadle_engine.contracts.operations import find_operation


class FarNode:
    send, ended, do, items = World.send, World.ended, World.do, World.items

    def __init__(self, machine):
        self.machine = machine
        self.data = machine.here(machine.data)
        self._connection = self._endpoint = None

    async def link(self, world):
        """Linking starts its engine."""
        return await world.call("node.add", name="box", ssh="box", known_as="laptop")

    async def call(self, name, /, **fields):
        if self._connection is None or self._endpoint != read_endpoint(self.data):
            await self._detach()
            self._connection = await connect(self.data)
            self._endpoint = read_endpoint(self.data)
        operation = find_operation(name)
        return await self._connection.call(operation, operation.request(**fields))

    async def thread(self, agent=None):
        """By default one that the test carries."""
        project = await self.call("project.add", path=str(self.machine.workspace))
        if agent:
            return (await self.call("thread.new", project=project.id, agent=agent)).id
        return (await self.call("carrier.new_thread", project=project.id, agent="bot")).id

    def engines(self):
        return [each for each in self.machine.processes() if "serve" in each.info["cmdline"]]

    async def stop(self):
        await self.call("engine.shutdown")
        await eventually(lambda: not self.engines())

    async def kill(self):
        (engine,) = self.engines()
        engine.kill()
        await eventually(lambda: engine not in self.engines())

    async def close(self):
        try:
            if self.engines():
                report = await self.call("store.check")
                assert [each.examples for each in report.invariants if each.faults] == []
        finally:
            await self._detach()

    async def _detach(self):
        if self._connection:
            await self._connection.close()


async def open_inbox(engine, thread, node):
    grants = [{"grant": grant, "address": f"thread:{thread}"} for grant in ("send", "describe")]
    await engine.call("node.grant", node=node, grants=grants)
    await engine.call("inbox.allow", thread=thread, writers=[f"node:{node}"])


async def notes_in(engine, thread):
    return [note.text for note in (await engine.call("note.list", thread=thread)).items]


async def carry(engine, thread):
    """Start an attempt, and return the fields that fence its carrier's calls."""
    await engine.send(thread, "Work")
    attempt = (await engine.call("attempt.start", thread=thread)).attempt
    claimed = await engine.call("attempt.claim", attempt=attempt.id)
    return {"attempt": claimed.id, "epoch": claimed.epoch}


async def close_next(engine, fence, reply=None):
    note = (await engine.call("note.read", **fence)).note
    taken = fence | {"note": note.id, "digest": note.digest}
    if reply is None:
        return await engine.call("note.acknowledge", **taken)
    return await engine.call("note.reply", text=reply, **taken)


async def node_is(engine, name, state):
    seen = []

    async def reached():
        seen[:] = [await engine.call("node.show", node=name)]
        return seen[0] if seen[0].state == state else None

    return await eventually(reached, describe=lambda: seen)


async def reaches(caller, note, stage):
    seen = []

    async def reached():
        seen[:] = [await caller.call("note.show", note=note.id)]
        return seen[0] if seen[0].crossing.stage == stage else None

    return await eventually(reached, describe=lambda: seen)


async def settled(caller, note):
    shown = await caller.call("note.show", note=note.id, timeout=60)
    assert shown.crossing.settled, shown
    return shown


async def emptied(engine):
    async def is_empty():
        return not (await engine.call("node.outbox")).items

    await eventually(is_empty)
