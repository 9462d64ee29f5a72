"""One engine steering ever more streaming agents on several hosts."""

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
# Each measure's unit and bound, and the reason for that.
TARGETS = {
    "behind at the end": ("s", 1, "hardly noticed"),
    "the engine's processor time": ("% of a core", 70, "leaves room for calls"),
    "the engine's memory": ("MiB", 145, "no more than an idle window may use"),
    "a call, median": ("ms", 100, "feels immediate"),
    "a call, slowest": ("ms", 1000, "breaks no train of thought"),
    "a daemon's memory": ("MiB", 100, "less than any real agent"),
}


async def test_hosts(idle_world, machines, report, size):
    world, hosts = idle_world, [machines(f"box{number}") for number in range(HOSTS)]
    await world.start_process()
    engine = psutil.Process((await world.call("engine.status")).pid)
    await world.call("settings.update", working_runs=max(AGENTS))
    for host in hosts:
        await host.enrol(world)
    threads = []
    for count in map(size, AGENTS):
        while len(threads) < count:
            host = hosts[len(threads) % HOSTS]
            threads.append((host, await host.thread(world)))
        runs, gates = await start_all(world, threads, f"gate-{count}")
        values = (*await stream(world, engine, runs, gates), daemon_memory(hosts))
        await end_all(world, hosts, runs, f"gate-{count}")
        for (measure, (unit, target, rule)), value in zip(TARGETS.items(), values, strict=True):
            report(
                name=f"{count} agents on {min(count, HOSTS)} hosts: {measure}",
                unit=unit,
                value=value,
                baseline=None,
                baseline_name="",
                target=target,
                rule=rule,
            )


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
        max(0, took - SECONDS),
        used / took * 100,
        engine.memory_info().rss / MIB,
        statistics.median(calls) * 1000,
        max(calls) * 1000,
    )


def daemon_memory(hosts):
    return max(daemon.memory_info().rss for host in hosts for daemon in host.daemons()) / MIB


async def end_all(world, hosts, runs, gate):
    for host in hosts:
        host.gate(f"{gate}-end")[1].touch()
    ended = [await world.ended(run) for run in runs]
    assert {run.status for run in ended} == {"succeeded"}
    assert len({run.answer for run in ended}) == 1
