"""Threads that real agents began outside Treadle."""

import json
import shlex
import time

import pytest

from tests.relay.proposing import approve, decide, propose
from tests.support.folders import contents_of
from tests.support.foreign_threads import acp_session, codex_thread, open_in_codex, other_client
from tests.support.model_server import script
from tests.support.real_agents import OpenCode
from tests.support.repositories import make_repository
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.contracts.preflight import Finding

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
async def project(world):
    make_repository(world.workspace)
    (world.workspace / "sub").mkdir()
    return (await world.call("project.add", path=str(world.workspace))).id


async def foreign(world, project):
    listed = await world.call("relay.list", project=project, origin="foreign")
    assert listed.problems == []
    return listed.items


async def pages(world, locator, limit):
    found = [await world.call("relay.read", locator=locator, limit=limit)]
    while cursor := found[-1].cursor:
        found.append(await world.call("relay.read", locator=locator, limit=limit, cursor=cursor))
    return found


def said(read):
    messages = [message for page in reversed(read) for message in page.messages]
    return [(each.role, each.text.partition(" SCRIPT:")[0]) for each in messages]


def files_holding(folder, *words):
    files = contents_of(folder)
    assert any(path.name.endswith("-wal") for path in files)
    return [path for path in files if any(word.encode() in files[path] for word in words)]


def earlier_turns(agent):
    [command] = agent.run_command("echo TOOLOUTPUT")
    return (
        "ZEBRA question " + script(command | {"think": "MUSING"}, {"text": "OKAPI answer"}),
        f"LEMUR has {SECRET} " + script({"think": "MUSING", "text": "TAPIR answer"}),
    )


async def listed_read_and_continued(world, model_server, caplog, agent, project, **confirmation):
    [listed] = await foreign(world, project)
    assert (listed.agent, listed.thread, listed.intents) == (agent.name, None, ["follow_up"])
    assert listed.workspace == str(world.workspace / "sub")
    assert listed.confirm_closed == bool(confirmation)
    assert shlex.quote(listed.locator) == listed.locator

    read = await pages(world, listed.locator, limit=3)
    assert [len(page.messages) for page in read] == [3, 1]
    first, second, third, fourth = said(read)
    assert (first, second) == (("user", "ZEBRA question"), ("agent", "OKAPI answer"))
    assert (third[1][:9], fourth) == ("LEMUR has", ("agent", "TAPIR answer"))
    assert [page.redacted for page in read] == [True, False]

    await world.call("project.update", project=project, instructions="STANDING orders")
    text = "HERON goes on " + script(*agent.run_command("touch made"), {"text": "Continued."})
    receipt = await world.call("relay.send", target=listed.locator, text=text, **confirmation)

    async def needs():
        return (await world.call("need.list")).items

    [need] = await eventually(needs)
    stand_in = await world.call("thread.show", thread=need.thread)
    assert (stand_in.foreign, stand_in.authority) == (listed.locator, "ask")
    waiting = await world.call("relay.read", locator=listed.locator)
    assert (waiting.status, bool(waiting.active_turn)) == (stand_in.status, True)
    await world.resolve(stand_in.id, "allow")
    run = await world.ended(receipt.run)
    assert (run.status, run.answer) == ("succeeded", "Continued.")
    assert [change.path for change in run.changes] == ["sub/made"]
    asked = json.dumps(model_server.requests[-1]["body"])
    assert all(word in asked for word in ("ZEBRA", "TAPIR", "HERON", "STANDING"))
    await eventually(lambda: not world.engine.work.carriers.serving())

    read = await pages(world, listed.locator, limit=100)
    assert said(read)[4:] == [("user", "HERON goes on"), ("agent", "Continued.")]
    shown = "".join(page.model_dump_json() for page in read)
    assert [each for each in ("MUSING", "TOOLOUTPUT", "STANDING", SECRET) if each in shown] == []

    assert (await world.call("thread.show", thread=stand_in.id)).title.endswith("started elsewhere")
    earlier = ("ZEBRA", "OKAPI", "LEMUR", "TAPIR", "MUSING", "TOOLOUTPUT", "NAMED")
    assert files_holding(world.home, "HERON")
    assert files_holding(world.home, *earlier) == []
    assert [word for word in earlier if word in caplog.text] == []
    return listed, stand_in


async def test_a_thread_of_the_codex_cli(world, model_server, caplog, codex, project):
    session = await codex_thread(codex, world.workspace / "sub", *earlier_turns(codex))
    async with other_client(codex, codex.home) as call:
        await call("thread/name/set", threadId=session, name="NAMED there")

    listed, stand_in = await listed_read_and_continued(world, model_server, caplog, codex, project)

    assert listed.title == "NAMED there"
    await world.engine.work.carriers.close(*world.engine.work.carriers.alive())
    await world.call("thread.delete", thread=stand_in.id)
    assert [(each.locator, each.thread) for each in await foreign(world, project)] == [
        (listed.locator, None)
    ]
    again = await world.call("relay.send", target=listed.locator, text=script({"text": "Again."}))
    assert (await world.ended(again.run)).answer == "Again."


