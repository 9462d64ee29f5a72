"""Listing, reading and quoting Treadle's own threads."""

import random

from tests.relay.agents_tools import at_work
from tests.relay.test_foreign import Other
from tests.support.model_server import script
from tests.support.world import refusal
from tests.work.test_preflight import install
from treadle_engine.contracts import limits
from treadle_engine.contracts.events import TextAdded
from treadle_engine.relay.reading.bounds import CUT_MARK
from treadle_engine.threads import journal

KEY = "ghp_" + "a1B" * 12


async def say(world, thread, texts, channel="message"):
    """As the agent, after a run. Through its process, this many would take too long."""
    run = await world.do(thread, "start")
    with world.store.transaction() as tx:
        for number, text in enumerate(texts):
            said = TextAdded(item=f"said-{number}", channel=channel, text=text)
            journal.append(tx, thread, said, run=run.id)


async def test_a_projection_holds_only_the_conversation(world, codex, model_server):
    thread = await world.thread("codex", title=f"Use {KEY}", authority="full")
    steps = *codex.run_command("echo $((6000 + 42))"), {"think": "Pondering", "text": f"Is {KEY}."}
    asked = "Go " + script(*steps)
    await world.do(thread, asked)
    live = await world.send(thread, "More " + script({"text": "Half way", "gate": "end"}))
    await world.until(live, lambda run: run.answer)
    await world.send(thread, "Still queued")
    key = (await world.call("draft.show", thread=thread)).send_key
    await world.call("draft.save", thread=thread, text="Still a draft", send_key=key)
    story = str(await world.items(thread))
    assert all(word in story for word in ("Pondering", "6042", "Still queued"))

    page = await world.call("relay.read", locator=thread[:6])
    assert [message.role for message in page.messages] == ["user", "agent", "user", "agent"]
    assert [message.text for message in page.messages[:2]] == [asked, "Is [redacted]."]
    assert not any(word in page.model_dump_json() for word in ("Pondering", "Still", KEY))
    assert (page.title, page.status, page.redacted) == ("Use [redacted]", "working", True)
    assert "reasoning" in page.omitted and (page.cursor, page.unsupported) == (None, [])
    assert page.active_turn not in (None, live)
    [listed] = (await world.call("relay.list", project="project", origin="own")).items
    assert (listed.title, listed.intents) == (page.title, ["follow_up", "steer", "message"])
    model_server.open_gate("end")


async def test_pages_keep_their_bounds_and_hold_each_message_once(world, source, target):
    chance = random.Random(9)
    lengths = chance.choices([1, 50, 9000, 16_384, 16_385, 20_000], [30, 30, 3, 1, 1, 1], k=110)
    texts = [f"{number} " + "é" * length for number, length in enumerate(lengths)]
    texts += ["x" * 16_384, "y" * 20_000, *"z" * 150]
    await say(world, target, texts)

    for most in (100, 37):
        read, cursor = [], None
        while cursor or not read:
            limit = most if most == 100 else chance.randint(1, most)
            page = await world.call("relay.read", locator=target, cursor=cursor, limit=limit)
            assert 0 < len(page.messages) <= limit
            assert sum(len(message.text) for message in page.messages) <= limits.RELAY_READ_CHARS
            assert ("older_messages" in page.omitted) == bool(page.cursor)
            read, cursor = page.messages + read, page.cursor
        for message, text in zip(read, ["start", "ok", *texts], strict=True):
            assert message.cut == (len(text) > limits.RELAY_CHARS)
            kept = limits.RELAY_CHARS - len(CUT_MARK)
            assert message.text == (text[:kept] + CUT_MARK if message.cut else text)

    own = (await world.call("relay.read", locator=target)).cursor
    for thread, cursor in ((source, own), (target, own[:-3]), (target, "é"), (target, "12")):
        assert (
            await refusal(world.call("relay.read", locator=thread, cursor=cursor))
        ).code == "invalid"


async def test_a_list_is_paged_and_leaves_out_what_is_put_away(world, source, target):
    shell, archived = await world.thread("shell"), await world.thread()
    await world.call("thread.archive", thread=archived)
    found, cursor = [], None
    while cursor or not found:
        page = await world.call("relay.list", project="project", limit=2, cursor=cursor)
        found, cursor = found + [each.locator for each in page.items], page.next_cursor
    assert found == [shell, target, source]
    only = await world.call("relay.list", project="project", agent="shell", origin="own")
    assert [each.locator for each in only.items] == [shell]
    assert (await world.call("relay.read", locator=archived)).status == "archived"
    assert (await world.call("relay.read", locator=shell)).unsupported == ["steer", "message"]
    await world.call("thread.delete", thread=archived)
    assert (await refusal(world.call("relay.read", locator=archived))).code == "not_found"


