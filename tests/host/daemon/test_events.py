import asyncio

from tests.host.daemon.driver import (
    WAY,
    events_of,
    output_of,
    receive_until,
    refusal,
    until_file,
)
from tests.support.waiting import eventually
from treadle_engine.contracts.events import AgentExited, TextAdded, TurnEnded
from treadle_engine.contracts.host import Prompt
from treadle_engine.contracts.host_terminals import StartTerminal
from treadle_engine.contracts.terminals import TerminalSize


def assert_numbered(batches):
    assert [batch.number for batch in batches] == list(range(1, len(batches) + 1))


async def test_a_turn_outlasts_its_link_and_its_engine_and_no_event_is_lost_or_repeated(box):
    host = await box.linked_host()
    steps = f"echo one; {until_file('a')}; echo two; {until_file('b')}; echo three"
    await box.begin(host, "first", steps)
    batches = await receive_until(host, TextAdded)

    box.pipe.deaf = True
    receiving = asyncio.create_task(host.receive())
    (box.workspace / "a").touch()
    await eventually(lambda: any(b'"reply"' in line for line in box.pipe.lost))
    assert (await box.cut(host)).code == "host_offline"
    await host.connect(WAY, None)
    batches += await receiving
    while "two" not in output_of(batches):
        batches += await host.receive()

    await host.checks.start("check", str(box.workspace), "sleep 600")
    await host.terminals.open(StartTerminal(terminal="t", size=TerminalSize(columns=80, rows=24)))
    later = await box.linked_host()
    assert "newer connection" in (await host.lost()).message
    assert [(each.id, each.in_turn) for each in await later.living_carriers()] == [("first", True)]
    assert (await refusal(later.terminals.write("t", "x"))).code == "not_found"
    assert ["sleep", "600"] not in [each.cmdline() for each in box.working()]
    assert await later.took("to-first")

    (box.workspace / "b").touch()
    again = await receive_until(later, TurnEnded)
    # Only what the first engine was given last, and so never confirmed, comes again.
    start = again[0].number - 1
    assert 0 < start < len(batches) and again[: len(batches) - start] == batches[start:]
    whole = batches[:start] + again
    assert_numbered(whole)
    assert output_of(whole) == "one\ntwo\nthree\n"

    draining = asyncio.create_task(later.drained())
    await later.living_carriers()
    await later.living_carriers()
    assert not draining.done()
    receiving = asyncio.create_task(later.receive())
    await draining
    assert box.status()["spooled_bytes"] == 0
    await later.close()
    assert await receiving == []
    assert await later.tools.calls() == []


async def test_a_killed_daemon_leaves_no_process_and_the_next_gives_the_exit(box):
    host = await box.linked_host()
    await box.begin(host, "first", "trap '' HUP TERM; setsid sleep 600 & echo begun; sleep 600")
    batches = await receive_until(host, TextAdded)
    assert len(box.working()) >= 3

    await box.kill_daemon(host)
    await eventually(lambda: not box.working())
    assert box.status()["pid"] is None and box.status()["spooled_bytes"] > 0

    await host.connect(WAY, None)
    await receive_until(host, AgentExited, batches)
    assert_numbered(batches)
    assert "ended unexpectedly" in events_of(batches)[-1].message
    assert await host.living_carriers() == []
    assert await host.took("to-first")
    assert (await refusal(host.prompt("first", Prompt(message="m", text="")))).code == "not_found"
    assert not await host.took("m")


async def test_a_full_spool_holds_the_agent_back_and_drops_nothing(box):
    await box.serve("limits.SPOOL_BYTES = 100_000")
    host = await box.linked_host()
    await box.begin(host, "first", "seq 250000; touch done")
    await eventually(lambda: box.status()["spooled_bytes"] >= 100_000)
    full = box.status()["spooled_bytes"]
    await host.snapshot(str(box.workspace))
    assert box.status()["spooled_bytes"] == full < 1_000_000
    assert not (box.workspace / "done").exists()

    batches = await receive_until(host, TurnEnded)
    assert_numbered(batches)
    assert output_of(batches).split() == [str(number) for number in range(1, 250_001)]
