"""Foreign threads where an agent misbehaves, changes, or holds far too much."""

import json
import shlex

import pytest

from tests.support import fake_history
from tests.support.fake_history import chunk
from tests.support.repositories import make_repository
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.contracts.host import OpenSession
from treadle_engine.host.agents.acp.replay import Replay
from treadle_engine.relay.foreign.locators import parse


class Other:
    """The fake agent, with one session in the project."""

    def __init__(self, world, name):
        self.world, self.name = world, name
        self.file = world.folder / f"{name}.json"
        self.file.write_text("{}")
        self.set(sessions=[self.session("first")], replay=[chunk("user_message", "Hello")])

    async def add(self):
        self.program = self.file.with_suffix(".sh")
        self.install()
        await self.world.call(
            "agent.add", name=self.name, protocol="acp", command=[str(self.program)]
        )
        self.project = (await self.world.call("project.add", path=str(self.world.workspace))).id
        return self

    def install(self):
        command = shlex.join([*fake_history.COMMAND, str(self.file)])
        self.program.write_text(f"#!/bin/sh\nexec {command}\n")
        self.program.chmod(0o755)

    def session(self, name, folder=None, **fields):
        return {"sessionId": name, "cwd": str(folder or self.world.workspace), **fields}

    def set(self, **state):
        self.file.write_text(json.dumps(json.loads(self.file.read_text()) | state))

    def requests(self, method):
        logged = map(json.loads, self.file.with_suffix(".log").read_text().splitlines())
        return [each for each in logged if each["method"] == method]

    async def listed(self, **options):
        return await self.world.call(
            "relay.list", project=self.project, origin="foreign", **options
        )

    async def locator(self):
        return (await self.listed()).items[0].locator

    async def send(self, locator):
        receipt = await self.world.call(
            "relay.send", target=locator, text="Go on", closed_elsewhere=True
        )
        return receipt, await self.world.ended(receipt.run)


@pytest.fixture
async def other(world):
    return await Other(world, "other").add()


async def test_only_sessions_of_others_in_the_projects_folders_can_be_reached(world, other):
    make_repository(world.workspace)
    inner, outside = world.workspace / "inner", world.folder / "project-two"
    inner.mkdir()
    outside.mkdir()
    (world.workspace / "link").symlink_to(outside)
    await world.call("project.add", path=str(inner))
    apart = await world.thread("other", worktree=True)
    await world.do(apart, "Begin")
    worktree = (await world.call("thread.show", thread=apart)).workspace
    # Its session is made, and then cannot be given that model.
    launch = (await world.engine.work.agents.on("local").get("other")).launch
    terms = OpenSession(
        carrier="c", shelf="s", launch=launch, workspace=worktree, authority="ask", model="none"
    )
    assert (
        await refusal(world.engine.work.hosts.local.open_session(terms))
    ).code == "model_unsupported"
    deleted = await world.thread("other")
    await world.do(deleted, "Begin")
    await world.call("thread.delete", thread=deleted)
    own = [each["result"]["sessionId"] for each in other.requests("session/new")]
    hostile = "a b;$(c) 'é':%"
    hidden = [
        *(other.session(each) for each in own),
        other.session("inner", inner),
        other.session("beside", outside),
        other.session("dots", world.workspace / "../project-two"),
        other.session("linked", world.workspace / "link"),
        other.session("relative", "."),
        other.session("long" * 300),
    ]
    shown = [
        other.session("deep", world.workspace / "a/b", updatedAt="yesterday"),
        other.session(hostile, updatedAt="2026-01-02T00:00:00Z"),
        other.session("apart", worktree, updatedAt="2026-01-01T00:00:00Z"),
    ]
    other.set(sessions=[*hidden, 7, {"sessionId": None}, *shown])

    locators = [each.locator for each in (await other.listed()).items]

    assert len(own) == 4
    assert [parse(each).session for each in locators] == [hostile, "apart", "deep"]
    assert locators == [shlex.quote(each) for each in locators]
    address = parse(locators[0])
    forged = [str(address._replace(session=each["sessionId"])) for each in hidden[:-1]]
    forged += [str(address._replace(session="apart")), str(address._replace(kind="codex"))]
    forged += [
        str(address._replace(environment="gone")),
        f"{locators[2][:-1]}%70",
        "acp:",
        "acp:::",
    ]
    for locator in forged:
        assert (await refusal(world.call("relay.read", locator=locator))).code == "not_found"
        assert (await refusal(other.send(locator))).code == "not_found"
    assert other.requests("session/load") == []
    _, run = await other.send(locators[1])
    assert (await world.call("thread.show", thread=run.thread)).workspace == worktree


