import asyncio

from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.store.tables import DELIVERIES, POSTS, REQUESTS, SUBSCRIPTIONS


async def code(call):
    return (await refusal(call)).code


async def test_each_recipient_has_a_delivery_and_a_reply_closes_only_its_own(world, desk):
    bot, other = desk.bot, desk.other
    asked = await desk.send("Is the <b>zebra</b> ready?", bot.id, other.id, bot.id)
    second = await desk.send("And this?")
    claim = await desk.claim(key="once")
    assert [message.id for message in claim.messages] == [asked, second]
    assert await desk.claim(key="once") == claim
    assert await desk.claim() is None

    assert await code(bot.call("message.reply", message=asked, text="Yes")) == "conflict"
    assert await code(other.call("claim.intend", claim=claim.id)) == "stale"
    assert (
        await code(bot.call("message.reply", message=asked, claim=claim.id, text=" ")) == "invalid"
    )
    reply = await bot.call("message.reply", message=asked[:8], claim=claim.id, text="Yes")
    assert (reply.sender, reply.reply_to, reply.recipients[0].address) == (bot.id, asked, "user")
    assert await desk.states(asked, second) == ["answered", "pending", "claimed"]
    assert await code(bot.call("message.reply", message=asked, text="Again")) == "conflict"
    assert await code(other.call("message.acknowledge", message=second)) == "denied"
    await bot.call("claim.fail", claim=claim.id, reason="Out of paper")

    posts = await world.items(desk.thread, "post")
    assert [(post.sender, post.reply_to) for post in posts] == [("user", None)] * 2 + [
        (bot.id, asked)
    ]
    assert posts[1].recipients[0].reason == "Out of paper"
    recap = await world.call("thread.recap", thread=desk.thread)
    assert recap.deliveries == {"answered": 1, "pending": 2, "failed": 1}
    listed = await other.call("message.list")
    assert [message.id for message in listed.items] == [asked]
    failed = await other.call("message.list", thread=desk.thread, state="failed")
    assert [message.id for message in failed.items] == [second]
    # They start no run, and none is taken for a queued one.
    assert (await world.call("run.list", thread=desk.thread)).items == []
    assert (await world.call("thread.show", thread=desk.thread)).status == "idle"


async def test_the_user_is_told_of_a_message_and_answers_it(world, desk):
    asked = await desk.send("May I deploy?", "user", by=desk.bot)
    [notice] = (await world.call("notice.list")).items
    assert (notice.text, notice.item) == ("Message from bot: May I deploy?", f"post/{asked}")
    assert (await world.call("thread.show", thread=desk.thread)).unread
    await world.call("thread.mark_read", thread=desk.thread)
    assert await desk.states(asked) == ["delivered"]

    waiting = asyncio.create_task(desk.bot.call("message.wait", reply_to=asked))
    await world.call("message.reply", message=asked, text="Go on")
    arrived = await waiting
    assert ([each.text for each in arrived.claim.messages], arrived.settled) == (["Go on"], True)


async def test_recipients_and_limits_are_checked(world, desk, monkeypatch):
    bot, outsider = desk.bot, await world.client("outsider")
    assert await code(desk.send("Hi", bot.id, "client:nobody")) == "not_found"
    assert await code(desk.send("Hi", f"thread:{desk.thread}")) == "invalid"
    assert await code(desk.send("Hi", outsider.id, by=bot)) == "denied"
    assert await code(desk.send("x" * (limits.MESSAGE_BYTES + 1))) == "limit"
    assert await code(desk.send("Hi", *["user"] * (limits.RECIPIENTS + 1))) == "limit"
    assert world.store.db.count(DELIVERIES) == 0

    private = await desk.send("Private")
    await world.call(
        "client.grant", client="bot", grants=[{"grant": "send", "address": outsider.id}]
    )
    shared = await desk.send("Shared", outsider.id, by=bot)
    seen = await outsider.call("message.list", thread=desk.thread)
    assert [message.id for message in seen.items] == [shared]
    assert await code(outsider.call("message.show", message=private)) == "not_found"
    assert await code(outsider.call("thread.read", thread=desk.thread)) == "not_found"
    await outsider.call("message.reply", message=shared, text="Thanks")

    monkeypatch.setattr(limits, "PENDING_DELIVERIES", 2)
    assert "2 messages already wait for client:bot" in (await refusal(desk.send())).message
    assert await code(desk.other.call("message.cancel", message=private)) == "denied"
    await world.call("message.cancel", message=private)
    assert await code(world.call("message.cancel", message=private)) == "conflict"
    await desk.send()


