"""What a failed write cut off goes on once the store can be written to, with no restart."""

import asyncio
import errno
import os

import pytest

from tests.landing.project import Project
from tests.support.world import refusal
from tests.worktrees.driver import in_state, retire
from treadle_engine.work import jobs
from treadle_engine.work.worktrees import keeper


@pytest.fixture
async def project(world, monkeypatch):
    monkeypatch.setattr(jobs, "_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(keeper, "_RETRY_WRITE_SECONDS", 0.05)
    project = Project(world)
    await project.make({"count": "0\n"}, config="[checks]\nok = 'test -e count'")
    return project


def refuse_writes(world, times=3):
    """Until that many have failed. The future is done then."""
    store, failures, over = world.store, [], asyncio.Future()

    def count(failure):
        failures.append(failure)
        if len(failures) == times:
            asyncio.get_running_loop().call_soon(store._driver.execute, "PRAGMA query_only = 0")
            over.set_result(None)

    store.on_failed_write.append(count)
    store._driver.execute("PRAGMA query_only = 1")
    return over


def refuse_writes_after(world, service, name):
    method, outages = getattr(service, name), []

    async def once(*arguments, **options):
        setattr(service, name, method)
        result = await method(*arguments, **options)
        outages.append(refuse_writes(world))
        return result

    setattr(service, name, once)
    return outages


async def test_a_landing_goes_on_and_a_commit_fails_with_the_cause(world, project):
    host = world.engine.work.hosts.local
    thread = await project.thread("true")
    folder = await project.folder(thread)
    for service, step in [(host.checks, "start"), (host.landing, "move")]:
        (folder / "count").write_text(step)
        outages = refuse_writes_after(world, service, step)
        job = await project.landed(thread, squash=True)
        assert outages[0].done() and "checks passed" in job.summary
        assert (project.root / "count").read_text() == step
        assert project.git("rev-parse", "treadle/change-it") == job.commit

    (folder / "count").write_text("last")
    refuse_writes_after(world, host.landing, "marked")
    assert (await project.act("commit", thread)).error.code == "store_failed"
    await project.run(thread, "true")


async def test_a_worktree_is_restored_without_a_long_wait(world, project):
    thread = await project.thread("true")
    await retire(world, thread)
    outages = []
    world.store.on_commit.append(lambda _: outages or outages.append(refuse_writes(world)))
    await world.call("thread.unarchive", thread=thread)
    await in_state(world, thread, "ready")
    assert outages[0].done()


async def test_a_run_that_is_stopped_for_a_failed_write_says_so(world):
    thread = await world.thread()
    run, _ = await world.busy(thread)
    # The second is that of the run's end. The agent's exit is then stored first.
    refuse_writes(world, times=2)
    await refusal(world.call("thread.update", thread=thread, title="Other"))
    ended = await world.ended(run)
    assert (ended.status, ended.error.code) == ("interrupted", "store_failed")


async def test_an_address_that_cannot_be_published_is_a_plain_refusal(world, monkeypatch):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr("treadle_engine.api.server.write_endpoint", no_room)
        refused = await refusal(world.engine.open_api(clients_expected=False))
    assert refused.code == "store_failed"
    assert str(world.home) in refused.message and "No space left" in refused.message
