"""Benchmarks borrow the tests' fixtures. Their files are named so that the suite passes them by."""

import json
import os
from dataclasses import asdict
from pathlib import Path

import pytest

from tests.bench.figures import Figure
from tests.bench.seeding import large_store  # noqa: F401


@pytest.fixture
def report():
    """`report(name=..., ...)` hands one `Figure` to `scripts/bench`."""

    def write(**fields):
        with Path(os.environ["TREADLE_BENCH_FIGURES"]).open("a") as figures:
            print(json.dumps(asdict(Figure(**fields))), file=figures)

    return write


@pytest.fixture(scope="session")
def size():
    """`size(n)` is n, or a tenth of it under `scripts/bench --tenth`."""
    divisor = int(os.environ["TREADLE_BENCH_DIVISOR"])
    return lambda full: max(1, full // divisor)
