import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.crashing import crash
from tests.support.fake_agent import fake_script
from tests.support.folders import files_holding
from tests.support.repositories import git, user_state
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import events
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import RECORDS, THREADS
from treadle_engine.threads import journal
from treadle_engine.work.lifecycle import service


def tables_with(world, text):
    with closing(sqlite3.connect(world.home / "treadle.db")) as connection:
        rows = [line for line in connection.iterdump() if text in line]
    return {row.split()[2].strip('"') for row in rows}


def files_with(world, text):
    return files_holding(world.home / "blobs", text) + files_holding(world.home / "host", text)


async def attach(world, thread, text):
    (source := world.folder / "attached.txt").write_text(text)
    added = await world.call("attachment.add", thread=thread, path=str(source))
    return (await world.call("attachment.wait", attachment=added.id)).id


async def worked_in_worktree(world):
    thread = await world.thread("shell", authority="full", worktree=True)
    await world.do(thread, "echo two >> notes.txt; echo noise > build.log")
    return thread, Path((await world.call("thread.show", thread=thread)).workspace)


async def test_a_thread_at_work_goes_without_a_trace_and_the_folder_stays(world, repository):
    thread, other = await world.thread(), await world.thread()
    child = await world.thread(parent=thread)
    await attach(world, other, "in both")
    files = [await attach(world, thread, "in both"), await attach(world, thread, "zebra file")]
    script = fake_script({"write": "made.txt", "text": "mine"}, {"ask": "zebra"}, {"ask": "make"})
    text = f"{script} zebra {'filler ' * 20_000}"
    run = await world.send(thread, text, attachments=files, key="once")
    await world.resolve(thread, "allow_thread")
    await world.action(thread)
    await world.send(thread, "zebra, queued")
    await world.call("draft.save", thread=thread, text="zebra draft", send_key="later")
    await world.call("terminal.open", thread=thread)
    assert (await world.call("thread.search", query="zebra")).items
    assert files_with(world, "zebra")
    assert (await world.call("thread.losses", thread=thread, delete=True)).sentences == [
        "The thread is deleted for good, with 1 run, 1 queued message, 2 attachments "
        "and an unsent draft.",
        "This stops the run at work and 1 terminal at once.",
        f"The files in {repository} stay as they are.",
    ]
    before, waiting = user_state(repository), asyncio.create_task(refusal(world.ended(run)))

    assert (await world.call("thread.delete", thread=thread)).threads == [thread]

    assert (await waiting).code == "not_found"
    # The index of the run's last snapshot may still be catching up.
    left = [each for each in world.processes() if "--no-optional-locks" not in each.info["cmdline"]]
    assert left == files_with(world, "zebra") == []
    assert tables_with(world, "zebra") <= {"search_text_data", "search_text_idx"}
    assert tables_with(world, thread) == {"feed", "requests", "records"}, "the child's origin"
    assert len(files_with(world, "in both")) == 1
    assert (await refusal(world.send(thread, text, attachments=files, key="once"))).code == (
        "not_found"
    )
    assert (await world.call("thread.show", thread=child)).parent is None
    assert (user_state(repository), (repository / "made.txt").read_text()) == (before, "mine")


async def test_a_marked_thread_is_invisible_while_clearing_up_is_retried(world, monkeypatch):
    thread = await world.thread()
    attachment = await attach(world, thread, "text")
    run = await world.send(thread, fake_script({"say": "zebra"}, {"ask": "make"}), key="once")
    action = await world.action(thread)
    assert (await world.call("thread.search", query="zebra")).items
    work, tries = world.engine.work, []

    async def refuse(*_):
        tries.append(1)
        raise TreadleError(Code.INTERNAL, "The disk is busy.")

    monkeypatch.setattr(service, "_PATIENCE_SECONDS", 0)
    with monkeypatch.context() as failing:
        failing.setattr(work.hosts.local, "clear_shelf", refuse)
        with work.lifecycle.sweep.sparing([thread]):
            await world.call("thread.delete", thread=thread)
            for name in ("thread", "action", "need", "notice"):
                assert (await world.call(f"{name}.list")).items == []
            assert (await world.call("thread.search", query="zebra")).items == []
            for call in (
                world.call("thread.read", thread=thread),
                world.call("thread.unarchive", thread=thread),
                world.call("run.show", run=run),
                world.call("attachment.preview", attachment=attachment),
                world.call("action.resolve", action=action.id, option="allow"),
                world.send(thread, fake_script({"say": "zebra"}, {"ask": "make"}), key="once"),
            ):
                assert (await refusal(call)).code == "not_found"
        await eventually(lambda: tries)
    assert world.store.db.find(THREADS, thread)
    world.clock.pass_awake(60)
    work.lifecycle.sweep.wake()
    await eventually(lambda: not world.store.db.find(THREADS, thread))


