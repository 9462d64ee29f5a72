import pytest

from tests.support import fake_agent
from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.delivery import deliveries

SAY = {"say": "Working"}


async def test_an_agent_that_ignores_stop_is_ended_and_the_next_send_works(world):
    thread = await world.thread()
    run = await world.send(thread, fake_script({"ignore_cancel": True}, SAY, {"silent": True}))
    await world.until(run, lambda run: run.answer)
    stubborn = world.processes()
    await world.call("thread.stop", thread=thread)
    assert (await world.run(run)).status == "stopping"

    following = await world.send(thread, "next")
    assert (await world.ended(run)).status == "cancelled"
    assert stubborn and not set(stubborn) & set(world.processes())
    assert (await world.ended(following)).status == "succeeded"


async def test_stop_survives_a_crash(idle_world):
    world = idle_world
    await world.start_process()
    thread = await world.thread()
    run = await world.send(thread, fake_script({"ignore_cancel": True}, SAY, {"silent": True}))
    await world.until(run, lambda run: run.answer)
    await world.call("thread.stop", thread=thread)
    await world.kill_process()
    await world.start()
    assert (await world.run(run)).status == "cancelled"
    assert world.processes() == []


async def test_stop_while_the_agent_starts_sends_nothing(world):
    slow = world.folder / "slow"
    wait = f'while [ -e {slow} ]; do sleep 0.05; done; exec "$@"'
    await world.add_fake(command=["sh", "-c", wait, "sh", *fake_agent.COMMAND])
    thread = await world.thread()
    slow.touch()
    run = await world.send(thread, "never")
    await eventually(lambda: any("sh" in each.info["cmdline"] for each in world.processes()))
    await world.call("thread.stop", thread=thread)

    stopped = await world.ended(run)
    assert (stopped.status, stopped.delivery, stopped.offers) == (
        "cancelled",
        "cancelled",
        ["resend"],
    )
    slow.unlink()
    await world.do(thread, "next")
    assert world.prompts() == [["next"]]


async def test_stop_ends_a_run_that_has_not_begun_and_keeps_its_message(world):
    await world.call("settings.update", working_runs=1)
    await world.busy(await world.thread())
    thread = await world.thread()
    run = await world.send(thread, "not yet")
    await world.call("thread.stop", thread=thread)
    assert (await world.run(run)).status == "cancelled"
    assert [item.text for item in await world.items(thread, "message")] == ["not yet"]


async def test_updates_after_the_turn_are_kept_and_are_no_answer(world):
    thread = await world.thread()
    hold, gate = world.gate()
    late = {"update": {"sessionUpdate": "weather", "sky": "clear"}}
    run = await world.do(thread, fake_script(SAY, {"end_turn": True}, hold, {"say": "P.S."}, late))
    gate.touch()
    await eventually(lambda: world.items(thread, "unknown"))

    *_, evidence, postscript, unknown = await world.items(thread)
    assert (evidence.kind, postscript.text) == ("evidence", "P.S.")
    assert "clear" in unknown.text
    assert (await world.run(run.id)).answer == "Working"


async def test_a_silent_agent_shows_as_quiet_and_can_be_restarted(world):
    thread = await world.thread()
    text = fake_script(SAY, {"silent": True})
    run = await world.send(thread, text)
    assert (await world.until(run, lambda run: run.answer)).quiet_seconds is None
    cursor = (await world.call("feed.read")).cursor
    world.pass_awake(limits.QUIET_SECONDS)

    quiet = await world.run(run)
    assert (quiet.status, quiet.offers, quiet.text) == ("running", ["restart"], text)
    assert quiet.quiet_seconds >= limits.QUIET_SECONDS
    assert thread in [entry.id for entry in (await world.call("feed.read", cursor=cursor)).items]
    silent = world.processes()
    following = await world.ended((await world.call("run.continue", run=run)).id)
    assert (following.status, following.follows) == ("succeeded", run)
    assert (await world.run(run)).status == "cancelled"
    assert not set(silent) & set(world.processes())


async def test_the_time_an_approval_waits_is_not_the_agents_silence(world):
    thread = await world.thread()
    run = await world.send(thread, fake_script({"ask": "make"}, {"silent": True}))
    await world.action(thread)
    world.pass_awake(3600)
    await world.resolve(thread, "allow")
    assert (await world.run(run)).quiet_seconds is None


async def test_an_hour_of_sleep_expires_nothing(world):
    thread = await world.thread()
    hold, gate = world.gate()
    run = await world.send(thread, fake_script(hold, SAY))
    await eventually(world.prompts)
    world.clock.sleep_machine(3600)
    world.pass_awake(0)

    awoken = await world.run(run)
    assert (awoken.status, awoken.delivery, awoken.quiet_seconds) == (
        "running",
        "dispatching",
        None,
    )
    gate.touch()
    assert (await world.ended(run)).status == "succeeded"


