"""Worktrees, checks, review and landing on another machine, also while it is out of reach."""

import asyncio

import pytest

from tests.hosts.source import Source
from tests.support.waiting import eventually
from tests.support.world import refusal

WAITS = "Waits for box, which is out of reach."


@pytest.fixture
def source(world, machine):
    return Source(world, machine)


async def test_work_goes_from_a_worktree_to_the_base_on_its_own_host(world, machine, source):
    config = '[worktree]\nsetup = "cp secret ready"\n[checks]\nset_up = "grep -q key ready"\n'
    files = {".gitignore": "secret\nready\n", ".worktreeinclude": "secret\n", "secret": "key\n"}
    await source.make(config, notes="one\n", **files)
    project = source.project
    assert (await source.call("project.branches")).items == ["main"]
    assert not (await world.call("project.branches", project=project)).is_repository

    # Each source has its own text, and its own trust.
    (world.workspace / ".treadle.toml").write_text('[checks]\nlocal = "false"\n')
    await world.call("project.trust", project=project)
    first = await source.thread()
    (untrusted,) = (await world.call("thread.preflight", thread=first)).blockers
    assert (untrusted.code, untrusted.fix.host) == ("project_untrusted", "box")
    assert untrusted.fix.command.endswith(" --host box")
    await source.call("project.trust")
    assert (await world.call("project.config", project=project)).trust == "automatic"

    run = await world.do(first, "echo first > notes; echo extra > extra")
    assert [(each.name, each.status) for each in await source.checks(first)] == [
        ("set_up", "passed")
    ]
    changes = await world.call("diff.list", thread=first, scope="all")
    assert [each.path for each in changes.items] == ["extra", "notes"]
    trees = {"before": changes.before, "after": changes.after}
    assert (
        "first"
        in (await world.call("diff.file", thread=first, path="notes", **trees)).model_dump_json()
    )

    # A thread moves to another host only before it has run, and a fork stays with its source.
    second = await world.thread("shell", authority="full")
    torn = world.call("thread.set_workspace", thread=second, share=first, host="local")
    assert (await refusal(torn)).code == "invalid"
    moved = await world.call("thread.set_workspace", thread=second, host="box", worktree=True)
    assert moved.host == "box"
    clashing = await world.do(second, "echo second > notes")
    back = world.call("thread.set_workspace", thread=second, host="local")
    assert (await refusal(back)).code == "conflict"
    assert (await world.call("thread.fork", thread=first, worktree=True)).host == "box"
    (collision,) = (await world.call("project.collisions", project=project)).items
    assert (collision.threads, collision.conflicts) == ([first, second], ["notes"])

    # Out of reach, what is on record still comes, and the rest refuses.
    await source.checks(second)
    await machine.go_offline(world)
    assert (await world.call("project.collisions", project=project)).items == [collision]
    (stored,) = (await world.call("thread.checks", thread=first)).items
    assert (stored.status, stored.stale, stored.unverified) == ("passed", True, True)
    assert (await world.ended(run.id)).checks == [stored]
    assert len((await world.call("environment.list", project=project, sizes=True)).items) == 5
    for refused in (
        world.call("diff.list", thread=first, scope="all"),
        world.call("run.revert", run=run.id),
        world.call("thread.commit", thread=first),
        world.call("thread.land", thread=first),
        world.call("thread.losses", thread=first),
        world.call("check.run", thread=first),
    ):
        assert (await refusal(refused)).code == "host_offline"
    await machine.come_back(world)
    assert not (await source.checks(first))[0].stale

    assert (await world.call("run.revert", run=clashing.id)).status == "succeeded"
    assert (await source.workspace(second) / "notes").read_text() == "one\n"
    assert (await world.call("project.collisions", project=project)).items == []
    landed = await source.job((await world.call("thread.land", thread=first)).id)
    assert "after its checks passed" in landed.summary
    assert source.git("rev-parse", "main") == landed.commit
    assert (source.folder / "notes").read_text() == "first\n"
    assert [each.name for each in world.workspace.iterdir()] == [".treadle.toml"]

    await world.call("project.distrust", project=project, host="local")
    assert (await source.call("project.config")).trust == "automatic"
    await machine.go_offline(world)
    assert (await world.call("project.distrust", project=project)).trust == "untrusted"
    await machine.come_back(world)
    assert (await source.call("project.config")).trust == "untrusted"


