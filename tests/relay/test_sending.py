"""What a relay does to its target, and what returns to its source."""

import pytest

from tests.inbox.notes import carried_thread, claim
from tests.relay.agents_tools import at_work
from tests.relay.relaying import answers, deliveries, progress, send, settled
from tests.support.fake_agent import fake_script
from tests.support.model_server import script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.relay.reading.bounds import START_MARK
from treadle_engine.relay.sending.receipts import is_relayed
from treadle_engine.store.tables import RELAYS, THREADS

TOKEN = "ghp_" + "a1B2" * 9


async def test_a_follow_up_runs_once_and_its_answer_returns_once(world, source, target):
    text = fake_script({"say": "It is done."})
    first = await send(world, source, target, text, key="once")
    receipt = await settled(world, first)

    assert (first.status, receipt.status, receipt.reason) == ("pending", "answered", None)
    assert await send(world, source, target, text, key="once") == first
    assert (await refusal(send(world, source, target, "Other", key="once"))).code == "conflict"
    assert "It is done" not in receipt.model_dump_json()
    [[told, prompt]] = world.prompts()
    assert prompt == text
    assert f"{source} (“Source”)" in told and "cannot relay onward" in told and "returns" in told
    [message, _] = await world.items(target, "message")
    assert message.relayed == (await world.run(receipt.run)).relayed
    assert (message.relayed.source, message.relayed.title) == (source, "Source")
    [item] = await world.items(source, "relay")
    assert (item.text, item.status, item.target_thread) == (text, "answered", target)
    [note] = await answers(world, source)
    assert "succeeded" in note.text and note.text.endswith("\n> It is done.")
    assert (await world.call("run.list", thread=source)).items == []
    [shown] = await deliveries(world, source)
    assert [shown] == await deliveries(world, target)
    assert (shown.answer, shown.run_status, shown.offers) == ("It is done.", "succeeded", [])

    await world.do(source, "Go on")
    assert "> It is done." in world.prompts()[-1][0]
    assert not is_relayed(world.store.db, (await world.do(target, "My own")).id)
    assert world.prompts()[-1] == ["My own"]
    await world.call("agent.disable", agent="fake")
    assert await settled(world, receipt) == receipt


async def test_shell_gets_the_exact_text_and_its_answer_is_bounded_and_redacted(world, source):
    shell = await world.thread("shell", authority="full")
    await settled(world, await send(world, source, shell, f"seq 20000; echo {TOKEN}; touch new"))

    [note], [shown] = await answers(world, source), await deliveries(world, source)
    assert note.text.endswith("> 20000\n> [redacted]") and "It changed 1 file." in note.text
    assert shown.plain_output and shown.answer.startswith(START_MARK)
    assert limits.RELAY_ANSWER_CHARS - 40 < len(shown.answer) <= limits.RELAY_ANSWER_CHARS
    assert (await send(world, None, shell, "true")).source is None
    assert len(await answers(world, source)) == 1


async def test_a_steer_enters_only_the_exact_turn(world, source, codex, model_server):
    thread = await world.thread("codex")
    idle = await refusal(send(world, source, thread, intent="steer"))
    assert idle.code == "wrong_turn" and "nothing to steer" in idle.message
    run = await world.send(thread, script({"text": "At work now", "gate": "end"}))
    await world.until(run, lambda run: run.answer)
    turn = (await world.call("relay.read", locator=thread)).active_turn
    wrong = send(world, source, thread, intent="steer", expected_turn="earlier")
    assert (await refusal(wrong)).code == "wrong_turn"
    assert not is_relayed(world.store.db, run)

    steer = await send(world, source, thread, "Use tabs", intent="steer")
    assert is_relayed(world.store.db, run)
    model_server.open_gate("end")
    receipt = await settled(world, steer)
    await world.ended(run)

    assert (receipt.status, receipt.run, receipt.turn) == ("delivered", run, turn)
    heard = str(model_server.requests[-1])
    assert "Use tabs" in heard and "cannot relay onward" in heard
    [message] = [each for each in await world.items(thread, "message") if each.steer]
    assert (message.text, message.relayed.source) == ("Use tabs", source)
    assert await answers(world, source) == []


async def test_a_note_starts_nothing_and_can_be_taken_back_until_it_is_read(world, source, target):
    kept = await send(world, source, target, "Mind the port", intent="message")
    taken = await send(world, source, target, "Never mind", intent="message")
    assert (await world.call("relay.cancel", delivery=taken.id)).status == "cancelled"
    assert (await progress(world, source, kept)).progress == "It waits for the thread's next run."
    assert world.prompts() == []

    await world.do(target, "Work")
    assert (await settled(world, kept)).status == "delivered"
    assert "> Mind the port" in world.prompts()[0][0]
    assert (await world.items(target, "post"))[0].relayed.source == source
    assert (await refusal(world.call("relay.cancel", delivery=kept.id))).code == "conflict"


async def test_the_reply_to_the_users_note_returns_to_the_thread_it_came_from(
    world, source, target
):
    note = await send(world, source, target, "Which port?", intent="message")
    agent, _, gate = await at_work(world, target)
    await agent.call("tool.thread_send", thread="inbox", reply_to="last", text="8080")
    gate.touch()

    [reply] = await world.items(source, "post")
    assert (reply.text, reply.relayed.source) == ("8080", target)
    assert (await progress(world, source, note)).answer == "8080"