async def test_an_agent_that_fails_hangs_or_lists_nothing_is_one_problem(world, other, monkeypatch):
    (await Other(world, "broken").add()).set(fail="session/list")
    stuck = await Other(world, "stuck").add()
    stuck.set(hang="session/list")
    await world.add_fake()
    await other.listed(agent="other")
    monkeypatch.setattr(limits, "FOREIGN_ANSWER_SECONDS", 2)

    listed = await other.listed()

    assert [each.agent for each in listed.items] == ["other"]
    assert [(each.agent, each.code) for each in listed.problems] == [
        ("broken", "agent_failed"),
        ("fake", "unsupported"),
        ("stuck", "timeout"),
    ]
    monkeypatch.setattr(limits, "FOREIGN_ANSWER_SECONDS", 60)
    stuck.set(hang=None)
    assert [each.agent for each in (await other.listed(agent="stuck")).items] == ["stuck"]


async def test_a_replay_shows_only_the_conversation(world, other):
    injected = chunk("user_message", "INJECTED")
    injected["content"]["annotations"] = {"audience": ["assistant"]}
    replay = [
        chunk("user_message", "Why?"),
        injected,
        chunk("agent_thought", "MUSING"),
        chunk("agent_message", "Be"),
        {"sessionUpdate": "of_the_future", "content": {"type": "text", "text": "FUTURE"}},
        {"sessionUpdate": "agent_message_chunk", "content": {"type": "hologram"}},
        {"sessionUpdate": "agent_message_chunk"},
        chunk("agent_message", "cause."),
        {"sessionUpdate": "tool_call", "toolCallId": "1", "title": "TOOL", "status": "novel"},
        chunk("agent_message", "x " * 100_000),
    ]
    other.set(replay=replay)

    page = await world.call("relay.read", locator=await other.locator())

    why, because, long = page.messages
    assert (why.role, why.text, because.role, because.text) == ("user", "Why?", "agent", "Because.")
    assert (long.cut, len(long.text), page.cursor) == (True, limits.RELAY_CHARS, None)
    assert {"status", "steer", "open_elsewhere"} <= set(page.unsupported)


async def test_pages_stay_in_step_while_the_session_grows(world, other, monkeypatch):
    monkeypatch.setattr(limits, "FOREIGN_REPLAY_CHARS", 100_000)
    long = chunk("agent_message", "word " * 2000)
    other.set(replay=[long | {"times": 30}], sessions=[other.session(name) for name in "ab"])
    locator, second = (each.locator for each in (await other.listed()).items)
    page = first = await world.call("relay.read", locator=locator)
    other.set(replay=[long | {"times": 35}])

    ids = [message.id for message in page.messages]
    while page.cursor:
        page = await world.call("relay.read", locator=locator, cursor=page.cursor)
        assert sum(len(message.text) for message in page.messages) <= limits.RELAY_READ_CHARS
        ids = [message.id for message in page.messages] + ids

    assert ids == list(map(str, range(30)))
    assert len(other.requests("session/load")) == len(other.requests("session/close")) == 4
    for thread, cursor in [(second, first.cursor), (locator, "é"), (locator, first.cursor[:8])]:
        error = await refusal(world.call("relay.read", locator=thread, cursor=cursor))
        assert error.code == "invalid"


def test_a_huge_replay_is_held_within_its_limit():
    replay = Replay("session", None)
    for number in range(2000):
        replay.take(chunk("agent_message", "x" * 100_000, messageId=number))

    held = replay.page(None, 2000)

    assert (held.messages[0].id, held.has_older) == ("1999", True)
    assert sum(len(message.text) for message in held.messages) <= limits.FOREIGN_REPLAY_CHARS


