"""The engine's operations at a usual size and at ten times that. Each try has a new engine."""

import asyncio
import statistics
import time
import tracemalloc
from collections import defaultdict

import pytest

from tests.bench import growing_jobs
from tests.bench.timing import timed
from tests.support.world import World

TRIES = 3
FACTOR = 10
TICK_SECONDS = 0.005
DIMENSIONS = {
    "threads": (growing_jobs.with_threads, 200),
    "items": (growing_jobs.with_items, 2500),
    "files changed": (growing_jobs.with_files_changed, 200),
    "characters in a message": (growing_jobs.with_message_length, 100_000),
}


class Meter:
    """`await meter.time(name, call)` measures one operation, and gives its result."""

    def __init__(self):
        self.seconds, self.stalls = defaultdict(list), defaultdict(list)
        self.peaks = {}

    async def time(self, name, call):
        pauses = [0]
        ticker = asyncio.create_task(tick(pauses))
        await asyncio.sleep(0)
        seconds, result = await timed(call)
        await asyncio.sleep(2 * TICK_SECONDS)
        ticker.cancel()
        self.seconds[name].append(seconds)
        self.stalls[name].append(max(pauses))
        return result

    async def weigh(self, name, call):
        """Tracing slows everything, so this has a try of its own."""
        tracemalloc.start()
        try:
            return await call
        finally:
            self.peaks[name] = tracemalloc.get_traced_memory()[1] / 2**20
            tracemalloc.stop()

    def milliseconds(self):
        return {name: statistics.median(each) * 1000 for name, each in self.seconds.items()}


async def tick(pauses):
    while True:
        began = time.monotonic()
        await asyncio.sleep(TICK_SECONDS)
        pauses.append(time.monotonic() - began - TICK_SECONDS)


@pytest.mark.parametrize("dimension", DIMENSIONS)
async def test_growth(dimension, home, tmp_path, report, size):
    job, usual = DIMENSIONS[dimension]
    small, large = Meter(), Meter()
    counts = {small: size(usual), large: size(usual) * FACTOR}
    for number, way in enumerate([Meter.time] * TRIES + [Meter.weigh]):
        for meter, count in counts.items():
            world = World(home / f"{count}-{number}", tmp_path / f"{count}-{number}")
            await world.start()
            try:
                await job(world, count, way.__get__(meter))
            finally:
                await world.close()
    print(f"\n{dimension}: ms and MiB at each size, and the longest that the loop was held")
    for name, after in large.milliseconds().items():
        print(
            f"{name:12}{small.milliseconds()[name]:8.0f}{after:8.0f}"
            f"{small.peaks[name]:8.2f}{large.peaks[name]:8.2f}"
            f"{statistics.median(large.stalls[name]) * 1000:8.0f}"
        )
    for measure, unit, before, after in (
        ("Time", "ms", small.milliseconds(), large.milliseconds()),
        ("Peak memory", "MiB", small.peaks, large.peaks),
    ):
        _, worst = max((after[name] / before[name], name) for name in after)
        report(
            name=f"{measure} at {counts[large]:,} {dimension} (the worst: {worst})",
            unit=unit,
            value=after[worst],
            baseline=before[worst],
            baseline_name=f"at {counts[small]:,}",
            target=before[worst] * FACTOR,
            rule=f"{FACTOR}x",
        )