async def test_attachments_are_copied_and_outlive_their_source(world, source, target):
    file = world.folder / "log.txt"
    file.write_text("A log")
    added = await world.call("attachment.add", thread=source, path=str(file))
    _, gate = await world.busy(target)
    receipt = await send(world, source, target, attachments=[added.id])
    await world.call("thread.delete", thread=source)
    await eventually(lambda: world.store.db.find(THREADS, source) is None)
    gate.touch()

    run = await world.ended(receipt.run)
    [copy] = run.attachments
    assert (run.status, copy.name) == ("succeeded", "log.txt")
    assert copy.id != added.id
    assert (await progress(world, target, receipt)).text == "Hello"
    await world.call("thread.delete", thread=target)
    assert world.store.db.get(RELAYS, receipt.id).text == ""
    assert (await settled(world, receipt)).status == "answered"


async def test_an_edit_or_a_drop_in_the_queue_leaves_a_true_receipt(world, source, target):
    _, gate = await world.busy(target)
    edited, dropped, taken = [await send(world, source, target, text) for text in "abc"]
    assert (await progress(world, source, edited)).offers == ["cancel"]
    run = await world.call("run.edit", run=edited.run, text=fake_script({"say": "Edited"}))
    await world.call("run.drop", run=dropped.run)
    assert (await world.call("relay.cancel", delivery=taken.id)).status == "cancelled"
    gate.touch()
    await world.ended(run.id)

    shown = await deliveries(world, source)
    assert [each.receipt.status for each in shown] == ["answered", *["cancelled"] * 3]
    assert (shown[0].receipt.id, shown[0].text) == (run.relayed.delivery, run.text)
    assert shown[0].receipt.content_digest != edited.content_digest
    assert "edited" in shown[-1].receipt.reason
    notes = await answers(world, source)
    assert [note.relayed.delivery for note in notes] == [dropped.id, taken.id, shown[0].receipt.id]
    assert "dropped" in notes[0].text
    assert is_relayed(world.store.db, run.id)


async def test_what_continues_or_repeats_a_relayed_run_is_relayed_too(world, source, target):
    dies = fake_script({"say": "Half"}, {"exit": 3, "stderr": "private words"})
    cut = await settled(world, await send(world, source, target, dies))
    assert (cut.status, cut.code) == ("delivered", "agent_exited")
    assert "private" not in cut.model_dump_json()
    continued = await world.ended((await world.call("run.continue", run=cut.run)).id)

    doubted = await settled(world, await send(world, source, target, fake_script({"exit": 3})))
    assert (doubted.status, (await progress(world, source, doubted)).offers) == ("uncertain", [])
    await world.resolve(target, "resend")
    repeated = await settled(world, (await deliveries(world, source))[0].receipt)

    assert [await settled(world, each) for each in (cut, doubted)] == [cut, doubted]
    assert is_relayed(world.store.db, continued.id) and is_relayed(world.store.db, repeated.run)
    told = [note.relayed.delivery for note in await answers(world, source)]
    assert told == [cut.id, continued.relayed.delivery, doubted.id, repeated.id]


async def test_a_failed_delivery_is_sent_again_once(world, source, target):
    failed = await settled(world, await send(world, source, target, fake_script({"error": "No"})))
    assert (failed.status, (await progress(world, source, failed)).offers) == ("failed", ["resend"])

    again = await settled(world, await world.call("relay.resend", delivery=failed.id))
    assert (again.content_digest, len(world.prompts())) == (failed.content_digest, 2)
    assert again.id in (await refusal(world.call("relay.resend", delivery=failed.id))).message


@pytest.mark.parametrize("fate", ["delete", "archive"])
async def test_a_target_that_is_put_away_answers_for_each_run(world, source, target, fate):
    hold, _ = world.gate()
    working = await send(world, source, target, fake_script({"say": "Working"}, hold))
    await world.until(working.run, lambda run: run.answer)
    queued = await send(world, source, target)

    await world.call(f"thread.{fate}", thread=target)
    if fate == "archive":
        assert "archived" in (await progress(world, source, queued)).progress
        await world.call("relay.cancel", delivery=queued.id)
        world.clock.pass_awake(limits.ARCHIVE_GRACE_SECONDS)
        world.engine.work.lifecycle.sweep.wake()
    else:
        await eventually(lambda: world.store.db.find(THREADS, target) is None)

    statuses = [(await settled(world, each)).status for each in (working, queued)]
    assert statuses == ["delivered", "failed" if fate == "delete" else "cancelled"]
    told = [note.relayed.delivery for note in await answers(world, source)]
    assert sorted(told) == sorted([working.id, queued.id])
    assert [each.offers for each in await deliveries(world, source)] == [[], []]


async def test_the_feed_tells_the_source_when_its_target_needs_the_user(world, source, target):
    hold, gate = world.gate()
    receipt = await send(world, source, target, fake_script({"say": "Hm"}, hold, {"ask": "make"}))
    await world.until(receipt.run, lambda run: run.answer)
    cursor = (await world.call("feed.read")).cursor
    gate.touch()

    waiting = await progress(world, source, receipt, lambda each: each.needs_you)
    assert (waiting.progress, waiting.offers) == ("The agent waits for you.", [])
    entries = (await world.call("feed.read", cursor=cursor)).items
    assert {each.id for each in entries if each.topic == "relay"} == {source, target}


async def test_a_carried_thread_queues_a_follow_up_for_its_carrier(world, source):
    carrier, thread = await carried_thread(world)
    receipt = await send(world, source, thread)
    attempt = await claim(carrier, thread)
    started = await carrier.call("attempt.start_turn", **attempt)

    assert "cannot relay onward" in started.model_dump_json()
    assert (await refusal(send(world, source, thread, intent="steer"))).code == "unsupported"
    await world.call("thread.delete", thread=thread)
    await settled(world, receipt)
