"""An agent only proposes. The user allows, edits or denies, once and for what was shown."""

import asyncio

from tests.relay.proposing import (
    approve,
    as_it_stands,
    decide,
    notes_from_treadle,
    propose,
    receipt_of,
    tool,
)
from tests.relay.relaying import answers, send, settled
from tests.relay.test_foreign import Other
from tests.support.fake_agent import fake_script
from tests.support.model_server import script
from tests.support.repositories import make_repository
from tests.support.world import refusal
from treadle_engine import restore
from treadle_engine.contracts import limits

SECRET = "ghp_" + "a1B2" * 9


async def test_a_proposal_outlives_its_turn_and_a_restart_and_is_used_once(world, target):
    source = await world.thread(title="Source")
    pause, asks = world.gate()
    run, gate = await world.busy(source, pause, {"ask": "make"})
    action = await propose(world, source, target, "Run the tests\nand report", key="once")
    again = await propose(world, source, target, "Run the tests\nand report", key="once")
    assert [again] == [action] == await world.actions(source)
    assert (await refusal(propose(world, source, target, "Other", key="once"))).code == "conflict"
    asks.touch()
    await world.until(run, lambda run: run.status == "waiting")
    await decide(world, (await world.actions(source))[-1])
    assert (await world.run(run)).status == "running", "an open proposal keeps no run waiting"
    gate.touch()
    await world.ended(run)
    await world.restart()
    world.clock.sleep_machine(2 * limits.RELAY_TTL_SECONDS)

    [need] = (await world.call("need.list")).items
    assert (need.action, need.detail) == (action.id, "Run the tests and report")
    assert need.title.endswith("wants to send a follow-up to “Target”")
    shown = action.proposal
    assert (shown.target, shown.authority, shown.answer_returns) == (target, "ask", True)
    assert action.options == ["allow", "deny"]
    assert await world.items(target) == []
    assert (await receipt_of(world, action)).expires_at is None

    assert (await refusal(approve(world, action, digest="sha256:0"))).code == "approval_altered"
    assert (await refusal(approve(world, action, action))).code == "approval_used"
    both = await asyncio.gather(
        decide(world, action), decide(world, action), return_exceptions=True
    )
    assert sorted(getattr(each, "code", "allowed") for each in both) == ["allowed", "approval_used"]
    for reuse in (approve(world, action), decide(world, action, "deny")):
        assert (await refusal(reuse)).code == "approval_used"

    receipt = await settled(world, await receipt_of(world, action))
    assert (receipt.status, receipt.mode) == ("answered", "agent_proposed_user_approved")
    lasts = (receipt.expires_at - receipt.admitted_at).total_seconds()
    assert round(lasts) == limits.RELAY_DEFAULT_TTL_SECONDS
    assert (await world.run(receipt.run)).text == "Run the tests\nand report"
    assert len(await world.items(target, "run")) == len(await answers(world, source)) == 1


async def test_what_could_never_be_sent_is_refused_before_the_user_sees_it(world, source, target):
    (world.folder / "other").mkdir()
    other = await world.call("project.add", path=str(world.folder / "other"))
    stranger = await world.call("thread.new", project=other.id, agent="fake")
    shell, archived = await world.thread("shell"), await world.thread()
    await world.call("thread.archive", thread=archived)
    for code, thread, fields in [
        ("other_project", stranger.id, {}),
        ("not_found", "nowhere", {}),
        ("invalid", source, {}),
        ("invalid", "inbox", {}),
        ("invalid", target, {"text": " \n"}),
        ("invalid", target, {"authority": "full"}),
        ("limit", target, {"text": "x" * (limits.RELAY_CHARS + 1)}),
        ("secret_in_message", shell, {"text": f"echo {SECRET}"}),
        ("stale_revision", target, {"expected_revision": 99}),
        ("unsupported", target, {"intent": "steer"}),
        ("unsupported", shell, {"intent": "message"}),
        ("thread_archived", archived, {}),
        ("denied", "new", {}),
    ]:
        error = await refusal(propose(world, source, thread, **fields))
        assert error.code == code, (thread, error.message)
        assert SECRET not in error.message
    assert await world.actions(source) == []

    open_ones = [await propose(world, source, target) for _ in range(limits.RELAY_OUTSTANDING)]
    assert (await refusal(propose(world, source, target))).code == "too_many_outstanding"
    await decide(world, open_ones[0], "deny")
    await propose(world, source, target)


async def test_a_relayed_run_cannot_propose_even_by_a_process_that_outlives_it(
    world, source, target
):
    hold, gate = world.gate()
    receipt = await send(world, source, target, fake_script({"say": "Working"}, hold))
    await world.until(receipt.run, lambda run: run.answer)
    assert (await refusal(propose(world, target, source))).code == "depth_exceeded"
    gate.touch()
    await settled(world, receipt)
    assert (await refusal(propose(world, target, source))).code == "depth_exceeded"
    await world.do(target, "The user's own")
    await propose(world, target, source)


