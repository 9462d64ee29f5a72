"""What lets a note into an inbox, and what its sender can learn."""

import asyncio

from tests.inbox.notes import fate, leave, writer
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.delivery.inbox_tables import INBOXES, NOTES
from treadle_engine.store.tables import DELIVERIES, THREADS


async def test_each_condition_of_entry_has_its_own_refusal(world, monkeypatch):
    thread, other = await world.thread("shell"), await world.thread("shell")
    ci = await world.client("ci", send=[f"thread:{thread}"])

    async def refused(code, words, text="hello", to=thread, **terms):
        error = await refusal(leave(world, to, text, ci, **terms))
        assert (error.code, words in error.message) == (code, True), error.message

    await world.call("inbox.allow", thread=other, writers=["clients"])
    await refused("denied", "send grant", to=other)
    await refused("denied", "send grant", address="thread:none")
    await refused("denied", "not among")
    await world.call("inbox.allow", thread=thread, writers=["members"])
    await refused("denied", "not among")
    inbox = await world.call("inbox.allow", thread=thread, writers=[ci.id, "members"])
    same = await world.call("inbox.allow", thread=thread, writers=["members", ci.id, "user"])
    assert (inbox.epoch, same.epoch) == (3, 3)
    await refused("stale", "epoch 2", epoch=2)
    await refused("conflict", "project", project="another")
    await refused("conflict", "node", node="another")
    await refused("invalid", "empty", " \n")
    await refused("limit", "16,384", "x" * (limits.NOTE_CHARS + 1))
    await refused("secret_in_message", "Line 2", "use\nghp_" + "a" * 36)
    await world.call("thread.archive", thread=thread)
    await refused("thread_archived", "archived")
    await world.call("thread.unarchive", thread=thread)
    assert await world.items(thread, "post") == []

    monkeypatch.setattr(limits, "INBOX_NOTES", 2)
    first = await leave(world, thread, "x" * limits.NOTE_CHARS, ci, key="once")
    assert await leave(world, thread, "x" * limits.NOTE_CHARS, ci, key="once") == first
    await leave(world, other, "from the user")
    await leave(world, thread, "second", ci)
    await refused("limit", "2 unread")
    assert (await ci.call("note.withdraw", note=first.id)).state == "cancelled"
    assert (await refusal(ci.call("note.withdraw", note=first.id))).code == "conflict"
    await leave(world, thread, "third", ci)
    unread = await world.call("note.list", thread=thread, unread=True)
    assert [note.text for note in unread.items] == ["second", "third"]
    assert len((await ci.call("note.sent")).items) == 3
    assert (await world.call("run.list", thread=thread)).items == []
    assert (await ci.call("thread.list")).items == []

    for change, code in (({"writers": ["ci"]}, "not_found"), ({"expected_epoch": 2}, "stale")):
        call = world.call("inbox.allow", thread=thread, **{"writers": []} | change)
        assert (await refusal(call)).code == code


async def test_classes_of_writers_and_who_may_describe_or_look(world):
    thread = await world.thread("shell", title="Private plans")
    address = f"thread:{thread}"
    outsider = await world.client("outsider", send=[address])
    reader = await world.client("reader", send=[address])
    asker = await world.client("asker", describe=[address])
    owner = await world.client("owner")
    await world.join(thread, reader, "observer")
    await world.join(thread, owner, "owner")

    card = await asker.call("inbox.describe", address=address)
    assert card == await owner.call("inbox.describe", address=address)
    assert set(card.model_dump()) == {"address", "project", "node", "epoch", "open", "unknown"}
    for caller, wanted in ((outsider, address), (reader, address), (asker, "thread:none")):
        assert (await refusal(caller.call("inbox.describe", address=wanted))).code == "denied"

    await owner.call("inbox.allow", thread=thread, writers=["members"])
    theirs = await leave(world, thread, "from a member", reader)
    for caller in (outsider, owner):
        assert (await refusal(leave(world, thread, "no", caller))).code == "denied"
    await owner.call("inbox.allow", thread=thread, writers=["clients"])
    note = await leave(world, thread, "from outside", outsider)

    assert (await refusal(outsider.call("note.show", note=theirs.id))).code == "not_found"
    assert (await reader.call("note.show", note=note.id)).text == "from outside"
    post = world.store.db.get(DELIVERIES, note.id).post
    assert (await outsider.call("note.show", note=post[:8])).id == note.id
    assert (await refusal(asker.call("note.show", note=post))).code == "not_found"
    assert (await refusal(reader.call("note.withdraw", note=note.id))).code == "denied"
    assert (await owner.call("note.withdraw", note=note.id)).state == "cancelled"


async def test_why_a_note_waits_follows_its_thread_and_outlives_it(world):
    thread = await world.thread()
    ci = await writer(world, thread)
    read = await leave(world, thread, "read", ci)
    assert read.waits == "waiting_for_restart"
    run, gate = await world.busy(thread)
    unread, own = await leave(world, thread, "unread", ci), await leave(world, thread, "own")
    assert unread.waits == "waiting_its_turn"
    gate.touch()
    await world.ended(run)
    assert await fate(ci, unread) == ("pending", "waiting_for_restart")

    waiting = asyncio.create_task(fate(ci, unread, timeout=60))
    await asyncio.sleep(0)
    await world.call("thread.archive", thread=thread)
    assert await waiting == ("pending", "undeliverable")
    await world.call("thread.unarchive", thread=thread)
    assert await fate(ci, unread) == ("pending", "waiting_for_restart")

    await world.call("thread.delete", thread=thread)
    assert await fate(ci, unread) == ("pending", "undeliverable")
    await eventually(lambda: not world.store.db.all(THREADS))
    assert await fate(ci, unread) == ("pending", "undeliverable")
    assert await fate(ci, read) == ("delivered", None)
    assert (await ci.call("note.show", note=read.id)).text is None
    assert (await refusal(fate(world, own))).code == "not_found"
    assert world.store.db.all(INBOXES) == []

    world.clock.sleep_machine(limits.NOTE_FATE_SECONDS + 60)
    await world.restart()
    assert world.store.db.all(NOTES) == []
