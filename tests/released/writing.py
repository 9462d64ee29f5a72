"""Uses every part of Treadle on a new store, and prints calls that read it back."""

import asyncio
import json
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.nodes.far_node import FarNode, open_inbox, reaches
from tests.relay.proposing import propose
from tests.released.place import PLACE, world_in_place
from tests.released.reading import replies_to
from tests.support import fake_agent
from tests.support.fake_agent import fake_script
from tests.support.repositories import make_repository
from tests.support.ssh import Machine
from tests.support.waiting import eventually

KEPT = PLACE / "kept"
AGENT = PLACE / "agent"
FILES = {"notes.txt": "first\n", ".treadle.toml": '[checks]\nnotes = "test -s notes.txt"\n'}
# Their rows last only while a run is at work, and the store is kept at rest.
PASSING_TABLES = {"leases"}

OF_ENGINE = (
    *("project.list", "route.list", "client.list", "rule.list", "pair.list", "watch.list"),
    *("environment.list", "action.list", "notice.list", "node.outbox", "settings.show"),
)
OF_THREAD = (
    *("thread.show", "thread.read", "run.list", "job.list", "comment.list", "member.list"),
    *("note.list", "inbox.show", "relay.deliveries", "message.list"),
)


async def add_projects(world):
    for name in ("garden", "orchard"):
        await world.call("project.add", path=str(make_repository(KEPT / name, FILES)))
    await world.call("project.trust", project="garden")
    await world.call("project.update", project="garden", instructions="Be brief.")
    await world.call("pair.allow", projects=["garden", "orchard"])
    await world.call("settings.update", theme="dark", working_runs=5)
    route = {"url": "http://127.0.0.1:1", "apis": ["gemini"], "key_variable": "GATEWAY_KEY"}
    await world.call("route.add", name="gateway", **route)
    # By way of a script, so that the store names no checkout.
    AGENT.write_text(f"#!/bin/sh\nexec {shlex.join(fake_agent.COMMAND)}\n")
    AGENT.chmod(0o755)
    await world.call("agent.add", name="fake", protocol="acp", command=[str(AGENT)])


async def new_thread(world, title, agent="fake", **fields):
    return (await world.call("thread.new", project="garden", agent=agent, title=title, **fields)).id


async def finish(world, operation, **fields):
    await world.call("job.wait", job=(await world.call(operation, **fields)).id)


async def converse(world):
    thread = await new_thread(world, "Talk about Zürich 東京")
    (KEPT / "plan.txt").write_text("Plant beans.\n")
    plan = await world.call("attachment.add", thread=thread, path=str(KEPT / "plan.txt"))
    await world.call("attachment.wait", attachment=plan.id)
    entries = [{"content": "Dig", "priority": "high", "status": "completed"}]
    steps = fake_script(
        {"think": "Beans climb."},
        {"update": {"sessionUpdate": "plan", "entries": entries}},
        {"update": {"sessionUpdate": "usage_update", "used": 10, "size": 1000}},
        {"update": {"sessionUpdate": "weather", "sky": "clear"}},
        {"tool": "ls", "output": "notes.txt"},
        {"ask": "make beds"},
        {"say": " Sown in **rows**."},
    )
    run = await world.send(thread, steps, attachments=[plan.id], key="sow")
    await world.resolve(thread, "allow_project")
    await world.ended(run)
    await world.do(thread, "A message long enough to be a blob. " * 4000)
    await world.call("thread.fork", thread=thread, owner=thread)
    await world.call("draft.save", thread=thread, text="Not sent yet", send_key="draft")

    failing = await new_thread(world, "Fail")
    await world.do(failing, fake_script({"exit": 3, "stderr": "No quota"}))
    await world.call("thread.archive", thread=failing)
    return thread


async def change_files(world):
    shell = {"agent": "shell", "authority": "full", "worktree": True}
    landed, first, second = [await new_thread(world, name, **shell) for name in "ABC"]
    await world.do(landed, "echo peas > peas.txt")
    await finish(world, "thread.land", thread=landed)
    await finish(world, "run.revert", run=(await world.do(first, "echo weed > weed.txt")).id)
    for thread, word in ((first, "second"), (second, "other")):
        await world.do(thread, f"echo {word} >> notes.txt")

    async def collisions():
        return (await world.call("project.collisions", project="garden")).items

    await eventually(collisions)
    await world.call("comment.add", thread=first, path="notes.txt", line=2, text="Why?")
    tree = (await world.call("diff.list", thread=first)).after
    await world.call("diff.mark_reviewed", thread=first, tree=tree)
    entrants = [{"agent": "fake"}, {"agent": "fake"}]
    await world.call("race.start", project="orchard", text="Prune", entrants=entrants)
    return first


