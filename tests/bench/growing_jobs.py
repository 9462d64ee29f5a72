"""What a user does with ever more threads, items, changed files or words, for `bench_growth`."""

import asyncio
import shlex

from tests.bench import seeding, work_mix
from tests.bench.timing import source_path, source_text
from tests.support.fake_agent import fake_script
from tests.support.repositories import git, make_repository, write
from treadle_engine.store.tables import PROJECTS


async def with_threads(world, count, measure):
    project = await begin(world)
    history = seeding.History(world.engine.work, [project])
    with world.store.transaction() as tx:
        threads = [history.new_thread(tx) for _ in range(count)]
        for thread in threads:
            history.run(tx, thread)
    await world.engine.work.indexer.catch_up()
    await measure("start", restart(world))
    assert len(await measure("list", all_threads(world))) == count
    await measure("needs", world.call("need.list"))
    assert (await measure("search", world.call("thread.search", query=work_mix.WORDS[0]))).items
    await one_threads_day(world, threads[0], measure)
    deleted = await measure("delete all", delete_project(world, project))
    assert len(deleted.threads) == count - 1
    assert not await all_threads(world)


async def delete_project(world, project):
    """Until its last row has gone. The reply waits for that only a few seconds."""
    deleted = await world.call("project.delete", project=project)
    while world.store.db.find(PROJECTS, project):
        await asyncio.sleep(0.01)
    return deleted


async def with_items(world, count, measure):
    history = seeding.History(world.engine.work, [await begin(world)])
    with world.store.transaction() as tx:
        thread = history.new_thread(tx)
        for _ in range(count // seeding.ITEMS_A_RUN):
            history.run(tx, thread)
    await world.engine.work.indexer.catch_up()
    await measure("start", restart(world))
    await one_threads_day(world, thread, measure)


async def with_message_length(world, count, measure):
    await begin(world)
    thread = await world.thread()
    text = work_mix.Author(seed=1).words(count // 4, count // 4)[:count]
    assert (
        await measure("preflight it", world.call("thread.preflight", thread=thread, text=text))
    ).ready
    run = await measure("send it", world.do(thread, text))
    assert (run.status, world.prompts()[-1][-1]) == ("succeeded", text)
    piece = text[:100]
    reply = fake_script({"flood": count // len(piece), "text": piece})
    assert (await measure("receive it", world.do(thread, reply))).answer_length == count
    assert (await measure("search", world.call("thread.search", query=work_mix.WORDS[0]))).items
    await one_threads_day(world, thread, measure)


async def one_threads_day(world, thread, measure):
    def on_it(operation, **fields):
        return world.call(operation, thread=thread, **fields)

    await world.do(thread, "The first turn starts the agent.")
    assert (await measure("preflight", on_it("thread.preflight"))).ready
    editing = fake_script({"write": "notes.txt", "text": "A change\n"})
    assert (await measure("send", world.do(thread, editing))).changes
    assert (await measure("narrative", on_it("thread.read"))).items
    assert (await measure("find", on_it("thread.find", text="first turn"))).items
    await measure("diff", on_it("diff.list"))
    exported = world.folder / "exported.md"
    await measure("export", on_it("thread.export", path=str(exported)))
    assert "The first turn" in exported.read_text()
    assert "The first turn" in (await measure("recap", on_it("thread.recap"))).text
    await measure("fork", on_it("thread.fork", owner=thread))
    assert len((await measure("archive", on_it("thread.archive"))).threads) == 2
    assert len((await measure("delete", on_it("thread.delete"))).threads) == 2


async def with_files_changed(world, count, measure):
    """Of the files that the command changes, half are edited and half are new."""
    await begin(world, {source_path(number): source_text(number) for number in range(count // 2)})
    edits = world.folder / "edits"
    write(edits, {source_path(number): source_text(number, 1) for number in range(count)})
    command = f"cp -r {shlex.quote(str(edits))}/. ."
    thread = await world.thread("shell", worktree=True, authority="full")
    await world.do(thread, "true")
    run = await measure("send", world.do(thread, command))
    assert len(run.changes) == count
    assert (await measure("preflight", world.call("thread.preflight", thread=thread))).ready
    await measure("narrative", world.call("thread.read", thread=thread))
    assert len((await measure("diff", world.call("diff.list", thread=thread))).items) == count
    await measure("patches", world.call("run.diff", run=run.id, limit=20))
    assert (await measure("revert", world.call("run.revert", run=run.id))).status == "succeeded"
    assert len((await world.do(thread, command)).changes) == count
    await measure("land", land(world, thread))
    assert len(git(world.workspace, "ls-files").splitlines()) == count
    await measure("delete", world.call("thread.delete", thread=thread))


async def begin(world, files=None):
    """Returns the project."""
    make_repository(world.workspace, files)
    await world.add_fake()
    return (await world.call("project.add", path=str(world.workspace))).id


async def restart(world):
    await world.restart()
    await world.call("thread.list")


async def all_threads(world):
    page = await world.call("thread.list")
    threads = list(page.items)
    while page.next_cursor:
        page = await world.call("thread.list", cursor=page.next_cursor)
        threads += page.items
    return threads


async def land(world, thread):
    job = await world.call("thread.land", thread=thread)
    assert (await world.call("job.wait", job=job.id)).status == "succeeded"
