"""The real window on a large store: first paint, usable, and what it holds and uses when idle."""

import time
from statistics import median

import psutil
from PySide6.QtCore import QSettings

from tests.bench.launching import Launched, compile_treadle, usual_data_folder
from tests.desktop.conftest import desktop  # noqa: F401

TRIES = 7
SETTLE_SECONDS = 3
IDLE_SECONDS = 30
BARE = "a bare Qt window"


def leave_on_the_long_thread(home, store):
    state = QSettings(str(home / "window.ini"), QSettings.Format.IniFormat)
    state.setValue("open_thread", store.long_thread)
    state.sync()


def start_treadle(desktop, store):  # noqa: F811
    """Returns it with the milliseconds to its first paint, and until it was usable."""
    treadle = Launched(desktop, "watched_start.py")
    painted, usable = treadle.report(), treadle.report()
    assert (usable["threads"], usable["open"]) == (store.threads, store.long_thread)
    assert usable["listed"] and usable["rows"] and usable["typed"] == "x"
    print(f"\nProcessor seconds: {painted['cpu']:.2f} to paint, {usable['cpu']:.2f} to be usable")
    return treadle, *(treadle.milliseconds_to(each["at"]) for each in (painted, usable))


def start_bare(desktop):  # noqa: F811
    bare = Launched(desktop, "bare_window.py")
    painted = bare.report()
    print(f"\nProcessor seconds: {painted['cpu']:.2f} for {BARE}")
    return bare, bare.milliseconds_to(painted["at"])


def family(launched):
    process = psutil.Process(launched.process.pid)
    return [process, *process.children(recursive=True)]


def mebibytes(launched):
    return sum(each.memory_info().rss for each in family(launched)) / 2**20


def processor_seconds(launched):
    """With that of the children that have ended."""
    return sum(sum(each.cpu_times()[:4]) for each in family(launched))


def test_start_and_idle(desktop, large_store, report, size, monkeypatch):  # noqa: F811
    def compare(name, unit, value, baseline, times):
        rule = {"target": times * baseline, "rule": f"{times:g}x"}
        report(name=name, unit=unit, value=value, baseline=baseline, baseline_name=BARE, **rule)

    compile_treadle()
    leave_on_the_long_thread(large_store.copy_to(usual_data_folder(monkeypatch)), large_store)
    del desktop.env["TREADLE_HOME"]
    tries = []
    # The first of each fills the caches of fonts and files, and is not counted.
    for _ in range(1 + max(3, size(TRIES))):
        bare, bare_painted = start_bare(desktop)
        bare.quit()
        treadle, painted, usable = start_treadle(desktop, large_store)
        assert treadle.quit() == 0
        tries.append((bare_painted, painted, usable))
    bare_painted, painted, usable = map(median, zip(*tries[1:], strict=True))
    compare("First paint", "ms", painted, bare_painted, 1.5)
    held = f"{large_store.threads:,} threads and {large_store.records:,} records"
    compare(f"Usable, with {held}", "ms", usable, bare_painted, 4)

    bare, _ = start_bare(desktop)
    # Started last, so that it is the active window, with its caret blinking.
    treadle, _, _ = start_treadle(desktop, large_store)
    time.sleep(SETTLE_SECONDS)
    seconds, before = max(10, size(IDLE_SECONDS)), processor_seconds(treadle)
    time.sleep(seconds)
    percent = 100 * (processor_seconds(treadle) - before) / seconds
    compare("Idle memory, no agent started", "MiB", mebibytes(treadle), mebibytes(bare), 2.5)
    unrelated = {"baseline": None, "baseline_name": ""}
    report(name="Idle CPU", unit="%", value=percent, target=0.5, rule="of one core", **unrelated)
    assert treadle.quit() == 0