async def test_a_proposal_names_its_foreign_target_and_notices_a_change_there(
    world, codex, project
):
    session = await codex_thread(codex, world.workspace, "ZEBRA " + script({"text": "OKAPI"}))
    [listed], source = await foreign(world, project), await world.thread()
    action = await propose(world, source, listed.locator, script({"text": "Done."}))
    assert session[-6:] in action.title
    expecting = world.call("relay.send", target=listed.locator, text="Hi", expected_revision=1)
    assert (await refusal(expecting)).code == "unsupported"

    # Codex tells the time of a change in whole seconds.
    await eventually(lambda: time.time() > listed.updated_at.timestamp() + 1)
    await codex_thread(codex, world.workspace, script({"text": "More."}), session=session)
    assert (await refusal(decide(world, action))).code == "stale_revision"
    [receipt] = await approve(world, await world.action(source))
    assert (await world.ended(receipt.run)).answer == "Done."
    await eventually(lambda: world.items(source, "post"))
    [answer] = await world.items(source, "post")
    assert listed.locator in answer.text and "Done." not in answer.text


async def test_a_session_of_another_acp_client(
    world, home, model_server, monkeypatch, caplog, project
):
    agent = OpenCode(home, model_server.url)
    for name, value in agent.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(limits, "FOREIGN_ANSWER_SECONDS", limits.AGENT_START_SECONDS)
    await acp_session(agent, world.workspace / "sub", *earlier_turns(agent))
    await world.call("agent.enable", agent="opencode")

    listed, _ = await listed_read_and_continued(
        world, model_server, caplog, agent, project, closed_elsewhere=True
    )

    error = await refusal(world.call("relay.fork", locator=listed.locator))
    assert (error.code, "subfolder" in error.message) == ("unsupported", True)


async def test_a_thread_that_is_open_in_codex_is_read_and_offers_retry_and_fork(
    world, model_server, codex, project
):
    session = await codex_thread(codex, world.workspace, "ZEBRA " + script({"text": "OKAPI"}))
    [listed] = await foreign(world, project)
    await world.call("relay.read", locator=listed.locator)

    # That it opens shows that reading has left the lock alone.
    async with open_in_codex(codex, session):
        assert said(await pages(world, listed.locator, 1)) == [
            ("user", "ZEBRA"),
            ("agent", "OKAPI"),
        ]
        error = await refusal(world.call("relay.send", target=listed.locator, text="Go on"))
        [blocker] = map(Finding.model_validate, error.blockers)
        assert (error.code, blocker.code) == ("blocked", "open_elsewhere")
        assert [fix.label for fix in (blocker.fix, *blocker.other_fixes)] == ["Retry", "Fork"]
        assert (await world.call("thread.list")).items == []

        fork = await world.apply(blocker.other_fixes[0])
        assert fork.foreign is None
        assert (await world.do(fork.id, "HERON " + script({"text": "Copied."}))).answer == "Copied."
        assert "OKAPI" in json.dumps(model_server.requests[-1]["body"])

    await world.call("thread.delete", thread=fork.id)
    assert [each.locator for each in await foreign(world, project)] == [listed.locator]
    receipt = await world.call("relay.send", target=listed.locator, text=script({"text": "Free."}))
    run = await world.ended(receipt.run)
    assert run.answer == "Free."
    assert "HERON" not in json.dumps(model_server.requests[-1]["body"])

    # Treadle lets go by itself, and a plain send then meets the lock too.
    await eventually(lambda: not world.engine.work.carriers.of_thread(run.thread))
    await world.engine.work.carriers.close_thread(run.thread)
    async with open_in_codex(codex, session):
        held = await world.until_held(await world.send(run.thread, "Plain"), "blocker")
        [blocker] = held.hold.blockers
        assert [fix.label for fix in (blocker.fix, *blocker.other_fixes)] == ["Retry", "Fork"]
    await world.apply(blocker.fix)
    assert (await world.ended(held.id)).status == "succeeded"
    assert files_holding(world.home, "ZEBRA", "OKAPI") == []


async def test_an_older_codex_thread_on_another_provider_goes_on_in_place(world, codex, project):
    config = codex.home / ".codex/config.toml"
    settings = config.read_text()
    provider = settings[settings.index("[model_providers") :]
    config.write_text(settings + provider.replace("scripted", "second"))
    async with other_client(codex, codex.home) as call:
        terms = {"cwd": str(world.workspace), "historyMode": "legacy", "modelProvider": "second"}
        session = (await call("thread/start", **terms))["thread"]["id"]
        for number in range(7):
            text = f"Question {number} " + script({"think": "MUSING", "text": f"Answer {number}"})
            await call(
                "turn/start",
                until="turn/completed",
                threadId=session,
                input=[{"type": "text", "text": text}],
            )

    [listed] = await foreign(world, project)
    receipt = await world.call("relay.send", target=listed.locator, text="Question 7")
    assert (await world.ended(receipt.run)).error is None

    texts = [text for _, text in said(await pages(world, listed.locator, limit=3))]
    assert texts[::2] == [f"Question {number}" for number in range(8)]
    assert texts[1:14:2] == [f"Answer {number}" for number in range(7)]