async def test_a_denial_reaches_the_agent_and_an_edit_is_the_users_own(world, source, target):
    denied, edited = [await propose(world, source, target, text) for text in ("One", "Two")]
    assert (await decide(world, denied, "deny")).outcome == "You denied it."
    assert (await refusal(decide(world, denied))).code == "conflict"
    status = await tool(world, source, "thread_status", thread="sent")
    assert [each.status for each in status.sent] == ["denied", "proposed"]
    await world.do(source, "What became of it?")
    assert str(world.prompts()[-1]).count("was denied by the user") == 1
    assert len(await notes_from_treadle(world, source)) == 1
    assert await world.items(target) == []

    for code, text in (("invalid", ""), ("blocked", SECRET)):
        assert (await refusal(approve(world, edited, text=text))).code == code
    [receipt] = await approve(world, edited, text="Mine", key="edit")
    assert await approve(world, edited, text="Mine", key="edit") == [receipt]
    assert (receipt.mode, receipt.actor) == ("user_authored", "user")
    assert (await world.ended(receipt.run)).text == "Mine"
    assert "your own words" in (await as_it_stands(world, edited)).outcome


async def test_a_proposal_to_shell_is_a_command_that_no_rule_covers(world):
    source = await world.thread("shell", authority="full")
    shell = await world.thread("shell", title="Build")
    run = await world.send(shell, "touch made")
    await world.resolve(shell, "allow_project")
    await world.ended(run)
    (world.workspace / "made").unlink()

    action = await propose(world, source, shell, "touch made")
    assert action.title.endswith("wants to run a command in “Build”")
    assert (action.command, action.proposal.runs_commands) == ("touch made", True)
    assert (await refusal(decide(world, action, "allow_project"))).code == "invalid"
    assert not (world.workspace / "made").exists()
    await decide(world, action)
    await settled(world, await receipt_of(world, action))
    assert (world.workspace / "made").exists()


async def test_a_changed_target_asks_again_and_together_is_all_or_none(world, source, target):
    other = await world.thread(title="Other")
    first, second = [await propose(world, source, target, text) for text in ("First", "Second")]
    changed = await propose(world, source, other)
    await world.call("thread.update", thread=other, authority="full")

    error = await refusal(approve(world, first, second, changed))
    assert (error.code, "from ask to full" in error.message) == ("stale_revision", True)
    assert await world.items(target) == await world.items(other) == []
    assert (await as_it_stands(world, changed)).status == "lapsed"
    *kept, asked = await world.actions(source)
    assert kept == [first, second]
    assert (asked.proposal.authority, asked.proposal.delivery) == (
        "full",
        changed.proposal.delivery,
    )
    old_digest = approve(world, asked, digest=changed.proposal.digest)
    assert (await refusal(old_digest)).code == "approval_altered"

    await world.call("thread.update", thread=other, agent="shell")
    assert (await refusal(decide(world, asked))).code == "stale_revision"
    asked = (await world.actions(source))[-1]
    assert "now works with Shell" in asked.proposal.asked_again
    assert asked.command == "Hello"
    await decide(world, asked, "deny")

    late = await propose(world, source, target, "Late")
    receipts = await approve(world, first, second)
    assert [(await world.ended(each.run)).text for each in receipts] == ["First", "Second"]
    assert (await refusal(decide(world, late))).code == "stale_revision"
    assert "has had a new message" in (await world.action(source)).proposal.asked_again


async def test_a_target_that_cannot_take_it_keeps_the_proposal_open(world, source, target):
    far = world.folder / "far"
    far.mkdir()
    pair = [(await world.call("project.add", path=str(p))).id for p in (world.workspace, far)]
    distant = (await world.call("thread.new", project=pair[1], agent="fake")).id
    await world.call("pair.allow", projects=pair)
    near, action = await propose(world, source, target), await propose(world, source, distant)
    assert (action.proposal.other_project, action.proposal.target_project) == (True, "far")

    far.rmdir()
    error = await refusal(approve(world, near, action))
    assert (error.code, error.blockers[0]["code"]) == ("blocked", "workspace_missing")
    far.mkdir()
    await world.call("pair.revoke", projects=pair)
    assert (await refusal(approve(world, near, action))).code == "other_project"
    await world.call("pair.allow", projects=pair)
    await world.call("agent.disable", agent="fake")
    assert (await refusal(decide(world, action))).code == "agent_disabled"
    assert await world.actions(source) == [near, action]
    assert await world.items(target) == await world.items(distant) == []

    await world.call("agent.enable", agent="fake")
    for receipt in await approve(world, near, action):
        assert (await settled(world, receipt)).status == "answered"


