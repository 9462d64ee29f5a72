"""Twenty agents stream into an engine for ten minutes. What it costs must not grow."""

import asyncio
import statistics
import time

import psutil

from tests.support.fake_agent import fake_script

AGENTS = 20
CHUNKS_A_SECOND = 100
SECONDS = 600
CHUNK = "some text "
# Each agent calls a tool this often, which begins a new message.
MESSAGE_SECONDS = 5
MIB = 2**20


async def test_soak(idle_world, report, size):
    world, seconds = idle_world, size(SECONDS)
    await world.start_process()
    engine = psutil.Process((await world.call("engine.status")).pid)
    await world.call("settings.update", working_runs=AGENTS)
    threads = [await world.thread() for _ in range(AGENTS)]
    runs, gate = await start_all(world, threads, seconds)
    client = asyncio.create_task(watch_and_search(world, threads[0]))
    began, used = time.monotonic(), sum(engine.cpu_times()[:2])
    gate.touch()
    memory, log = [], []
    for second in range(1, seconds + 1):
        await asyncio.sleep(began + second - time.monotonic())
        memory.append(engine.memory_info().rss / MIB)
        log.append((world.home / "treadle.db-wal").stat().st_size / MIB)
    share = (sum(engine.cpu_times()[:2]) - used) / (time.monotonic() - began)
    assert {(await world.ended(run)).status for run in runs} == {"succeeded"}
    assert not client.done()
    client.cancel()
    for thread in threads:
        said = sum(item.text.count(CHUNK) for item in await world.items(thread, "message"))
        assert said == seconds * CHUNKS_A_SECOND

    # The first fifth fills caches and takes the log to its working size.
    fifth = seconds // 5
    early, late = slice(fifth, 2 * fifth), slice(-fifth, None)
    for name, samples, summary in (("memory", memory, statistics.median), ("log", log, max)):
        report(
            name=f"The engine's {name}, in the last fifth of {seconds} s of 20 streaming agents",
            unit="MiB",
            value=summary(samples[late]),
            baseline=summary(samples[early]),
            baseline_name="in the second fifth",
            target=summary(samples[early]) * 1.05,
            rule="within 5%",
        )
    report(
        name="The engine's processor time, while 20 agents each stream 100 chunks a second",
        unit="% of a core",
        value=share * 100,
        baseline=None,
        baseline_name="",
        target=30,
        rule="0.15 ms a chunk",
    )


async def start_all(world, threads, seconds):
    """Each agent is in its turn, and streams once the returned file exists."""
    hold, gate = world.gate()
    chunks = MESSAGE_SECONDS * CHUNKS_A_SECOND
    message = [{"flood": chunks, "text": CHUNK, "delay": 1 / CHUNKS_A_SECOND}, {"tool": "ls"}]
    steps = [{"say": "."}, hold | {"every": 0.2}, *message * (seconds // MESSAGE_SECONDS)]
    runs = [await world.send(thread, fake_script(*steps)) for thread in threads]
    for run in runs:
        await world.until(run, lambda run: run.answer)
    return runs, gate


async def watch_and_search(world, thread):
    """As a window does. A search reads on a connection of its own, which could hold up the log."""
    cursor, version, searched = None, 0, time.monotonic()
    while True:
        cursor = (await world.call("feed.read", cursor=cursor, timeout=30)).cursor
        version = (await world.call("thread.read_since", thread=thread, since=version)).version
        if time.monotonic() - searched > 10:
            assert (await world.call("thread.search", query="text")).items
            searched = time.monotonic()
