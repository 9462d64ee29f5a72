"""Roles, grants, secrets and instances."""

import asyncio
import sqlite3
from contextlib import closing

from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import Caller, refusal
from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Grant
from treadle_engine.store.tables import THREADS
from treadle_engine.threads import access
from treadle_engine.threads.access_tables import GRANTS, MEMBERS


async def code(call):
    return (await refusal(call)).code


async def project_of(world, thread):
    return (await world.call("thread.show", thread=thread)).project


async def test_a_secret_is_shown_once_and_lapses_until_it_is_renewed(world):
    thread = await world.thread("shell")
    added = await world.call("client.add", name="editor", ttl_seconds=7200, key="add")
    assert (
        await world.call("client.add", name="editor", ttl_seconds=7200, key="add")
    ).secret is None
    assert await code(world.call("client.add", name="editor")) == "conflict"
    editor = Caller(world, "editor", added.secret)
    await world.join(thread, editor)
    opened = await editor.call("instance.open", label="window 1", key="open")
    assert opened.threads == {thread: "participant"}
    with closing(sqlite3.connect(world.home / "treadle.db")) as store:
        stored = "".join(store.iterdump())
    assert "window 1" in stored and added.secret not in stored and opened.token not in stored

    await world.restart()
    instance = Caller(world, "editor", opened.token)
    assert [each.label for each in (await instance.call("client.show")).instances] == ["window 1"]
    assert await code(instance.call("instance.open")) == "denied"
    world.clock.sleep_machine(limits.INSTANCE_SECONDS)
    assert "instance has ended" in (await refusal(instance.call("thread.list"))).message
    assert (await editor.call("instance.open")).threads == {thread: "participant"}
    world.clock.sleep_machine(7200)
    assert "has expired" in (await refusal(editor.call("instance.open"))).message

    await world.call("client.revoke", client="editor")
    assert not access.is_known(world.store.db, editor.id)
    renewed = Caller(world, "editor", (await world.call("client.renew", client="editor")).secret)
    assert editor.actor is None
    assert (await renewed.call("instance.open")).threads == {thread: "participant"}
    await world.call("member.remove", thread=thread, member="editor")
    assert (await renewed.call("instance.open")).threads == {}


async def test_a_client_sees_only_its_own_threads(world):
    hidden = await world.thread("shell", title="Hidden needle", authority="full")
    project = await project_of(world, hidden)
    nobody, maker = await world.client("nobody"), await world.client("maker", ["create_threads"])
    cursor = (await maker.call("feed.read")).cursor
    own = (await maker.call("thread.new", project=project, agent="shell", title="Own needle")).id
    gate = world.folder / "gate"
    run = await world.send(hidden, f"until [ -e {gate} ]; do sleep 0.02; done")
    await world.until(run, lambda run: run.status == "running")

    members = (await maker.call("member.list", thread=own)).items
    assert [(each.member, each.role) for each in members] == [
        ("user", "owner"),
        (maker.id, "owner"),
    ]
    assert [each.id for each in (await maker.call("thread.list")).items] == [own]
    hits = (await maker.call("thread.search", query="needle")).items
    assert [hit.thread for hit in hits] == [own]
    assert {each.id for each in (await maker.call("feed.read", cursor=cursor)).items} == {own}
    assert (await maker.call("engine.status")).started_runs == 0
    assert (await nobody.call("project.list")).items == []
    assert "Hidden" in (await world.call("thread.preflight", thread=own)).model_dump_json()
    assert "Hidden" not in (await maker.call("thread.preflight", thread=own)).model_dump_json()
    assert await code(maker.call("diff.list", thread=own, scope="run", run=run)) == "not_found"
    for field in ("parent", "owner", "share"):
        assert (
            await code(maker.call("thread.new", project=project, **{field: hidden})) == "not_found"
        )
    gate.touch()
    await world.ended(run)

    # Two ids that begin alike are no ambiguity to a client that is in only one of them.
    ids = [hidden, own]
    while len({each[0] for each in ids}) == len(ids):
        ids.append((await world.call("thread.new", project=project, agent="shell")).id)
    twin = ids[-1]
    await world.join(twin, nobody, "observer")
    assert (await nobody.call("thread.show", thread=twin[0])).id == twin

    await world.call(
        "client.grant", client="nobody", grants=[{"grant": "send", "address": f"thread:{own[:12]}"}]
    )
    db = world.store.db
    assert access.has_grant(db, nobody.id, Grant.SEND, f"thread:{own}")
    assert not access.has_grant(db, nobody.id, Grant.DESCRIBE, f"thread:{own}")
    assert not access.has_grant(db, nobody.id, Grant.SEND, f"thread:{hidden}")
    cursor = (await maker.call("feed.read")).cursor
    await world.call("thread.delete", thread=own)
    entries = (await maker.call("feed.read", cursor=cursor)).items
    assert ("clients", maker.id) in [(each.topic, each.id) for each in entries]
    assert db.all(GRANTS, GRANTS.c.client == nobody.id) == []
    assert db.all(MEMBERS, MEMBERS.c.thread == own) == []


