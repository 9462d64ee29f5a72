from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.store.tables import SESSIONS


async def stop_idle_agents(world):
    world.pass_awake(0)
    world.pass_awake(limits.AGENT_IDLE_SECONDS)
    await eventually(lambda: not world.processes())


def session_of(world, thread):
    return world.store.db.get(SESSIONS, thread).session


async def test_a_warm_agent_is_reused_until_its_terms_change(world):
    thread = await world.thread()
    await world.do(thread, "one")
    warm = world.processes()
    await world.do(thread, "two")
    assert warm and world.processes() == warm
    await world.call("thread.update", thread=thread, authority="full")
    assert (await world.do(thread, "three")).authority == "full"
    assert not set(warm) & set(world.processes())


async def test_an_idle_agent_is_stopped_and_the_same_session_resumes(world):
    thread = await world.thread()
    await world.do(thread, "make a file")
    session = session_of(world, thread)
    await stop_idle_agents(world)
    assert (await world.do(thread, "delete that")).status == "succeeded"
    assert session_of(world, thread) == session


async def test_only_the_latest_few_idle_agents_stay(world, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_AGENTS", 1)
    await world.do(await world.thread(), "older")
    older = set(world.processes())
    await world.do(await world.thread(), "newer")
    world.pass_awake(0)
    await eventually(lambda: not older & set(world.processes()))
    assert world.processes()


async def test_lost_context_blocks_until_the_user_takes_a_fresh_session(world):
    thread = await world.thread()
    await world.do(thread, "make a file " + fake_script({"say": "Made notes.txt"}))
    await stop_idle_agents(world)
    (world.folder / "sessions").unlink()

    run = await world.send(thread, "delete that")
    [blocker] = (await world.until_held(run, "blocker")).hold.blockers
    assert (blocker.code, blocker.fix.kind) == ("context_lost", "fresh_session")
    assert await world.blockers(thread) == ["context_lost"]
    assert len(world.prompts()) == 1

    recap = await world.call("thread.recap", thread=thread)
    assert "Made notes.txt" in recap.text and "delete that" not in recap.text
    assert (recap.runs, recap.last_outcome) == ({"succeeded": 1, "queued": 1}, "succeeded")
    await world.call("thread.fresh_session", thread=thread, recap="You made notes.txt")
    assert (await world.ended(run)).status == "succeeded"
    await world.do(thread, "and then")
    (beside, message), later = world.prompts()[1:]
    assert "You made notes.txt" in beside
    assert (message, later) == ("delete that", ["and then"])


async def test_a_session_that_never_had_a_turn_is_simply_replaced(world):
    thread = await world.thread()
    await world.do(thread, fake_script({"error": "Overloaded"}))
    await stop_idle_agents(world)
    (world.folder / "sessions").unlink()
    assert (await world.do(thread, "again")).status == "succeeded"


async def test_a_sign_in_that_expires_mid_thread_blocks_and_clears_with_no_restart(world):
    thread = await world.thread()
    await world.do(thread, "one")
    signed_out = world.folder / "signed-out"
    signed_out.touch()
    run = await world.do(thread, "two")
    assert (run.status, run.error.code, run.text) == ("failed", "sign_in_required", "two")
    assert await world.blockers(thread, recheck=False) == ["sign_in_required"]
    assert (await refusal(world.call("run.continue", run=run.id))).code == "blocked"

    signed_out.unlink()
    assert await world.blockers(thread) == []
    again = await world.ended((await world.call("run.continue", run=run.id)).id)
    assert (again.status, again.text) == ("succeeded", "two")


async def test_a_run_that_meets_a_sign_in_at_dispatch_starts_by_itself_later(world):
    thread = await world.thread()
    signed_out = world.folder / "signed-out"
    signed_out.touch()
    run = await world.send(thread, "kept")
    held = await world.until_held(run, "blocker")
    assert [blocker.code for blocker in held.hold.blockers] == ["sign_in_required"]

    signed_out.unlink()
    world.pass_awake(600)
    assert (await world.ended(run)).number == 1
    assert world.prompts() == [["kept"]]


async def test_project_instructions_go_beside_the_prompt_when_they_are_new(world):
    thread, shell = await world.thread(), await world.thread("shell", authority="full")
    await world.call("project.update", project="project", instructions="Use tabs.")
    await world.do(thread, "one")
    await world.do(thread, "two")
    await world.call("project.update", project="project", instructions="Use spaces.")
    await world.do(thread, "three")

    (tabs, one), two, (spaces, three) = world.prompts()
    assert (one, two, three) == ("one", ["two"], "three")
    assert tabs.endswith("Use tabs.") and spaces.endswith("Use spaces.")
    assert (await world.do(shell, "echo hi")).answer == "hi\n"


async def test_a_thread_keeps_the_agent_that_it_has_worked_with(world):
    thread = await world.thread("shell")
    await world.add_fake()
    await world.call("thread.update", thread=thread, agent="fake")
    await world.do(thread, "hello")
    refused = await refusal(world.call("thread.update", thread=thread, agent="shell"))
    assert refused.code == "conflict"
