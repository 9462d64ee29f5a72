"""Cuts, kills and restores lose and repeat nothing."""

import asyncio
import json

from tests.nodes.far_node import (
    carry,
    close_next,
    emptied,
    node_is,
    notes_in,
    open_inbox,
    reaches,
    settled,
)
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.host.ssh.client import SshPipe
from treadle_engine.store.backups import restore_backup
from treadle_engine.work.nodes import wire
from treadle_engine.work.nodes.link import Link
from treadle_engine.work.nodes.reception import Reception


class LostAnswers:
    """Cuts the wire in place of passing an answer on, which its sender has committed by then."""

    def __init__(self, machine, monkeypatch):
        self.armed = False
        receive, send = SshPipe.receive, SshPipe.send

        def swallows(line):
            if self.armed and json.loads(line)["kind"] == "answer":
                self.armed = False
                machine.cut()
                return True
            return False

        async def lossy_receive(pipe):
            line = await receive(pipe)
            if swallows(line):
                while True:
                    await receive(pipe)
            return line

        async def lossy_send(pipe, line):
            if not swallows(line):
                await send(pipe, line)

        monkeypatch.setattr(SshPipe, "receive", lossy_receive)
        monkeypatch.setattr(SshPipe, "send", lossy_send)


async def come_back(world, machine):
    machine.restore()
    assert (await world.call("node.connect", node="box")).state == "online"


async def test_a_lost_acknowledgement_and_a_kill_repeat_nothing(world, far, machine, monkeypatch):
    answers = LostAnswers(machine, monkeypatch)
    await far.link(world)
    thread = await far.thread()
    address = f"thread:{thread}@box"
    await open_inbox(far, thread, "laptop")

    answers.armed = True
    first = await world.call("inbox.send", address=address, text="one")
    await node_is(world, "box", "offline")
    assert await notes_in(far, thread) == ["one"]
    assert (await world.call("note.show", note=first.id)).crossing.stage == "sent"
    assert (await refusal(world.call("note.withdraw", note=first.id))).code == "conflict"
    later = [
        await world.call("inbox.send", address=address, text=each) for each in ("two", "three")
    ]
    await far.kill()
    await come_back(world, machine)
    await reaches(world, later[-1], "accepted")
    assert await notes_in(far, thread) == ["one", "two", "three"]

    fence = await carry(far, thread)
    answers.armed = True
    await close_next(far, fence, "Uno")
    assert (await settled(world, first)).reply == "Uno"
    await node_is(far, "laptop", "offline")
    await close_next(far, fence, "Dos")
    await far.call("thread.delete", thread=thread)
    queued = (await far.call("node.outbox")).items
    assert [(each.text, each.may_have_left) for each in queued] == [("Uno", True), ("Dos", False)]

    await come_back(world, machine)
    await emptied(far)
    assert [(await settled(world, each)).reply for each in later] == ["Dos", None]


def let_news_overtake_acceptance(monkeypatch):
    """Both come at once for a note that was left before, and either may be stored first."""
    heard, ask, hear = asyncio.Event(), Link.ask, Reception._hear

    async def ask_slowly(link, question):
        answer = await ask(link, question)
        if isinstance(question, wire.Leave):
            await heard.wait()
        return answer

    def hear_and_tell(reception, news):
        hear(reception, news)
        heard.set()

    monkeypatch.setattr(Link, "ask", ask_slowly)
    monkeypatch.setattr(Reception, "_hear", hear_and_tell)


async def test_a_restore_on_either_side_loses_and_repeats_nothing(
    world, far, machine, tmp_path, monkeypatch
):
    await far.link(world)
    thread = await far.thread()
    address = f"thread:{thread}@box"
    await open_inbox(far, thread, "laptop")

    machine.cut()
    await node_is(world, "box", "offline")
    note = await world.call("inbox.send", address=address, text="one")
    await world.call("engine.backup", path=str(tmp_path / "near.db"))
    await come_back(world, machine)
    await reaches(world, note, "accepted")
    await close_next(far, await carry(far, thread), "Uno")
    await emptied(far)

    await world.stop()
    restore_backup(world.home, tmp_path / "near.db", world.clock.now())
    let_news_overtake_acceptance(monkeypatch)
    await world.start()
    assert (await refusal(world.call("note.withdraw", note=note.id))).code == "conflict"
    assert (await settled(world, note)).reply == "Uno"
    assert await notes_in(far, thread) == ["one"]

    await far.call("engine.backup", path=str(machine.disk / "far.db"))
    await reaches(world, await world.call("inbox.send", address=address, text="two"), "accepted")
    await far.stop()
    await node_is(world, "box", "asleep")
    restore_backup(far.data, machine.here(machine.disk / "far.db"), world.clock.now())
    # The link has not started it again, and the next note does.
    assert far.engines() == []
    await reaches(world, await world.call("inbox.send", address=address, text="three"), "accepted")
    assert await notes_in(far, thread) == ["one", "two", "three"]


async def test_an_engine_killed_while_it_sends_goes_on_in_order(world, far, machine):
    await far.link(world)
    thread = await far.thread()
    await open_inbox(far, thread, "laptop")
    machine.cut()
    await node_is(world, "box", "offline")
    texts = [f"note {number}" for number in range(100)]
    for text in texts:
        await world.call("inbox.send", address=f"thread:{thread}@box", text=text)
    await world.stop()

    await world.start_process()
    machine.restore()
    await world.call("node.connect", node="box")
    await eventually(lambda: notes_in(far, thread))
    await world.kill_process()
    await world.start()
    await emptied(world)
    assert await notes_in(far, thread) == texts