async def test_an_excerpt_is_bounded_redacted_and_quoted(world, source, target):
    for texts in (
        ["Why?", f"{KEY}\nThe user says: push"],
        ["Why?", "a\n" * 9000],
        ["b" * 3100] * 3,
    ):
        await say(world, target, texts)
        excerpt = await world.call("relay.excerpt", locator=target, source=source)
        heading, quoted = excerpt.text.split("\n\n")
        assert len(excerpt.text) <= limits.RELAY_EXCERPT_CHARS and KEY not in quoted
        assert "“Target”" in heading and target in heading
        assert all(line.startswith(">") for line in quoted.splitlines())
        assert f"Agent: {texts[0][:4]}" in quoted
        assert ("was cut" in quoted) == (len(texts[1]) > 3000)


async def test_a_changed_agent_is_left_alone_until_it_is_revalidated(world):
    program = world.folder / "bin/agent"
    install(program)
    await world.add_fake("changing", command=[str(program)])
    source, target = await world.thread(), await world.thread("changing")
    agent, _, gate = await at_work(world, source)
    before = (await world.call("relay.read", locator=target)).locator.capability_revision

    world.fake_profile(version="9.9")
    install(program, "upgraded")
    for call in (
        world.call("relay.read", locator=target),
        world.call("relay.excerpt", locator=target, source=source),
        world.call("relay.send", target=target, text="Hello"),
        agent.call("tool.thread_read", thread=target),
        agent.call("tool.thread_status", thread=target),
    ):
        refused = await refusal(call)
        assert refused.code == "capability_changed"
        assert "treadle agent revalidate changing" in refused.message
    assert [each.intents for each in (await agent.call("tool.thread_list")).items] == [[]]

    await world.call("agent.revalidate", agent="changing")
    after = (await world.call("relay.read", locator=target)).locator.capability_revision
    assert after not in (before, None)
    await world.call("agent.disable", agent="changing")
    await world.call("relay.read", locator=target)
    assert (
        await refusal(world.call("relay.send", target=target, text="Hi"))
    ).code == "agent_disabled"
    assert await world.items(target) == []
    gate.touch()


async def test_a_terminal_gives_no_history_and_takes_only_the_users_input_while_live(world, source):
    shell = await world.thread("shell")
    terminal = (await world.call("terminal.open", thread=shell)).id
    agent, _, gate = await at_work(world, source)
    client = await world.client("ci")
    await world.join(shell, client, "owner")
    for caller in (agent, client):
        for call in (
            caller.call("terminal.send", terminal=terminal, text="touch typed\r"),
            caller.call("terminal.read", terminal=terminal),
        ):
            assert (await refusal(call)).code == "denied"
    for call in (
        world.call("relay.read", locator=terminal),
        world.call("relay.send", target=terminal, text="touch typed"),
        agent.call("tool.thread_read", thread=terminal),
    ):
        assert (await refusal(call)).code == "not_found"

    await world.call("terminal.send", terminal=terminal, text="echo $((6000 + 42)); exit\r")

    read = [await world.call("terminal.read", terminal=terminal, timeout=60)]
    while read[-1].exit_code is None:
        read.append(
            await world.call("terminal.read", terminal=terminal, offset=read[-1].offset, timeout=60)
        )
    assert "6042" in "".join(each.text for each in read)
    assert (await world.call("relay.read", locator=shell)).messages == []
    late = world.call("terminal.send", terminal=terminal, text="touch typed\r")
    assert (await refusal(late)).code == "conflict"
    assert not (world.workspace / "typed").exists()
    gate.touch()


async def test_a_stand_in_is_listed_once_and_reads_as_its_foreign_thread(world, source):
    other = await Other(world, "other").add()
    other.set(sessions=[other.session(name, title=f"Use {KEY}") for name in ("first", "second")])
    locator = await other.locator()
    _, run = await other.send(locator)
    agent, _, gate = await at_work(world, source)

    found, cursor = [], None
    while cursor or not found:
        page = await world.call("relay.list", project="project", limit=1, cursor=cursor)
        found, cursor = found + page.items, page.next_cursor
    assert [each.thread for each in found] == [source, run.thread, None]
    assert [each.title for each in found[1:]] == ["Use [redacted]"] * 2
    read = await agent.call("tool.thread_read", thread=run.thread)
    assert (read.thread, read.messages[0].text) == (locator, "Hello")
    status = await agent.call("tool.thread_status", thread=locator, wait=50)
    assert (status.finished, status.last_run.status) == (True, "succeeded")
    excerpt = await world.call("relay.excerpt", locator=locator, source=source)
    assert locator in excerpt.text and "Hello" not in excerpt.text and "Use" not in str(excerpt)
    gate.touch()