async def exchange(world, source):
    target = await new_thread(world, "Listen")
    relayed = await world.call("relay.send", source=source, target=target, text="Water them")
    await world.call("relay.show", delivery=relayed.id, timeout=30)
    await propose(world, source, target)

    bot = await world.client("bot", send=["user", f"thread:{target}"])
    await bot.instance()
    await world.join(target, bot)
    await bot.call("subscription.open", thread=target, name="all", durable=True)
    await bot.call("message.send", thread=target, to=["user"], text="Harvest now?")
    await world.call("inbox.allow", thread=target, writers=[bot.id])
    await world.call("inbox.send", address=f"thread:{target}", text="Frost tonight")
    await world.call("watch.add", run=await world.send(source, "Once more"), notify=target)
    return target


async def meet_another_machine(world, inbox):
    (PLACE / "far").mkdir()
    machine = Machine("box", PLACE / "far", Path.home(), hidden=[KEPT])
    far = FarNode(machine)
    machine.start()
    try:
        await machine.enrol(world)
        await world.do(await machine.thread(world, "shell", authority="full"), "echo far")
        await far.link(world)
        there = await far.thread()
        await open_inbox(far, there, "laptop")
        await open_inbox(world, inbox, "box")
        await world.call("inbox.describe", address=f"thread:{there}@box")
        sent = await world.call("inbox.send", address=f"thread:{there}@box", text="Hello there")
        await reaches(world, sent, "accepted")
        sent = await far.call("inbox.send", address=f"thread:{inbox}@laptop", text="Hello back")
        await reaches(far, sent, "accepted")
        await world.call("host.remove", host="box")
        await far.close()
    finally:
        machine.close()


async def come_to_rest(world):
    for thread in (await world.call("thread.list")).items:
        for run in (await world.call("run.list", thread=thread.id)).items:
            await world.ended(run.id)
        for job in (await world.call("job.list", thread=thread.id)).items:
            await world.call("job.wait", job=job.id)
    await world.restart()


async def calls_that_read(world, drafting, changing):
    calls = [(name, {}) for name in OF_ENGINE]
    calls.append(("draft.show", {"thread": drafting}))
    for run in (await world.call("run.list", thread=changing)).items:
        calls.append(("run.diff", {"run": run.id}))
    calls += [("thread.search", {"query": query}) for query in ("zurich", "sown")]
    for archived in (False, True):
        calls.append(("thread.list", {"archived": archived}))
        for thread in (await world.call("thread.list", archived=archived)).items:
            calls += [(name, {"thread": thread.id}) for name in OF_THREAD]
    return [{"operation": name, "request": request} for name, request in calls]


def empty_tables(home):
    with closing(sqlite3.connect(home / "treadle.db")) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM pragma_table_list")]
        ours = [name for name in tables if not name.startswith("sqlite_")]
        return {name for name in ours if not db.execute(f"SELECT 1 FROM {name}").fetchone()}


def forget_checkout(home):
    """The store notes where Shell's program is. This is as if Treadle had been installed there."""
    with closing(sqlite3.connect(home / "treadle.db", isolation_level=None)) as db:
        db.execute("UPDATE agents SET path = ? WHERE name = 'shell'", [str(PLACE / "shell")])
        db.execute("VACUUM")


async def main():
    world = world_in_place()
    await world.start()
    try:
        await add_projects(world)
        talk = await converse(world)
        shell_thread = await change_files(world)
        await meet_another_machine(world, await exchange(world, talk))
        await come_to_rest(world)
        calls = await calls_that_read(world, talk, shell_thread)
        replies = await replies_to(world, calls)
    finally:
        await world.close()
    forget_checkout(world.home)
    unused = empty_tables(world.home) - PASSING_TABLES
    assert not unused, f"Add a use of these tables to the story: {sorted(unused)}"
    calls = [call | {"reply": reply} for call, reply in zip(calls, replies, strict=True)]
    print(
        json.dumps({"written_at": world.clock.now(), "shell_thread": shell_thread, "calls": calls})
    )


if __name__ == "__main__":
    asyncio.run(main())