async def test_a_claim_runs_out_in_awake_time_and_then_needs_a_decision(world, desk):
    bot = desk.bot
    sent = [await desk.send(text) for text in ("arrived", "resend", "drop", "released")]
    brief = await desk.send("brief", desk.other.id, ttl_seconds=100)
    claim = (await desk.claim()).id
    await bot.call("claim.intend", claim=claim, messages=sent[:2])
    assert await code(bot.call("claim.release", claim=claim)) == "conflict"
    assert (await bot.call("claim.release", claim=claim, messages=sent[3:])).messages == sent[:3]

    world.clock.sleep_machine(3600)
    world.clock.pass_awake(limits.CLAIM_SECONDS - 30)
    await bot.call("claim.renew", claim=claim)
    world.clock.pass_awake(limits.CLAIM_SECONDS - 30)
    assert await desk.states(*sent) == ["dispatching", "dispatching", "claimed", "pending"]
    assert await desk.states(brief) == ["expired"]
    world.clock.pass_awake(30)
    assert (
        await code(bot.call("message.reply", message=sent[0], claim=claim, text="Late")) == "stale"
    )
    assert await desk.states(*sent[:3]) == ["uncertain"] * 3
    assert [message.text for message in (await desk.claim()).messages] == ["released"]
    assert [need.kind for need in (await world.call("need.list")).items] == ["reconcile"] * 3

    for action in await world.actions(desk.thread):
        option = action.detail.split("”")[0][1:]
        assert await code(bot.call("action.resolve", action=action.id, option=option)) == "denied"
        await world.call("action.resolve", action=action.id, option=option)
    assert await desk.states(*sent[:3]) == ["delivered", "pending", "cancelled"]
    assert [message.text for message in (await desk.claim()).messages] == ["resend"]
    both = world.store.db.all(DELIVERIES, DELIVERIES.c.post == sent[1], order=DELIVERIES.c.ordinal)
    assert [delivery.state for delivery in both] == ["uncertain", "claimed"]
    await bot.call("message.reply", message=sent[0], text="I had it")


async def test_time_runs_out_with_nobody_calling(world, desk, monkeypatch):
    monkeypatch.setattr(limits, "CLAIM_SECONDS", 0.05)
    await desk.send()
    await desk.claim()
    await desk.send(ttl_seconds=0.05)
    db = world.store.db
    await eventually(lambda: {row.state for row in db.all(DELIVERIES)} == {"uncertain", "expired"})


async def test_a_wait_wakes_for_its_own_address_and_takes_nothing_once_given_up(world, desk):
    def waiting():
        return ("mail", desk.bot.id) in world.store.waiters._waiting

    assert (await desk.bot.call("message.wait", timeout=0)).claim is None
    left = asyncio.create_task(desk.bot.call("message.wait"))
    await eventually(waiting)
    left.cancel()
    await asyncio.wait([left])
    unclaimed = await desk.send("For a caller that is still there")
    assert [message.id for message in (await desk.claim()).messages] == [unclaimed]

    twins = [asyncio.create_task(desk.bot.call("message.wait")) for _ in range(2)]
    await eventually(waiting)
    await desk.send("Not yours", desk.other.id)
    await desk.send("One")
    _, [loser] = await asyncio.wait(twins, return_when=asyncio.FIRST_COMPLETED)
    await desk.send("Two")
    assert [each.text for each in (await asyncio.wait_for(loser, 20)).claim.messages] == ["Two"]


async def test_leaving_archiving_and_deleting(world, desk):
    bot, thread = desk.bot, desk.thread
    sent = [await desk.send(text) for text in ("delivered", "begun", "claimed")]
    claim = (await desk.claim()).id
    sent.append(await desk.send("pending"))
    await bot.call("claim.confirm", claim=claim, messages=sent[:1])
    await bot.call("claim.intend", claim=claim, messages=sent[1:2])
    await bot.call("subscription.open", thread=thread, name="all")
    await world.call("member.remove", thread=thread, member=bot.id)
    assert await desk.states(*sent) == ["delivered", "uncertain", "cancelled", "cancelled"]
    assert (await world.action(thread)).options == ["arrived", "drop"]
    assert await code(bot.call("message.reply", message=sent[0], text="Hm")) == "not_found"
    assert (await bot.call("subscription.list")).items == []

    await world.join(thread, bot)
    kept = await desk.send("A secret to keep")
    await world.call("thread.archive", thread=thread)
    assert await desk.claim() is None
    assert await code(desk.send()) == "thread_archived"
    waiting = asyncio.create_task(bot.call("message.wait", key="kept", timeout=30))
    await eventually(lambda: ("mail", bot.id) in world.store.waiters._waiting)
    await world.call("thread.unarchive", thread=thread)
    claim = (await asyncio.wait_for(waiting, 20)).claim
    assert [message.id for message in claim.messages] == [kept]

    revoked = await desk.send("Hi", desk.other.id)
    await world.call("client.revoke", client="other")
    assert await desk.states(revoked) == ["cancelled"]

    await bot.call("subscription.open", thread=thread, name="all")
    await world.call("thread.delete", thread=thread)
    assert await code(bot.call("claim.intend", claim=claim.id)) == "stale"
    db = world.store.db
    await eventually(lambda: not any(map(db.count, (POSTS, DELIVERIES, SUBSCRIPTIONS))))
    assert db.count(REQUESTS, REQUESTS.c.reply.contains("secret to keep")) == 0


async def test_a_claim_and_a_page_end_once_they_are_full_of_text(desk, monkeypatch):
    sent = [await desk.send(text) for text in ("x" * 3000, "é" * 300, "é" * 300, "Last")]
    monkeypatch.setattr(limits, "REQUEST_BYTES", 1000)
    for batch in sent[:1], sent[1:3], sent[3:]:
        assert [message.id for message in (await desk.claim()).messages] == batch

    cursor = None
    for batch in sent[1:], sent[:1]:
        page = await desk.bot.call("message.list", cursor=cursor)
        assert [message.id for message in page.items] == batch[::-1]
        cursor = page.next_cursor
    assert cursor is None
