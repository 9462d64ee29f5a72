"""A command against a running engine that holds the large store."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from tests.bench.launching import compile_treadle, usual_data_folder

TREADLE = Path(sys.executable).with_name("treadle")
TRIES = 21
FIRST_PAGE = 100


def timed(*command):
    """The milliseconds from its spawn to its exit, and what it printed."""
    began = time.monotonic()
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return (time.monotonic() - began) * 1000, printed


def test_thread_list(large_store, report, monkeypatch):
    compile_treadle()
    large_store.copy_to(usual_data_folder(monkeypatch))
    # The first command starts the engine.
    timed(TREADLE, "thread", "list")
    tries = []
    try:
        for _ in range(TRIES):
            baseline, _ = timed(sys.executable, "-c", "import typer")
            listing, printed = timed(TREADLE, "thread", "list")
            assert printed.count(" fake ") == min(FIRST_PAGE, large_store.threads)
            tries.append((listing, baseline))
    finally:
        timed(TREADLE, "shutdown")
    listing, baseline = map(median, zip(*tries, strict=True))
    report(
        name="`treadle thread list`, engine running",
        unit="ms",
        value=listing,
        baseline=baseline,
        baseline_name='`python -c "import typer"`',
        target=3 * baseline,
        rule="3x",
    )
