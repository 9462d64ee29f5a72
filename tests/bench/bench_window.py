"""The window in use: opening a long thread, and staying smooth while twenty agents stream."""

import json
import os
import statistics
import time
from bisect import bisect_left
from itertools import accumulate
from pathlib import Path

import pytest

from tests.bench.launching import compile_treadle
from tests.bench.using import Window, reply, tokens
from tests.desktop.conftest import desktop  # noqa: F401
from tests.support.waiting import wait_until
from treadle_engine.client.data_folder import default_home

STARTS = 6
AGENTS = 20
CHUNKS_A_SECOND = 100
FRAME_MS = 16
BEHIND_MS = 250


@pytest.fixture
def launch(desktop, large_store):  # noqa: F811
    compile_treadle()
    large_store.copy_to(default_home())
    return lambda: Window(desktop)


def p99(values):
    return statistics.quantiles(values, n=100)[98]


def test_opening(launch, large_store, report, tmp_path):
    """Each try is a new process, which has shown neither thread. They take turns to be first."""
    long, short = large_store.long_thread, large_store.short_thread
    items = {long: large_store.long_items, short: large_store.short_items}
    took = {long: [], short: []}
    window = launch()
    other = window.new_thread(tmp_path / "other")["id"]
    window.ended(window.play(other, {"say": "Done."}))
    window.open(thread=other)
    for start in range(STARTS):
        window.quit()
        window = launch()
        assert window.began["open"] == other
        for thread in (long, short) if start % 2 else (short, long):
            opened = window.open(thread=thread)
            assert opened["last"] == items[thread]
            took[thread].append(opened["ms"])
            window.open(thread=other)
    window.quit()
    value, baseline = statistics.median(took[long]), statistics.median(took[short])
    name = f"Open a thread of {items[long]:,} items"
    figure = {"unit": "ms", "value": value, "baseline": baseline}
    figure["baseline_name"] = f"one of {items[short]} items"
    report(name=name, target=1.5 * baseline, rule="1.5x", **figure)
    report(name=f"{name}, outright", target=100, rule="under 100 ms", **figure)


def test_streaming(launch, large_store, report, size, tmp_path):
    seconds = max(8, size(30))
    count = seconds * CHUNKS_A_SECOND
    window = launch()
    window.call(operation="settings.update", working_runs=AGENTS)
    threads = [window.new_thread(tmp_path / f"work-{n}")["id"] for n in range(1, AGENTS)]
    threads.insert(0, large_store.long_thread)
    window.open(thread=threads[0])
    window.rest()
    idle = watch(window, lambda: time.sleep(seconds))

    agents = [Streamer(tmp_path, number, count) for number in range(AGENTS)]
    runs = [window.play(thread, *each.steps) for thread, each in zip(threads, agents, strict=True)]
    for agent in agents:
        wait_until(agent.ready.exists)
    # Starting twenty agents is no part of the figure, and neither is ending them.
    time.sleep(2)

    def stream():
        (tmp_path / "begin").touch()
        time.sleep(seconds)
        for agent in agents:
            wait_until(agent.ended.exists)
        window.see_length(length=len(agents[0].text))

    busy = watch(window, stream)
    if folder := os.environ.get("TREADLE_SCREENSHOTS"):
        window.screenshot(path=Path(folder, "streaming.png"))
    (tmp_path / "end").touch()
    for run, agent in zip(runs, agents, strict=True):
        assert window.ended(run)["answer"] == agent.text
        assert agent.rate >= 0.98 * CHUNKS_A_SECOND
    window.quit()

    behind = agents[0].delays(busy["shown"])
    assert len(behind) == count
    print(
        f"\nLateness: median {statistics.median(busy['lateness']):.1f} ms,"
        f" most {max(busy['lateness']):.0f} ms. Paints/s: {len(busy['shown']) / seconds:.0f}."
        f" Of a core: window {busy['gui_seconds'] / seconds:.0%},"
        f" engine {(busy['seconds'] - busy['gui_seconds']) / seconds:.0%}."
    )
    baseline = p99(idle["lateness"])
    report(
        name=f"Frame lateness, p99, while {AGENTS} agents stream",
        unit="ms",
        value=p99(busy["lateness"]),
        baseline=baseline,
        baseline_name="the idle window",
        target=baseline + FRAME_MS,
        rule=f"that plus {FRAME_MS} ms",
    )
    report(
        name="From an agent's chunk to the screen meanwhile, p99",
        unit="ms",
        value=p99(behind),
        baseline=None,
        baseline_name="",
        target=BEHIND_MS,
        rule="a quarter of a second",
    )


def watch(window, meanwhile):
    window.watch()
    meanwhile()
    return window.stop_watching()


class Streamer:
    """One agent's script, and what its clock says afterwards."""

    def __init__(self, folder, number, count):
        self.chunks = tokens(reply(10 * count, seed=number))[:count]
        self.text = "".join(self.chunks)
        names = ("chunks", "ready", "began", "ended")
        listed, self.ready, self.began, self.ended = (folder / f"{n}-{number}" for n in names)
        listed.write_text(json.dumps(self.chunks))
        self.steps = (
            {"clock": self.ready},
            # Agents do not start in step with each other.
            {"wait_for": folder / "begin", "every": 0.1},
            {"clock": self.began},
            {"flood": count, "texts": listed, "delay": 1 / CHUNKS_A_SECOND},
            {"clock": self.ended},
            {"wait_for": folder / "end", "every": 0.1},
        )

    @property
    def rate(self):
        return len(self.chunks) / (float(self.ended.read_text()) - float(self.began.read_text()))

    def delays(self, paints):
        """For each chunk, the milliseconds from when it was due to the paint that showed it."""
        began = float(self.began.read_text())
        lengths = [length for _, length in paints]
        ends = accumulate(map(len, self.chunks))
        return [
            (paints[bisect_left(lengths, end)][0] - began - number / CHUNKS_A_SECOND) * 1000
            for number, end in enumerate(ends, start=1)
        ]
