import asyncio

from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits


async def test_a_page_stays_until_it_is_confirmed_also_over_a_restart(world, desk, monkeypatch):
    bot, thread = desk.bot, desk.thread

    async def opened(name="all", **options):
        row = await bot.call("subscription.open", thread=thread, name=name, **options)
        return {"name": name, "incarnation": row.incarnation}

    async def read(own, **options):
        return (await bot.call("subscription.next", **own, **options)).page

    def confirm(own, page, /, **wrong):
        fields = {"page": page.id, "first": page.first, "last": page.last} | wrong
        return bot.call("subscription.confirm", **own, **fields)

    big = "x" * limits.MESSAGE_BYTES
    sent = [await desk.send(big), await desk.send("Small")]
    old = await opened()
    await opened("brief", durable=False)
    page = await read(old)
    assert page.records[-1]["body"]["text"] == big
    assert [record["number"] for record in page.records] == list(range(1, page.last + 1))
    assert await read(old, limit=1) == page
    for wrong in ({"page": "other"}, {"last": page.last + 1}, {"first": 2}):
        assert (await refusal(confirm(old, page, **wrong))).code == "conflict"

    await world.restart()
    assert (await refusal(read(old))).code == "stale"
    own = await opened(start="now")
    assert (await refusal(confirm(old, page))).code == "stale"
    assert [each.name for each in (await bot.call("subscription.list")).items] == ["all"]
    assert await read(own) == page
    confirmed = await confirm(own, page)
    assert await confirm(own, page) == confirmed
    rest = await read(own)
    assert await confirm(own, page) == confirmed
    assert await read(own) == rest
    assert (rest.first, rest.records[0]["body"]["text"]) == (page.last + 1, "Small")
    await confirm(own, rest)
    assert await read(own) is None
    assert await desk.states(*sent) == ["pending", "pending"]
    assert (await refusal(desk.other.call("subscription.next", **own))).code == "not_found"

    monkeypatch.setattr(limits, "SUBSCRIPTIONS", 1)
    assert (await refusal(opened("more"))).code == "limit"


async def test_news_and_deletion_wake_a_reader(world, desk):
    bot, thread = desk.bot, desk.thread

    async def waiting(call):
        task = asyncio.create_task(call)
        await eventually(lambda: ("narrative", thread) in world.store.waiters._waiting)
        return asyncio.wait_for(task, 20)

    await bot.call("subscription.open", thread=thread, name="a", start="now")
    woken = await waiting(bot.call("message.wait", subscriptions=["a"]))
    await world.call("thread.update", thread=thread, title="Renamed")
    assert (await woken).news == ["a"]

    opened = await bot.call("subscription.open", thread=thread, name="b", start="now")
    own = {"name": "b", "incarnation": opened.incarnation}
    woken = await waiting(bot.call("subscription.next", timeout=60, **own))
    await world.call("thread.delete", thread=thread)
    assert (await refusal(woken)).code == "not_found"
