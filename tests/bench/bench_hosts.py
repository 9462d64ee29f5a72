"""One engine steering ever more streaming agents on several hosts. `scripts/scale` runs it."""

import asyncio
import statistics
import time

import psutil

from tests.support.fake_agent import fake_script

HOSTS = 4
AGENTS = (20, 100, 200)
CHUNKS_A_SECOND = 10
SECONDS = 10
CHUNKS = CHUNKS_A_SECOND * SECONDS
MIB = 2**20

HEADINGS = (
    "Agents",
    "Behind at the end",
    "Engine processor",
    "Engine memory",
    "A call: median",
    "A call: slowest",
    "A daemon's memory",
)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |")


async def test_scale(idle_world, machines):
    world, hosts = idle_world, [machines(f"box{number}") for number in range(HOSTS)]
    await world.start_process()
    engine = psutil.Process((await world.call("engine.status")).pid)
    await world.call("settings.update", working_runs=max(AGENTS))
    for host in hosts:
        await host.enrol(world)
    print()
    row(*HEADINGS)
    threads = []
    for count in AGENTS:
        while len(threads) < count:
            host = hosts[len(threads) % HOSTS]
            threads.append((host, await host.thread(world)))
        runs, gates = await start_all(world, threads, f"gate-{count}")
        row(count, *await stream(world, engine, runs, gates), daemon_memory(hosts))
        await end_all(world, hosts, runs, f"gate-{count}")


async def start_all(world, threads, gate):
    """Each agent is in its turn and waits, so that starting them is no part of the figures."""
    runs = []
    for host, thread in threads:
        flood = {"flood": CHUNKS, "delay": 1 / CHUNKS_A_SECOND}
        begin, end = (host.gate(name)[0] | {"every": 0.2} for name in (gate, f"{gate}-end"))
        steps = [{"say": "."}, begin, flood, end]
        runs.append(await world.send(thread, fake_script(*steps)))
        await world.until(runs[-1], lambda run: run.answer)
    return runs, {host.gate(gate)[1] for host, _ in threads}


async def stream(world, engine, runs, gates):
    began, used = time.monotonic(), sum(engine.cpu_times()[:2])
    for gate in gates:
        gate.touch()
    calls = []
    # All stream at once and each host's batches come in order, so one run stands for its host.
    for run in runs[-HOSTS:]:
        while True:
            asked = time.monotonic()
            answer = (await world.run(run)).answer
            calls.append(time.monotonic() - asked)
            if answer.count("\n") == CHUNKS:
                break
            await asyncio.sleep(0.25)
    took, used = time.monotonic() - began, sum(engine.cpu_times()[:2]) - used
    return (
        f"{max(0, took - SECONDS):.1f} s",
        f"{used / took:.0%} of a core",
        f"{engine.memory_info().rss / MIB:.0f} MiB",
        f"{statistics.median(calls) * 1000:.0f} ms",
        f"{max(calls) * 1000:.0f} ms",
    )


def daemon_memory(hosts):
    most = max(daemon.memory_info().rss for host in hosts for daemon in host.daemons())
    return f"{most / MIB:.0f} MiB"


async def end_all(world, hosts, runs, gate):
    for host in hosts:
        host.gate(f"{gate}-end")[1].touch()
    ended = [await world.ended(run) for run in runs]
    assert {run.status for run in ended} == {"succeeded"}
    assert len({run.answer for run in ended}) == 1