async def test_a_reader_is_kept_for_a_while_unless_it_holds_a_session(world, other, monkeypatch):
    locator = await other.locator()
    await world.call("relay.read", locator=locator)
    # One start was the probe's.
    assert len(other.requests("initialize")) == 2
    assert world.processes()

    monkeypatch.setattr(limits, "FOREIGN_READER_SECONDS", 0)
    await other.listed()
    await eventually(lambda: not world.processes())

    monkeypatch.setattr(limits, "FOREIGN_READER_SECONDS", 600)
    other.set(close=False)
    assert (await world.call("relay.read", locator=locator)).messages[0].text == "Hello"
    assert world.processes() == []


async def test_no_send_passes_without_the_users_word_that_it_is_closed(world, other):
    locator = await other.locator()
    error = await refusal(world.call("relay.send", target=locator, text="Go on"))
    assert error.code == "confirm_closed"
    assert (await world.call("thread.list")).items == []
    _, run = await other.send(locator)
    await eventually(lambda: not world.engine.work.carriers.serving())

    error = await refusal(world.send(run.thread, "Plain"))
    assert [blocker["code"] for blocker in error.blockers] == ["confirm_closed"]
    [blocker] = (await world.call("thread.preflight", thread=run.thread)).blockers
    await world.apply(blocker.fix)
    world.clock.sleep_machine(limits.FOREIGN_CONFIRM_SECONDS + 1)
    assert await world.blockers(run.thread) == ["confirm_closed"]
    await world.apply(blocker.fix)

    assert (await world.do(run.thread, "Plain")).status == "succeeded"
    assert await world.blockers(run.thread) == ["confirm_closed"]
    assert [each["params"]["sessionId"] for each in other.requests("session/prompt")] == [
        "first"
    ] * 2


async def test_a_stand_in_never_leaves_its_session(world, other):
    locator = await other.locator()
    _, run = await other.send(locator)
    afresh = world.call("thread.fresh_session", thread=run.thread, recap="")
    assert (await refusal(afresh)).code == "conflict"
    assert (await refusal(world.call("relay.fork", locator=locator))).code == "unsupported"

    await world.call("thread.archive", thread=run.thread)
    assert (await other.listed()).items[0].thread is None
    assert (await other.send(locator))[1].thread == run.thread
    await eventually(lambda: not world.engine.work.carriers.serving())

    other.set(fail="session/load")
    receipt = await world.call("relay.send", target=locator, text="More", closed_elsewhere=True)
    [blocker] = (await world.until_held(receipt.run, "blocker")).hold.blockers
    assert (blocker.code, blocker.fix.label, blocker.other_fixes) == ("context_lost", "Retry", [])
    other.set(fail=None)
    await world.apply(blocker.fix)
    assert (await world.ended(receipt.run)).status == "succeeded"
    assert len(other.requests("session/new")) == 1


async def test_a_changed_or_disabled_agent_denies_reads_and_sends(world, other):
    locator = await other.locator()
    receipt, run = await other.send(locator)

    async def refusals():
        listed = await other.listed(agent="other")
        assert listed.items == []
        read = await refusal(world.call("relay.read", locator=locator))
        sent = await refusal(other.send(locator))
        plain = await refusal(world.send(run.thread, "Plain"))
        return {listed.problems[0].code, read.code, sent.code}, [
            blocker["code"] for blocker in plain.blockers
        ]

    other.set(version="2")
    other.install()
    codes, blockers = await refusals()
    assert codes == {"capability_changed"}
    assert "capability_changed" in blockers

    await world.call("agent.revalidate", agent="other")
    assert (await other.send(locator))[1].status == "succeeded"

    await world.call("agent.disable", agent="other")
    codes, blockers = await refusals()
    assert codes == {"agent_disabled"}
    assert "agent_disabled" in blockers
    assert (await world.call("relay.show", delivery=receipt.id)).status == "answered"
    assert len(other.requests("session/prompt")) == 2
