from tests.relay.relaying import answers, deliveries, send, settled
from tests.support.fake_agent import fake_script


async def test_a_follow_up_runs_once_and_its_answer_returns_once(world, source, target):
    text = fake_script({"say": "It is done."})
    first = await send(world, source, target, text, key="once")
    receipt = await settled(world, first)

    assert (first.status, receipt.status, receipt.reason) == ("pending", "answered", None)
    assert await send(world, source, target, text, key="once") == first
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
