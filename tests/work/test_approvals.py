import pytest

from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts.events import ApprovalAsked
from treadle_engine.store.tables import THREADS
from treadle_engine.work.authority import judge

MAKE = fake_script({"ask": "make"})


@pytest.mark.parametrize(
    ("authority", "edit_inside", "edit_outside", "command"),
    [
        ("read-only", False, False, False),
        ("ask", None, None, None),
        ("edit", True, None, None),
        ("full", True, True, True),
    ],
)
async def test_what_each_authority_decides(world, authority, edit_inside, edit_outside, command):
    db = world.store.db
    thread = db.get(THREADS, await world.thread("shell"))

    def decided(**fields):
        verdict = judge(db, thread, authority, ApprovalAsked(request="1", title="", **fields))
        return verdict and verdict.allow

    assert decided(tool="edit", inside_workspace=True) is edit_inside
    assert decided(tool="edit") is edit_outside
    assert decided(tool="command", command="make", inside_workspace=True) is command


async def test_an_approval_is_resolved_once_with_who_decided_and_what_they_saw(world):
    thread = await world.thread()
    run = await world.send(thread, MAKE)
    approval = await world.action(thread)
    world.pass_awake(24 * 3600)
    assert (await world.run(run)).status == "waiting"
    wrong = await refusal(world.call("action.resolve", action=approval.id, option="sure"))
    assert wrong.code == "invalid" and "allow, deny" in wrong.message

    await world.call("action.resolve", action=approval.id[:6], option="deny")
    twice = await refusal(world.call("action.resolve", action=approval.id, option="allow"))
    assert twice.code == "conflict"
    assert (await world.ended(run)).answer == "denied"
    await world.restart()
    [item] = await world.items(thread, "action")
    assert (item.action.command, item.action.folder) == ("make", str(world.workspace))
    assert (item.action.decision, item.action.decided_by) == ("deny", "user")


@pytest.mark.parametrize(
    ("option", "covers_others"), [("allow_thread", False), ("allow_project", True)]
)
async def test_a_standing_rule_covers_that_exact_command_until_revoked(
    world, option, covers_others
):
    thread, other = await world.thread(), await world.thread()

    async def is_asked(thread, text):
        run = await world.send(thread, text)
        seen = await world.until(run, lambda run: run.status in ("waiting", "succeeded"))
        if seen.status == "waiting":
            await world.resolve(thread, "deny")
        await world.ended(run)
        return seen.status == "waiting"

    first = await world.send(thread, MAKE)
    await world.resolve(thread, option)
    assert (await world.ended(first)).answer == "allowed"
    assert not await is_asked(thread, MAKE)
    assert await is_asked(thread, fake_script({"ask": "make; rm -r ."}))
    assert await is_asked(other, MAKE) is not covers_others

    row = world.store.db.get(THREADS, thread)
    elsewhere = ApprovalAsked(request="1", title="", tool="command", command="make", folder="..")
    assert judge(world.store.db, row, "ask", elsewhere) is None
    [rule] = (await world.call("rule.list")).items
    await world.call("rule.revoke", rule=rule.id)
    assert await is_asked(thread, MAKE)


@pytest.mark.parametrize(("before", "after"), [("ask", "full"), ("full", "ask")])
async def test_a_live_turn_is_held_to_the_lower_of_two_authorities(world, before, after):
    thread = await world.thread(authority=before)
    hold, gate = world.gate()
    run = await world.send(thread, fake_script({"say": "Working"}, hold, {"ask": "make"}))
    await world.until(run, lambda run: run.answer)
    await world.call("thread.update", thread=thread, authority=after)
    gate.touch()
    assert (await world.action(thread)).command == "make"


async def test_an_approval_after_the_turn_is_refused(world):
    thread = await world.thread(authority="full")
    hold, gate = world.gate()
    run = await world.do(thread, fake_script({"end_turn": True}, hold, {"ask": "make"}))
    gate.touch()

    async def last_words():
        return [item.text for item in await world.items(thread, "message")][1:]

    assert await eventually(last_words) == ["denied"]
    assert (await world.run(run.id)).status == "succeeded"


async def test_a_question_takes_only_a_fitting_answer(world):
    thread = await world.thread()
    run = await world.send(thread, fake_script({"question": "Which?", "choices": ["red", "blue"]}))
    [question] = (await world.action(thread)).questions
    assert (await refusal(world.resolve(thread, "answer"))).code == "invalid"
    odd = await refusal(world.resolve(thread, "answer", answers={question.id: "green"}))
    assert "red, blue" in odd.message
    await world.resolve(thread, "answer", answers={question.id: "blue"})
    assert "blue" in (await world.ended(run)).answer