async def test_a_client_cannot_give_itself_the_users_authority(world):
    thread = await world.thread()
    project = await project_of(world, thread)
    maker = await world.client("maker", ["create_threads"])
    await world.join(thread, maker, "owner")
    shell = (await maker.call("thread.new", project=project, agent="shell")).id
    entrants = [{"agent": "fake"}, {"agent": "fake", "route": "paid"}]
    for operation, fields in [
        ("thread.new", {"project": project, "agent": "fake", "authority": "edit"}),
        ("thread.new", {"project": project, "agent": "fake", "route": "paid"}),
        ("race.start", {"project": project, "text": "Go", "entrants": entrants}),
        ("thread.update", {"thread": thread, "authority": "full"}),
        ("thread.update", {"thread": thread, "agent": "shell"}),
        ("thread.update", {"thread": thread, "options": {"mode": "bypass"}}),
        ("thread.export", {"thread": thread, "path": str(world.folder / "out")}),
        ("project.add", {"path": str(world.folder)}),
        ("project.add", {"path": str(world.folder / "absent")}),
        ("thread.send", {"thread": shell, "text": "true"}),
    ]:
        assert await code(maker.call(operation, **fields)) == "denied", fields
    assert world.store.db.count(THREADS) == 2
    assert (await maker.call("project.add", path=str(world.workspace))).id == project
    assert (await world.call("run.list", thread=shell)).items == []

    run = await maker.call("thread.send", thread=thread, text=fake_script({"ask": "make"}))
    action = await world.action(thread)
    assert [each.id for each in (await maker.call("action.list")).items] == [action.id]
    assert (await (await world.client("nobody")).call("action.list")).items == []
    assert await code(maker.call("action.resolve", action=action.id, option="allow")) == "denied"
    await world.resolve(thread, "deny")
    await world.ended(run.id)


async def test_an_owner_or_the_lifecycle_grant_reconciles(world):
    thread = await world.thread("shell")
    worker, owner = await world.client("worker"), await world.client("owner")
    driver = await world.client("driver", ["lifecycle"])
    for client, role in [(worker, "participant"), (driver, "participant"), (owner, "owner")]:
        await world.join(thread, client, role)
    for decider in (owner, driver):
        await world.call("message.send", thread=thread, to=[worker.id], text="Build it")
        await worker.call("claim.intend", claim=(await worker.call("message.claim")).claim.id)
        await world.restart()
        decision = {"action": (await world.action(thread)).id, "option": "drop"}
        assert await code(worker.call("action.resolve", **decision)) == "denied"
        assert (await decider.call("action.resolve", **decision)).decided_by == decider.id


async def test_access_is_checked_again_in_the_commit_and_before_a_replay(world, monkeypatch):
    thread = await world.thread("shell", title="Before")
    editor = await world.client("editor")
    await world.join(thread, editor, "owner")
    await editor.call("thread.update", thread=thread, title="First", key="k")
    host, arrived, go_on = world.engine.work.hosts.local, asyncio.Event(), asyncio.Event()
    folders_exist = host.folders_exist

    async def slowly(paths):
        arrived.set()
        await go_on.wait()
        return await folders_exist(paths)

    monkeypatch.setattr(host, "folders_exist", slowly)
    renaming = asyncio.create_task(editor.call("thread.update", thread=thread, title="Second"))
    reading = asyncio.create_task(editor.call("thread.show", thread=thread))
    await arrived.wait()
    await world.call("member.remove", thread=thread, member="editor")
    go_on.set()
    assert [await code(renaming), await code(reading)] == ["not_found", "not_found"]
    assert (
        await code(editor.call("thread.update", thread=thread, title="First", key="k"))
        == "not_found"
    )
    assert (await world.call("thread.show", thread=thread)).title == "First"


async def test_losing_access_ends_open_waits(world):
    thread = await world.thread("shell", authority="full")
    gate = world.folder / "gate"
    run = await world.send(thread, f"until [ -e {gate} ]; do sleep 0.02; done")
    editor = await world.client("editor")
    await world.join(thread, editor)
    instance = await editor.instance()
    waits = [
        asyncio.create_task(call)
        for call in (
            editor.call("run.wait", run=run, timeout=60),
            instance.call("message.wait", timeout=60),
            editor.call("message.wait", timeout=60),
        )
    ]
    await world.until(run, lambda run: run.status == "running")
    for change, expected in [
        (lambda: world.call("member.remove", thread=thread, member="editor"), "not_found"),
        (lambda: instance.call("instance.close"), "unauthenticated"),
        (lambda: world.call("client.renew", client="editor"), "unauthenticated"),
    ]:
        assert not any(wait.done() for wait in waits)
        await change()
        await eventually(waits[0].done)
        assert await code(waits.pop(0)) == expected
    gate.touch()
    await world.ended(run)


async def test_limits_and_mistakes_are_refused_clearly(world, monkeypatch):
    for name, value in {"CLIENTS": 2, "CLIENT_INSTANCES": 1, "MEMBERS": 1}.items():
        monkeypatch.setattr(limits, name, value)
    thread = await world.thread("shell")
    first, second = await world.client("first"), await world.client("second")
    await world.join(thread, first)
    await world.join(thread, first, "owner")
    await first.instance()

    def granting(grant, address=None):
        return world.call(
            "client.grant", client="first", grants=[{"grant": grant, "address": address}]
        )

    for call, expected, said in [
        (world.client("third"), "limit", "2 clients"),
        (first.instance(), "limit", "1 open instances"),
        (world.join(thread, second), "limit", "1 members"),
        (granting("send"), "invalid", "one address"),
        (granting("send", "thread:"), "invalid", "one address"),
        (granting("send", "client:absent"), "not_found", "absent"),
        (granting("carry", "user"), "invalid", "no address"),
        (
            world.call("client.ungrant", client="first", grants=[{"grant": "carry"}]),
            "not_found",
            "does not hold",
        ),
        (first.call("member.remove", thread=thread, member="user"), "invalid", "owns every"),
        (second.call("client.show", client="first"), "denied", "another client"),
    ]:
        error = await refusal(call)
        assert (error.code, said in error.message) == (expected, True), error.message
    world.clock.sleep_machine(limits.INSTANCE_SECONDS)
    await first.instance()
    await world.call("client.revoke", client="second")
    await world.client("third")
    assert await code(world.call("client.renew", client="second")) == "limit"
