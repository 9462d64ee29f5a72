"""The window at ten times the usual size. Time and memory may grow as the job, and no faster."""

import json
import statistics
import time

import psutil
import pytest

from tests.bench.launching import compile_treadle
from tests.bench.using import Window, reply
from tests.desktop.conftest import desktop  # noqa: F401
from tests.support import fake_agent
from tests.support.repositories import make_repository
from tests.support.waiting import wait_until
from treadle_engine.contracts import limits

TRIES = 3
GROWTH = 10
KIB, MIB = 2**10, 2**20
CHUNK_CHARS = 1024
# Below this, a difference in a process's memory is the allocator's whim.
LEAST_MIB = 2


class Growth:
    """Gathers each measure at the usual size and at ten times it, and reports the medians."""

    def __init__(self, report):
        self._report = report
        self._taken = {}

    def note(self, name, amount, value, unit="ms"):
        self._taken.setdefault((name, unit), {}).setdefault(amount, []).append(value)

    def report(self, words):
        for (name, unit), taken in self._taken.items():
            usual, large = sorted(taken)
            baseline = statistics.median(taken[usual])
            self._report(
                name=name.format(words(large)),
                unit=unit,
                value=statistics.median(taken[large]),
                baseline=baseline,
                baseline_name=words(usual),
                target=GROWTH * (max(baseline, LEAST_MIB) if unit == "MiB" else baseline),
                rule=f"{GROWTH}x",
            )


@pytest.fixture
def growth(report):
    return Growth(report)


@pytest.fixture
def launch(desktop, tmp_path):  # noqa: F811
    """A window on the data folder of that name, which is new at first."""
    compile_treadle()

    def launch(name):
        desktop.env["TREADLE_HOME"] = str(tmp_path / f"home-{name}")
        window = Window(desktop)
        if not window.began["threads"]:
            window.call(
                operation="agent.add", name="fake", protocol="acp", command=fake_agent.COMMAND
            )
        return window

    return launch


def memory(window):
    window.rest()
    return psutil.Process(window.process.pid).memory_info().rss / MIB


def watch(window, meanwhile):
    """What it returned, the longest stall meanwhile, and the window's processor time."""
    window.watch()
    result = meanwhile()
    window.rest()
    seen = window.stop_watching()
    return result, max(seen["lateness"]), seen["gui_seconds"] * 1000


def test_sidebar(launch, growth, size, tmp_path):
    window = launch("threads")
    first = window.new_thread(tmp_path / "work")
    project, made = first["project"], 1
    window.quit()
    window = launch("threads")
    empty = memory(window)
    for count in (size(1000), size(10_000)):
        window.make_threads(project=project, count=count - made)
        made = count
        window.quit()
        window = launch("threads")
        assert window.began["threads"] == count
        growth.note("Memory for {}", count, memory(window) - empty, "MiB")
        for attempt in range(size(TRIES)):
            renamed = window.rename(thread=window.began["open"], title=f"Try {count} {attempt}")
            growth.note("A change reaches a sidebar of {}", count, renamed["ms"])
            listed = window.list_all(project=project)
            assert listed["rows"] > count
            growth.note("List all of {}", count, listed["ms"])
            renamed = window.rename(thread=window.began["open"], title=f"All {count} {attempt}")
            growth.note("A change reaches a full list of {}", count, renamed["ms"])
            assert window.list_all(project=project)["rows"] < count
    window.quit()
    growth.report(lambda count: f"{count:,} threads")


def test_message(launch, growth, size, tmp_path):
    # Never a tenth, which would have no "Show all". Room is left for a key after the paste.
    large = limits.MESSAGE_BYTES - KIB
    for length in (large // GROWTH, large):
        window = launch(length)
        vacant = window.new_thread(tmp_path / "work")["id"]
        window.open(thread=vacant, items=False)
        before = memory(window)
        for attempt in range(size(TRIES)):
            folder = tmp_path / f"{length}-{attempt}"
            stream_and_show(window, growth, folder, reply(length, seed=attempt))
        growth.note("Memory for replies of {}", length, memory(window) - before, "MiB")
        for attempt in range(size(TRIES)):
            paste_and_type(window, growth, tmp_path / "work", reply(length, seed=attempt))
        window.quit()
    growth.report(lambda length: f"{round(length / KIB):,} KiB")


def stream_and_show(window, growth, folder, text):
    thread, length = window.new_thread(folder)["id"], len(text)
    window.open(thread=thread, items=False)
    chunks = [text[at : at + CHUNK_CHARS] for at in range(0, length, CHUNK_CHARS)]
    listed, ready, begin, end = (folder / name for name in ("chunks", "ready", "begin", "end"))
    listed.write_text(json.dumps(chunks))
    flood = {"flood": len(chunks), "texts": listed, "delay": 0.005}
    run = window.play(thread, {"clock": ready}, {"wait_for": begin}, flood, {"wait_for": end})
    wait_until(ready.exists)

    def stream():
        begin.touch()
        time.sleep(len(chunks) * flood["delay"])
        window.see_length(length=length)

    _, stall, used = watch(window, stream)
    growth.note("The window's processor time while a reply of {} streams", length, used)
    growth.note("The longest stall while a reply of {} streams", length, stall)
    end.touch()
    window.ended(run)
    shown = window.show_all()
    assert shown["length"] == length
    growth.note("Show all of a reply of {}", length, shown["ms"])


def paste_and_type(window, growth, folder, text):
    """For an agent, a long paste becomes an attachment. Only Shell takes it into the composer."""
    window.open(thread=window.new_thread(folder, "shell")["id"], items=False)
    (path := folder / "pasted").write_text(text)
    pasted = window.paste(path=path)
    assert pasted["length"] == len(text)
    growth.note("Paste {} in the composer", len(text), pasted["ms"])
    typed = window.type_key()
    assert typed["length"] == len(text) + 1
    growth.note("Type a key after {}", len(text), typed["ms"])


def test_diff(launch, growth, size, tmp_path):
    for count in (size(500), size(5000)):
        window = launch(count)
        folder = make_repository(tmp_path / f"work-{count}")
        thread = window.new_thread(folder, "shell")["id"]
        writes = f'for n in $(seq {count}); do echo "value = $n" > module_$n.py; done'
        window.ended(window.call(operation="thread.send", thread=thread, text=writes)["id"])
        for _ in range(size(TRIES)):
            window.quit()
            window = launch(count)
            before = memory(window)
            shown, stall, _ = watch(window, window.show_changes)
            assert shown["files"] == count
            growth.note("Show a diff of {}", count, shown["ms"])
            growth.note("The longest stall in showing a diff of {}", count, stall)
            growth.note("Memory for a diff of {}", count, memory(window) - before, "MiB")
        window.quit()
    growth.report(lambda count: f"{count:,} files")
