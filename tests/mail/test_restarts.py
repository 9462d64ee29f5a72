from tests.support.crashing import crash
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.store.backups import restore_backup, write_backup
from treadle_engine.store.tables import DELIVERIES, POSTS


async def test_no_claim_outlives_its_engine_and_a_restore_doubts_all_unsettled(world, desk):
    bot = desk.bot
    sent = [await desk.send(text) for text in ("delivered", "begun", "claimed")]
    claim = (await desk.claim()).id
    await bot.call("claim.confirm", claim=claim, messages=sent[:1])
    await bot.call("claim.intend", claim=claim, messages=sent[1:2])
    sent += [await desk.send("pending"), await desk.send("For you", "user", by=bot)]
    backup = world.folder / "backup.db"
    write_backup(world.home, backup)

    await world.restart()
    assert await desk.states(*sent) == ["delivered", "uncertain", "pending", "pending", "pending"]
    assert (await refusal(bot.call("claim.renew", claim=claim))).code == "stale"
    for message in sent[:3]:
        late = bot.call("message.reply", message=message, claim=claim, text="Late")
        assert (await refusal(late)).code == "stale"
    await bot.call("message.reply", message=sent[0], text="Done")

    await world.stop()
    restore_backup(world.home, backup, world.clock.now())
    await world.start()
    assert await desk.states(*sent) == ["delivered", *["uncertain"] * 3, "pending"]
    assert len(await world.actions(desk.thread)) == 3
    bot.secret = (await world.call("client.renew", client="bot")).secret
    assert await desk.claim() is None


async def answer(victim, message):
    claim = (await victim.call("message.claim")).claim.id
    await victim.call("claim.intend", claim=claim)
    victim.arm()
    await victim.call("message.reply", message=message, claim=claim, text="Yes")


async def test_a_reply_and_the_closing_of_its_request_are_one_commit(world, desk):
    for step, expected in ("before commit", ("uncertain", 0)), ("after commit", ("answered", 1)):
        asked = await desk.send("Well?", "user", by=desk.bot)
        await world.stop()
        await crash(world, step, answer, asked)
        await world.start()
        db = world.store.db
        state = db.first(DELIVERIES, DELIVERIES.c.post == asked).state
        assert (state, db.count(POSTS, POSTS.c.reply_to == asked)) == expected


async def test_a_retried_intent_goes_ahead_only_while_its_claim_lasts(world, desk):
    async def run_out():
        world.clock.pass_awake(limits.CLAIM_SECONDS + 1)

    for key, end_claim in ("restart", world.restart), ("time", run_out):
        await desk.send()
        intent = {"claim": (await desk.claim()).id, "key": key}
        first = await desk.bot.call("claim.intend", **intent)
        assert await desk.bot.call("claim.intend", **intent) == first
        await end_claim()
        assert (await refusal(desk.bot.call("claim.intend", **intent))).code == "stale"


async def test_a_retried_intent_is_fenced_as_the_first_call_of_a_new_process(world, desk):
    await desk.send("For you", "user", by=desk.bot)
    intent = {"claim": (await world.call("message.claim")).claim.id, "key": "once"}
    await world.call("claim.intend", **intent)
    await world.stop()
    await world.start_process()
    assert (await refusal(world.call("claim.intend", **intent))).code == "stale"
