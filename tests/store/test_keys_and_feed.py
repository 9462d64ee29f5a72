import asyncio

from tests.support.world import refusal


async def test_the_same_request_gets_the_first_reply_though_the_revision_moved(world):
    thread = await world.thread()
    request = {"thread": thread, "text": "once", "key": "k", "expected_revision": 1}
    first = await world.call("thread.send", **request)
    await world.ended(first.id)
    await world.call("agent.disable", agent="fake")
    await world.restart()
    assert await world.call("thread.send", **request, steer=False) == first
    assert (await refusal(world.send(thread, "other", key="k"))).code == "conflict"
    assert (await refusal(world.call("thread.stop", thread=thread, key="k"))).code == "conflict"
    assert world.prompts() == [["once"]]


async def test_twins_in_flight_make_one_run(world):
    thread = await world.thread()
    runs = await asyncio.gather(*(world.send(thread, "once", key="k") for _ in range(3)))
    assert [run.id for run in (await world.call("run.list", thread=thread)).items] * 3 == runs


async def test_a_refusal_uses_up_no_key_and_keys_belong_to_their_actor(world):
    thread = await world.thread()
    moved = await refusal(world.send(thread, "one", key="k", expected_revision=9))
    assert moved.code == "stale_revision"
    mine = await world.send(thread, "one", key="k")
    other = await world.client("script")
    await world.join(thread, other)
    assert (await other.call("thread.send", thread=thread, text="one", key="k")).id != mine


async def test_a_change_goes_through_when_its_caller_leaves(world):
    thread = await world.thread()
    sending = asyncio.ensure_future(world.send(thread, "once"))
    await asyncio.sleep(0)
    sending.cancel()
    await world.do(thread, "next")
    assert world.prompts() == [["once"], ["next"]]


async def test_the_feed_wakes_its_reader_and_resumes_after_a_restart(world):
    start = (await world.call("feed.read")).cursor
    waiting = asyncio.ensure_future(world.call("feed.read", cursor=start, timeout=60))
    project = await world.call("project.add", path=str(world.workspace))
    page = await waiting
    assert [(entry.topic, entry.id) for entry in page.items] == [("project", project.id)]

    thread = await world.thread("shell")
    await world.call("settings.update", theme="dark")
    await world.call("thread.update", thread=thread, title="Renamed")
    await world.restart()
    later = await world.call("feed.read", cursor=page.cursor)
    assert [(entry.topic, entry.id) for entry in later.items if entry.topic != "narrative"] == [
        ("settings", ""),
        ("thread", thread),
    ]


async def test_lists_page_and_ids_shorten(world):
    threads = [await world.thread("shell") for _ in range(17)]
    first = await world.call("thread.list", limit=10)
    rest = await world.call("thread.list", limit=10, cursor=first.next_cursor)
    assert [thread.id for thread in first.items + rest.items] == threads[::-1]
    assert rest.next_cursor is None
    assert (await refusal(world.call("thread.list", cursor="²"))).code == "invalid"

    initials = [thread[0] for thread in threads]
    shared = max(initials, key=initials.count)
    assert (await world.call("thread.show", thread=threads[0][:10])).id == threads[0]
    assert (await refusal(world.call("thread.show", thread=shared))).code == "ambiguous"
    assert (await refusal(world.call("thread.show", thread="%"))).code == "not_found"