async def test_other_calls_are_answered_while_a_long_history_goes(world):
    thread = await world.thread("shell")
    with world.store.transaction() as tx:
        for number in range(800):
            journal.append(tx, thread, events.UnknownEvent(name="noise", body=str(number)))
    deleting, seen = asyncio.create_task(world.call("thread.delete", thread=thread)), set()
    while not deleting.done():
        seen.add(world.store.db.count(RECORDS))
        await asyncio.sleep(0)
    assert len(seen - {0, 801}) >= 3
    assert world.store.db.count(THREADS) == 0


async def test_a_worktree_goes_with_its_last_thread_and_a_project_with_all(world, repository):
    before = user_state(repository)
    first, folder = await worked_in_worktree(world)
    second = await world.thread("shell", share=first)
    assert (await world.call("thread.losses", thread=first, delete=True)).worktree is None
    await world.call("thread.delete", thread=first)
    assert (folder / "notes.txt").read_text() == "one\ntwo\n"

    losses = await world.call("thread.losses", thread=second, delete=True)
    assert (losses.worktree, losses.uncommitted) == (str(folder), ["notes.txt"])
    await world.call("thread.delete", thread=second)
    assert not folder.exists()

    archived, folder = await worked_in_worktree(world)
    await world.call("thread.archive", thread=archived)
    plain = await world.thread("shell", authority="full")
    await world.send(plain, "sleep 600")
    project = (await world.call("thread.show", thread=plain)).project
    assert (await world.call("project.delete", project=project)).threads == [archived, plain]
    assert (await world.call("project.list")).items == world.processes() == []
    assert tables_with(world, project) == {"feed"}
    assert (folder.exists(), user_state(repository)) == (False, before)
    assert len(git(repository, "worktree", "list").splitlines()) == 1
    assert (await world.call("project.add", path=str(repository))).id != project


async def test_a_thread_that_shares_the_worktree_outlives_a_setup_that_was_deleted(
    world, repository
):
    gate = world.folder / "gate"
    setup = f"echo began >> {world.folder}/setups; until [ -e {gate} ]; do sleep 0.05; done"
    (repository / ".treadle.toml").write_text(f'[worktree]\nsetup = "{setup}"\n')
    project = await world.call("project.add", path=str(repository))
    await world.call("project.trust", project=project.id)
    first = await world.thread("shell", worktree=True)
    second = await world.thread("shell", authority="full", share=first)
    run = await world.send(second, "true")
    await eventually((world.folder / "setups").exists)

    await world.call("thread.delete", thread=first)
    gate.touch()
    assert (await world.ended(run)).status == "succeeded"
    assert (world.folder / "setups").read_text() == "began\n" * 2


async def delete_it(victim, thread):
    victim.arm(victim.engine.work.worktrees, "release")
    await victim.call("thread.delete", thread=thread)


async def test_the_next_start_finishes_a_delete_that_was_killed(world, repository):
    before = user_state(repository)
    for step in ("after commit", "before release", "after release"):
        thread, folder = await worked_in_worktree(world)
        await world.stop()
        assert (await crash(world, step, delete_it, thread))[-1] == step
        await world.start()
        assert (await refusal(world.call("thread.show", thread=thread))).code == "not_found"
        await eventually(lambda: world.store.db.count(THREADS) == 0)
        assert (folder.exists(), user_state(repository)) == (False, before)