async def test_a_job_outlasts_a_lost_link_but_not_a_killed_daemon(world, machine, source):
    starts, gate = machine.here(machine.disk / "starts"), machine.here(machine.disk / "gate")
    script = (
        f"echo >> {machine.disk}/starts; echo before\n"
        f"until test -e {machine.disk}/gate; do sleep 0.05; done\n"
        f"rm {machine.disk}/gate; echo after\n"
    )
    config = '[checks]\nslow = "sh slow.sh"\n'
    await source.make(f"{config}[limits]\ncheck_seconds = 3\n", **{"slow.sh": script})
    await source.call("project.trust", on_demand=True)
    thread = await source.thread()
    await world.do(thread, "echo work > work")

    def at_work():
        return [line for line in machine.command_lines() if line == "sh slow.sh"]

    async def until_started(count):
        await eventually(lambda: starts.exists() and starts.read_text() == "\n" * count)

    async def begin_check(count):
        (check,) = (await world.call("check.run", thread=thread)).items
        await until_started(count)
        return check.job

    # The outage is longer than the check's time limit.
    check = await begin_check(1)
    await machine.go_offline(world)
    await source.job(check, lambda job: job.summary == WAITS)
    gate.touch()
    assert (await world.call("job.wait", job=check, timeout=3.2)).status == "running"
    await machine.come_back(world)
    assert (await source.job(check)).summary == "Passed."
    assert (await world.call("job.output", job=check)).text == "before\nafter\n"
    (source.folder / ".treadle.toml").write_text(config)
    source.git("commit", "-qam", "Give the check time")
    await source.call("project.trust", on_demand=True)

    # A landing that is stopped offline is ended and cleared up on reconnect.
    landing = await world.call("thread.land", thread=thread)
    await until_started(2)
    await machine.go_offline(world)
    stopped = await asyncio.wait_for(world.call("job.cancel", job=landing.id), 10)
    assert (stopped.status, len(at_work())) == ("cancelled", 1)
    assert "landing-" in source.git("worktree", "list")
    await machine.come_back(world)
    assert at_work() == []
    await eventually(lambda: "landing-" not in source.git("worktree", "list"))

    landing = await world.call("thread.land", thread=thread)
    await until_started(3)
    await machine.go_offline(world)
    await source.job(landing.id, lambda job: job.summary == WAITS)
    gate.touch()
    await machine.come_back(world)
    landed = await source.job(landing.id)
    assert (landed.status, source.git("rev-parse", "main")) == ("succeeded", landed.commit)
    assert starts.read_text() == "\n" * 3

    # A new engine starts without the host, and its check replaces the earlier engine's.
    check = await begin_check(4)
    await machine.go_offline(world)
    await world.restart()
    await source.job(check, lambda job: job.summary == WAITS)
    await machine.come_back(world)
    await until_started(5)
    assert len(at_work()) == 1

    machine.kill_daemon()
    failed = await source.job(check)
    assert (failed.status, failed.exit_code) == ("failed", None)
    assert failed.error.code == "engine_stopped"
    await eventually(lambda: not at_work())
    assert starts.read_text() == "\n" * 5


async def test_a_landing_is_finished_when_the_daemon_dies_inside_the_move(world, machine, source):
    # Git runs the filter between one file and the next.
    armed, holding = machine.disk / "armed", machine.disk / "holding"
    hold = (
        f'if test "$PWD" = {machine.workspace} && mv {armed} {holding} 2>/dev/null; then\n'
        f"while test -e {holding}; do sleep 0.05; done; kill -9 $PPID; fi; cat\n"
    )
    machine.here(machine.disk / "hold.sh").write_text(hold)
    await source.make("", **{".gitattributes": "m filter=hold\n"}, **dict.fromkeys("amz", "0\n"))
    source.git("config", "filter.hold.smudge", f"exec sh {machine.disk}/hold.sh")
    thread = await source.thread()
    await world.do(thread, "echo 1 | tee a m z")
    machine.here(armed).touch()

    landing = await world.call("thread.land", thread=thread)
    await eventually(machine.here(holding).exists)
    await machine.go_offline(world)
    assert (await refusal(world.call("job.cancel", job=landing.id))).code == "conflict"
    machine.kill_daemon()
    machine.here(holding).unlink()
    await eventually(lambda: not machine.processes())
    assert [(source.folder / name).read_text() for name in "az"] == ["1\n", "0\n"]

    await machine.come_back(world)
    landed = await source.job(landing.id)
    assert landed.commit == source.git("rev-parse", "main"), landed.summary
    assert [(source.folder / name).read_text() for name in "amz"] == ["1\n"] * 3
    assert source.git("status", "--porcelain") == ""
