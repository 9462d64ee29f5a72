"""Real Codex on another machine, over a real sshd."""

from tests.support.model_server import script
from tests.support.repositories import make_repository
from tests.support.waiting import eventually
from tests.support.world import refusal


async def test_codex_does_a_whole_job_there_and_its_tools_outlast_the_engine(
    world, machine, model_server
):
    codex = machine.real_agent("codex", model_server)
    make_repository(machine.here(machine.workspace), {"app.py": "old\n"})
    await machine.enrol(world)
    await world.call("agent.enable", host="box", agent="codex")
    thread = await machine.thread(world, "codex")
    await machine.thread(world, "shell", title="Far away")
    (world.folder / "spec.txt").write_text("the secret ingredient\n")
    spec = await world.call("attachment.add", thread=thread, path=str(world.folder / "spec.txt"))

    copy_spec = f"cat $(find {machine.data} -name spec.txt) > copied.txt; whoami > who.txt"
    steps = [
        *codex.run_command(copy_spec),
        *codex.edit_file(machine.workspace / "app.py", "old", "new"),
        *codex.call_tool("thread_list"),
        {"text": "All done."},
    ]
    run = await world.send(thread, "Work " + script(*steps), attachments=[spec.id])
    assert "copied.txt" in (await world.action(thread)).command
    assert not machine.here(machine.workspace / "copied.txt").exists()
    assert not [each for each in world.processes() if "codex" in str(each)]
    await world.resolve(thread, "allow")
    assert [diff.path for diff in (await world.action(thread)).diffs] == ["app.py"]
    await world.resolve(thread, "allow")

    done = await world.ended(run)
    assert (done.status, done.answer) == ("succeeded", "All done.")
    own = {change.path for change in done.changes if not change.meanwhile}
    assert own == {"app.py", "copied.txt", "who.txt"}
    diffs = str((await world.call("run.diff", run=run)).items)
    assert "+the secret ingredient" in diffs and "+remote" in diffs and "+new" in diffs
    assert "Far away" in str(model_server.tool_replies("Work")[-1])
    assert not machine.workspace.exists() and not list(world.workspace.iterdir())
    assert not [*(world.home / "host").glob("attachments/*"), *world.home.rglob("snapshots.git")]

    # With the engine gone its tools say so, and the next engine answers them again.
    (unheard,), (heard,) = codex.call_tool("thread_list"), codex.call_tool("thread_list")
    steps = [unheard | {"text": "One moment.", "gate": "away"}]
    steps += [heard | {"text": "Once more.", "gate": "back"}, {"text": "Finished."}]
    run = await world.send(thread, "Again " + script(*steps))
    await eventually(lambda: model_server.reached_gate("away"))
    await world.stop()
    model_server.open_gate("away")
    await eventually(lambda: model_server.reached_gate("back"))
    assert "offline" in str(model_server.tool_replies("Again")[-1])
    await world.start()
    await machine.until(world, "online")
    await world.send(thread, "Mind the gap", steer=True)
    model_server.open_gate("back")
    assert (await world.ended(run)).status == "succeeded"
    assert "Far away" in str(model_server.tool_replies("Again")[-1])
    [steer] = [item for item in await world.items(thread, "message") if item.steer]
    assert steer.delivery == "delivered"

    # A fork waits for the session, and does not settle for a recap.
    await machine.go_offline(world)
    assert (await refusal(world.call("thread.fork", thread=thread))).code == "host_offline"
    await machine.come_back(world)
    fork = await world.call("thread.fork", thread=thread)
    assert "own copy" in (await world.items(fork.id, "note"))[0].text
