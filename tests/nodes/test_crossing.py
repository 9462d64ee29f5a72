"""Notes and replies between two real engines, over a real sshd."""

import json

from tests.inbox.notes import carried_thread, claim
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
from tests.support.model_server import script
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.work.nodes import greeting


async def test_a_note_waits_for_an_offline_node_arrives_once_and_is_answered(
    world, far, machine, model_server, monkeypatch
):
    codex = machine.real_agent("codex", model_server)
    await far.link(world)
    await far.call("agent.enable", agent="codex")
    thread = await far.thread("codex")
    address = f"thread:{thread}@box"
    await open_inbox(far, thread, "laptop")
    card = await world.call("inbox.describe", address=address)
    assert (card.address, card.epoch, card.open, card.unknown) == (address, 2, True, None)

    machine.cut()
    await node_is(world, "box", "offline")
    stale = await world.call("inbox.describe", address=address)
    assert (stale.project, stale.epoch, stale.open) == (card.project, 2, None)
    assert "no link to box" in stale.unknown
    note = await world.call("inbox.send", address=address, text="Is staging green?")
    second = await world.call("inbox.send", address=address, text="Never mind")
    assert (note.crossing.stage, note.state) == ("queued", "pending")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "OUTBOX_NOTES", 2)
        assert (await refusal(world.call("inbox.send", address=address, text="x"))).code == "limit"
    assert (await world.call("note.withdraw", note=second.id)).crossing.stage == "withdrawn"

    world.clock.pass_awake(2 * limits.NOTE_FATE_SECONDS)
    await world.restart()
    await node_is(world, "box", "offline")
    assert [each.id for each in (await world.call("node.outbox")).items] == [note.id]
    assert world.engine.work.nodes.has_errands()
    assert await notes_in(far, thread) == []

    machine.restore()
    await reaches(world, note, "accepted")
    assert not world.engine.work.nodes.has_errands()
    assert (await refusal(world.call("note.withdraw", note=note.id))).code == "conflict"
    (arrived,) = (await far.call("note.list", thread=thread)).items
    assert (arrived.sender, arrived.text) == ("node:laptop", "Is staging green?")

    steps = codex.call_tool(
        "thread_send", thread="inbox", reply_to=arrived.id, text="Green since noon."
    )
    assert (await far.do(thread, script(*steps, {"text": "Done."}))).status == "succeeded"
    assert "The reply is filed" in str(model_server.tool_replies())
    answered = await settled(world, note)
    assert (answered.crossing.stage, answered.reply) == ("answered", "Green since noon.")
    heard = json.dumps(model_server.requests, ensure_ascii=False)
    assert "the linked Treadle node “laptop” left note" in heard
    await emptied(far)
    reply = (await far.items(thread, "post"))[-1]
    assert [(each.address, each.state) for each in reply.recipients] == [
        ("node:laptop", "delivered")
    ]
    assert (await far.call("store.rebuild")).repaired == []


async def test_each_node_admits_by_its_own_rules(world, far, machine, monkeypatch):
    await far.link(world)
    thread = await far.thread()
    there, address = f"thread:{thread}", f"thread:{thread}@box"

    async def refused(caller=world, **fields):
        note = await caller.call("inbox.send", address=address, text="Hello", **fields)
        shown = await settled(caller, note)
        assert (shown.state, shown.crossing.stage) == ("failed", "refused")
        assert shown.crossing.refusal.message in shown.status
        return shown.crossing.refusal

    # It starts with no rights, and being the user here gives it none there.
    assert (await refusal(world.call("inbox.describe", address=address))).code == "denied"
    assert f"treadle node allow laptop {thread}" in (await refused()).message
    await open_inbox(far, thread, "laptop")
    await far.call("inbox.allow", thread=thread, writers=["clients", "members"])
    assert "node:laptop is not among the inbox's writers" in (await refused()).message
    await open_inbox(far, thread, "laptop")
    assert (await refused(epoch=1)).code == "stale"
    assert (await refused(project="another")).code == "conflict"
    for wrong in ({"grant": "carry"}, {"grant": "send", "address": f"{there}@laptop"}):
        error = await refusal(far.call("node.grant", node="laptop", grants=[wrong]))
        assert error.code == "invalid"
    message = far.call("message.send", thread=thread, to=["node:laptop"], text="Hi")
    assert (await refusal(message)).code == "invalid"
    assert await notes_in(far, thread) == []

    # A client here needs the grant for that very address, and sees only its own notes.
    stranger = await world.client("stranger")
    ci = await world.client("ci", send=[address], describe=[address])
    for name, fields in (("inbox.describe", {}), ("inbox.send", {"text": "Hi"})):
        assert (await refusal(stranger.call(name, address=address, **fields))).code == "denied"
    read, taken, lost = [await ci.call("inbox.send", address=address, text=each) for each in "abc"]
    assert (await refusal(stranger.call("note.show", note=read.id))).code == "not_found"
    await reaches(ci, lost, "accepted")
    await close_next(far, await carry(far, thread))
    assert (await settled(ci, read)).state == "acknowledged"
    await far.call("note.withdraw", note=(await far.call("note.list", thread=thread)).items[1].id)
    assert "owner withdrew it" in (await settled(ci, taken)).status
    await far.call("thread.delete", thread=thread)
    assert "was deleted" in (await settled(ci, lost)).status

    # The far side's own notes come back over the same link.
    carrier, own = await carried_thread(world)
    await open_inbox(world, own, "box")
    back = await far.call("inbox.send", address=f"thread:{own}@laptop", text="And yours?")
    await reaches(far, back, "accepted")
    await world.send(own, "Work")
    assert (await close_next(carrier, await claim(carrier, own), "Fine.")).sender == "node:box"
    assert (await settled(far, back)).reply == "Fine."

    await far.call("node.remove", node="laptop")
    assert (await node_is(world, "box", "blocked")).problem.code == "host_revoked"
    waiting = await ci.call("inbox.send", address=address, text="Still there?")
    assert (await refusal(world.call("node.remove", node="box"))).code == "conflict"
    await world.call("node.remove", node="box", discard=True)
    assert (await settled(ci, waiting)).crossing.stage == "abandoned"
    assert (await ci.call("client.show")).grants == []

    assert (await far.call("node.readmit", node="laptop")).grants == []
    with monkeypatch.context() as patch:
        patch.setattr(greeting, "own_version", lambda: "99.0")
        await world.call("node.readmit", node="box")
        assert (await node_is(world, "box", "blocked")).problem.code == "version_mismatch"
    assert (await world.call("node.connect", node="box")).state == "online"
