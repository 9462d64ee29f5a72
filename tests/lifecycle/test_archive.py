import asyncio

from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.threads import jobs


async def pass_time(world, seconds):
    """Returns once the sweep has looked, and a step that it began has had its first turn."""
    world.clock.sleep_machine(seconds)
    world.engine.work.lifecycle.sweep.wake()
    for _ in range(5):
        await asyncio.sleep(0)


async def listed(world, name, **fields):
    return (await world.call(name, **fields)).items


async def test_work_goes_on_within_the_grace_and_is_stopped_after_it(world):
    thread, bystander = await world.thread(), await world.thread()
    other_run, other_gate = await world.busy(bystander)
    run, _ = await world.busy(thread)
    queued = await world.send(thread, "and then this")
    terminal = await world.call("terminal.open", thread=thread)
    losses = await world.call("thread.losses", thread=thread)
    assert losses.sentences == ["This stops the run at work and 1 terminal after 30 seconds."]

    before = await world.call("thread.show", thread=thread)
    assert (await world.call("thread.archive", thread=thread)).threads == [thread]
    assert (await world.call("thread.show", thread=thread)).revision > before.revision
    assert [each.id for each in await listed(world, "thread.list")] == [bystander]
    assert [each.id for each in await listed(world, "thread.list", archived=True)] == [thread]
    await pass_time(world, limits.ARCHIVE_GRACE_SECONDS - 10)
    await world.call("thread.unarchive", thread=thread, undo=True)
    await pass_time(world, limits.ARCHIVE_GRACE_SECONDS)
    assert (await world.run(run)).status == "running"
    assert (await world.run(queued)).hold.reason == "earlier_run"
    assert await listed(world, "terminal.list") == [terminal]

    await world.call("thread.archive", thread=thread)
    await pass_time(world, limits.ARCHIVE_GRACE_SECONDS - 10)
    # Archiving again starts no new grace, and nothing but its timer ends this one.
    assert (await world.call("thread.archive", thread=thread)).threads == []
    await pass_time(world, 9.5)
    assert (await world.ended(run)).status == "cancelled"
    await eventually(lambda: len(world.processes()) == 1)
    assert await listed(world, "terminal.list") == []
    assert await listed(world, "need.list") == await listed(world, "notice.list") == []
    assert (await world.run(other_run)).status == "running"

    await world.call("thread.unarchive", thread=thread)
    assert [need.kind for need in await listed(world, "need.list")] == ["held"]
    await world.call("thread.resume", thread=thread)
    assert (await world.ended(queued)).status == "succeeded"
    other_gate.touch()
    await world.ended(other_run)


async def test_an_archived_thread_is_silent_and_starts_nothing(world):
    thread = await world.thread()
    run = await world.send(thread, fake_script({"ask": "make"}))
    queued = await world.send(thread, "next")
    await world.action(thread)
    assert len(await listed(world, "need.list")) == len(await listed(world, "notice.list")) == 1

    await world.call("thread.archive", thread=thread)
    assert await listed(world, "need.list") == await listed(world, "notice.list") == []
    await world.resolve(thread, "allow")
    assert (await world.ended(run)).status == "succeeded"
    assert await listed(world, "notice.list") == []
    await world.until_held(queued, "archived")
    assert (await refusal(world.call("terminal.open", thread=thread))).code == "thread_archived"
    assert (await refusal(world.send(thread, "more"))).code == "blocked"

    await world.restart()
    await world.until_held(queued, "archived")
    [blocker] = (await world.call("thread.preflight", thread=thread)).blockers
    assert (blocker.code, len(world.prompts())) == ("thread_archived", 1)
    await world.apply(blocker.fix)
    assert (await world.ended(queued)).status == "succeeded"


async def test_a_run_that_is_starting_stops_at_once(world, monkeypatch):
    thread = await world.thread("shell", authority="full")

    async def never(workspace):
        await asyncio.Event().wait()

    monkeypatch.setattr(world.engine.work.hosts.local, "snapshot", never)
    run = await world.send(thread, "touch ran")
    await world.until(run, lambda run: run.status == "starting")
    await world.call("thread.archive", thread=thread)
    assert (await world.ended(run)).status == "cancelled"
    assert list(world.workspace.iterdir()) == []


async def test_a_check_is_stopped_after_the_grace(world):
    (world.workspace / ".treadle.toml").write_text('[checks]\nslow = "touch began; sleep 600"\n')
    thread = await world.thread("shell", authority="full")
    project = (await world.call("thread.show", thread=thread)).project
    config = await world.call("project.config", project=project)
    await world.call("project.trust", project=project, digest=config.digest)
    [check] = await listed(world, "check.run", thread=thread)
    await eventually((world.workspace / "began").exists)

    await world.call("thread.archive", thread=thread)
    await pass_time(world, 1)
    assert (await world.call("job.wait", job=check.job, timeout=0)).status == "running"
    await pass_time(world, limits.ARCHIVE_GRACE_SECONDS)
    assert (await world.call("job.wait", job=check.job)).status == "cancelled"
    await eventually(lambda: not world.processes())


async def test_a_job_is_stopped_as_soon_as_it_can_be(world):
    thread, runner, step_done = await world.thread("shell"), world.engine.work.jobs, asyncio.Event()

    async def perform(job):
        runner.forbid_cancel(job)
        await step_done.wait()
        runner.allow_cancel(job)
        runner.update(job, summary="The next step.")
        await asyncio.Event().wait()

    with world.store.transaction() as tx:
        job = jobs.begin(tx, thread, "push", status="running").id
        runner.start(tx, job, perform)
    await world.call("thread.archive", thread=thread)
    await pass_time(world, limits.ARCHIVE_GRACE_SECONDS)
    assert (await world.call("job.wait", job=job, timeout=0)).status == "running"
    step_done.set()
    assert (await world.call("job.wait", job=job, timeout=20)).status == "cancelled"
