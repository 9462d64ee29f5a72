from tests.support.fake_agent import fake_script


async def taken(world):
    return [(each.kind, each.text) for each in (await world.call("notice.take")).items]


async def unread(world, thread):
    return (await world.call("thread.show", thread=thread)).unread


async def test_each_notice_is_given_out_once_across_restarts(world):
    thread = await world.thread()
    await world.do(thread, fake_script({"say": "All\ndone.\x1b[2J"}))
    await world.restart()
    assert await taken(world) == [("finished", "Finished. All done. [2J")]
    await world.do(thread, fake_script({"error": "Out of quota."}))
    [(kind, text)] = await taken(world)
    assert kind == "failed" and "Out of quota" in text
    await world.restart()
    assert await taken(world) == []

    notice, _ = (await world.call("notice.list")).items
    assert (
        await world.call("thread.item", thread=thread, item=notice.item)
    ).item.status == "failed"
    await world.call("thread.mark_read", thread=thread)
    assert (await world.call("notice.list")).items == []


async def test_only_what_waits_for_the_user_needs_them(world):
    thread = await world.thread(authority="full")
    await world.do(thread, fake_script({"ask": "make"}))
    assert [kind for kind, _ in await taken(world)] == ["finished"]

    await world.call("thread.update", thread=thread, authority="ask")
    run = await world.send(thread, fake_script({"ask": "rm -r build"}))
    action = await world.action(thread)
    await world.send(thread, "later")
    [need] = (await world.call("need.list")).items
    assert (need.action, need.detail) == (action.id, "rm -r build")
    assert (await world.call("notice.list")).items[0].item == need.item

    await world.call("thread.stop", thread=thread)
    await world.ended(run)
    assert await taken(world) == []
    [need] = (await world.call("need.list")).items
    assert (need.kind, need.title) == ("held", "1 queued message held")


async def test_a_run_that_is_blocked_at_dispatch_gives_one_notice(world):
    thread = await world.thread()
    _, gate = await world.busy(thread)
    queued = await world.send(thread, "next")
    await world.call("agent.disable", agent="fake")
    gate.touch()
    await world.until_held(queued, "blocker")
    assert [kind for kind, _ in await taken(world)] == ["finished", "needs_you"]
    assert [need.kind for need in (await world.call("need.list")).items] == ["blocked"]
    await world.call("agent.enable", agent="fake")
    await world.ended(queued)
    assert {notice.kind for notice in (await world.call("notice.list")).items} == {"finished"}


async def test_news_starts_at_the_first_unread_item(world):
    thread = await world.thread("shell", authority="full")
    await world.do(thread, "echo old > old.txt")
    await world.call("thread.mark_read", thread=thread, position=2**50)
    assert not await unread(world, thread)
    assert (await world.call("thread.news", thread=thread)).first_item is None

    await world.do(thread, "echo new > new.txt")
    await world.do(thread, "exit 1")
    news = await world.call("thread.news", thread=thread)
    first = (await world.call("thread.item", thread=thread, item=news.first_item)).item
    assert (first.text, news.changed_files) == ("echo new > new.txt", ["new.txt"])
    assert news.text == "1 run finished · 1 run failed · 1 file changed"
    await world.call("thread.mark_read", thread=thread, position=first.position)
    assert await unread(world, thread)
    await world.call("thread.mark_read", thread=thread)
    await world.call("thread.mark_read", thread=thread, position=1)
    assert not await unread(world, thread)
    await world.call("thread.mark_unread", thread=thread)
    assert await unread(world, thread)
    assert (await world.call("thread.news", thread=thread)).runs == {"failed": 1}