async def test_a_claim_is_renewed_while_it_is_worked_on_and_runs_out_otherwise(world, monkeypatch):
    thread = await world.thread()
    run = await world.send(thread, fake_script({"silent": True}))
    await eventually(world.prompts)
    world.pass_awake(2 * limits.CLAIM_SECONDS)
    assert (await world.run(run)).delivery == "dispatching"

    monkeypatch.setattr(deliveries, "renew", lambda tx, batch: None)
    world.pass_awake(limits.CLAIM_SECONDS)
    expired = await world.ended(run)
    assert (expired.status, expired.error.code) == ("uncertain", "claim_expired")


async def test_the_machine_is_kept_awake_only_while_a_run_is_live(world, monkeypatch):
    asked = []

    async def keep_awake(wanted):
        asked.append(wanted)

    monkeypatch.setattr(world.engine.work.hosts.local, "keep_awake", keep_awake)
    _, gate = await world.busy(await world.thread())
    assert asked == [True]
    gate.touch()
    await eventually(lambda: asked == [True, False])


async def test_an_agent_that_dies_with_an_approval_open_lapses_it_and_says_why(world):
    thread = await world.thread()
    run = await world.send(thread, fake_script({"pid": "../pid"}, {"ask": "make"}))
    approval = await world.action(thread)
    pid = int((world.folder / "pid").read_text())
    next(process for process in world.processes() if process.pid == pid).kill()

    assert (await world.ended(run)).status == "interrupted"
    [item] = await world.items(thread, "action")
    assert item.action.status == "lapsed" and "agent exited" in item.action.outcome
    late = await refusal(world.call("action.resolve", action=approval.id, option="allow"))
    assert late.code == "conflict" and "agent exited" in late.message


async def test_an_exit_is_reported_with_the_end_of_stderr_and_continue_resumes(world):
    thread = await world.thread()
    steps = SAY, {"write": "half", "text": "x\n"}, {"exit": 3, "stderr": "quota exhausted"}
    run = await world.do(thread, fake_script(*steps))
    assert run.status == "interrupted" and "quota exhausted" in run.error.message
    assert [change.path for change in run.changes] == ["half"]
    assert (await world.call("thread.show", thread=thread)).status == "failed"

    continued = await world.ended((await world.call("run.continue", run=run.id)).id)
    assert (continued.status, continued.text) == ("succeeded", "Continue where you left off.")
    assert (await refusal(world.call("run.continue", run=run.id))).code == "conflict"


async def test_an_error_reply_fails_the_run_and_keeps_the_text(world):
    thread = await world.thread()
    text = fake_script({"error": "Overloaded"})
    run = await world.do(thread, text)
    assert (run.status, run.delivery, run.text) == ("failed", "failed", text)
    assert "Overloaded" in run.error.message
    assert (await world.call("run.continue", run=run.id)).text == text


@pytest.mark.parametrize(
    ("option", "times_sent", "offers"),
    [("arrived", 1, ["continue"]), ("resend", 2, []), ("drop", 1, [])],
)
async def test_with_no_proof_a_message_is_sent_again_only_by_a_decision(
    world, option, times_sent, offers
):
    thread = await world.thread()
    no_proof = {"update": {"sessionUpdate": "usage_update", "used": 1, "size": 10}}
    text = fake_script(no_proof, {"exit": 1})
    run = await world.do(thread, text)
    assert (run.status, run.delivery, run.offers) == ("uncertain", "uncertain", [])
    await world.restart()
    await world.call("thread.resume", thread=thread)

    await world.resolve(thread, option)
    runs = (await world.call("run.list", thread=thread)).items
    await world.ended(runs[-1].id)
    assert world.prompts().count([text]) == times_sent
    assert [each.follows for each in runs] == [None, run.id][:times_sent]
    assert (runs[0].status, runs[0].offers) == ("uncertain", offers)


async def test_a_line_over_the_limit_ends_the_run_and_the_engine_goes_on(world):
    thread = await world.thread()
    run = await world.do(thread, fake_script(SAY, {"huge": limits.AGENT_LINE_BYTES + 1}))
    assert run.status == "interrupted" and "64 MiB" in run.error.message
    assert (await world.do(thread, "next")).status == "succeeded"


async def test_a_quit_leaves_no_process_behind_a_shim(world):
    await world.add_fake(command=["sh", "-c", '"$@"; exit $?', "shim", *fake_agent.COMMAND])
    await world.busy(await world.thread(), {"ignore_cancel": True}, {"spawn": "../child"})
    await eventually(lambda: len(world.processes()) >= 3)
    await world.stop()
    assert world.processes() == []


async def test_steer_is_offered_only_where_the_agent_has_it(world):
    thread = await world.thread()
    assert (await refusal(world.send(thread, "left", steer=True))).code == "conflict"
    await world.busy(thread)
    assert not (await world.call("thread.activity", thread=thread)).can_steer
    assert (await refusal(world.send(thread, "left", steer=True))).code == "unsupported"
    assert len(world.prompts()) == 1


async def test_a_failed_command_can_be_run_again_and_is_never_told_to_continue(world):
    thread = await world.thread("shell", authority="full")
    run = await world.do(thread, "echo tried >> log; exit 3")
    assert (run.status, run.offers) == ("failed", ["resend"])
    await world.ended((await world.call("run.continue", run=run.id)).id)
    assert (world.workspace / "log").read_text() == "tried\ntried\n"