async def test_a_proposal_lapses_with_its_target_or_its_source(world, source, target):
    for operation, why in (("thread.archive", "archived"), ("thread.delete", "deleted")):
        doomed = await world.thread()
        action = await propose(world, source, doomed)
        await world.call(operation, thread=doomed)
        lapsed = await as_it_stands(world, action)
        assert (lapsed.status, lapsed.outcome) == (
            "lapsed",
            f"It lapsed because its target was {why}.",
        )
        assert (await receipt_of(world, action)).status == "cancelled"
        assert f"its target was {why}" in (await notes_from_treadle(world, source))[-1]
        assert (await refusal(decide(world, action))).code == "conflict"

    full = [await propose(world, source, target) for _ in range(limits.RELAY_OUTSTANDING)]
    await world.call("thread.archive", thread=source)
    assert (await refusal(propose(world, source, target))).code == "thread_archived"
    await world.call("thread.unarchive", thread=source)
    assert await world.actions(source) == []
    assert "its sender was archived" in (await receipt_of(world, full[0])).reason

    action = await propose(world, source, target)
    await world.call("thread.delete", thread=source)
    assert (await receipt_of(world, action)).status == "cancelled"
    assert (await world.call("need.list")).items == []
    assert (await refusal(decide(world, action))).code == "not_found"
    assert await world.items(target) == []


async def test_a_restored_backup_does_not_offer_an_approval_again(world):
    source, target = [await world.thread("shell", authority="full") for _ in range(2)]
    action = await propose(world, source, target, "echo ran >> log")
    backup = world.folder / "backup.db"
    await world.call("engine.backup", path=str(backup))
    await decide(world, action)
    await settled(world, await receipt_of(world, action))
    await world.stop()
    restore(world.home, backup)
    await world.start()
    error = await refusal(decide(world, action))
    assert (error.code, "may have been allowed" in error.message) == ("conflict", True)
    assert (await receipt_of(world, action)).status == "uncertain"
    assert (world.workspace / "log").read_text() == "ran\n"


async def test_allowing_is_the_word_that_a_foreign_thread_is_closed(world, source):
    make_repository(world.workspace)
    locator = await (await Other(world, "other").add()).locator()
    action = await propose(world, source, locator)
    assert (action.proposal.target, action.proposal.confirm_closed) == (locator, True)
    assert not any(each.foreign for each in (await world.call("thread.list")).items)
    for receipt in await approve(world, action, await propose(world, source, locator)):
        assert (await settled(world, receipt)).status == "answered"
    assert [each.foreign for each in (await world.call("thread.list")).items].count(locator) == 1


async def test_a_steer_is_for_one_turn(world):
    world.fake_profile(steer=True)
    source, target = await world.thread(), await world.thread()
    assert (await refusal(propose(world, source, target, intent="steer"))).code == "wrong_turn"
    run, gate = await world.busy(target)
    wrong = propose(world, source, target, intent="steer", expected_turn="another")
    assert (await refusal(wrong)).code == "wrong_turn"

    in_time = await propose(world, source, target, "Left", intent="steer")
    assert not in_time.proposal.answer_returns
    [receipt] = await approve(world, in_time)
    assert ((await settled(world, receipt)).status, receipt.run) == ("delivered", run)

    late = await propose(world, source, target, "Right", intent="steer")
    gate.touch()
    await world.ended(run)
    assert "turn that it would steer has ended" in (await as_it_stands(world, late)).outcome
    assert (await receipt_of(world, late)).status == "cancelled"


async def test_two_agents_that_acknowledge_everything_end_after_one_exchange(
    world, codex, model_server
):
    one, two = [await world.thread("codex", title=title) for title in ("One", "Two")]

    def acknowledging(sender):
        return script(
            *codex.call_tool("thread_send", thread="inbox", reply_to="last", text="Thanks!"),
            *codex.call_tool("thread_send", thread="inbox", reply_to="last", text="Again!"),
            {"text": f"Acknowledged {sender}."},
        )

    note = codex.call_tool("thread_send", thread=two, intent="message", text="It is done.")
    await world.do(one, "Tell it " + script(*note))
    assert [reply["receipt"]["status"] for reply in model_server.tool_replies()] == ["proposed"]
    await world.resolve(one, "allow")
    await world.do(two, "Second " + acknowledging("one"))
    replied, twice = model_server.tool_replies("Second ")
    assert "starts no run" in replied["next"]
    assert twice["error"]["code"] == "conflict"

    await world.do(one, "First " + acknowledging("two"))
    codes = [reply["error"]["code"] for reply in model_server.tool_replies("First ")[-2:]]
    assert codes == ["depth_exceeded"] * 2
    assert [post.text for post in await world.items(one, "post")] == ["Thanks!"]
    assert [post.text for post in await world.items(two, "post")] == ["It is done."]
    assert (await world.call("need.list")).items == []
    statuses = [[run.status for run in await world.items(each, "run")] for each in (one, two)]
    assert statuses == [["succeeded"] * 2, ["succeeded"]]
