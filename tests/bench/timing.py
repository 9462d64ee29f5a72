"""Timing a call, and a repository of a given size to time it in."""

import statistics
import time

from tests.support.repositories import git, make_repository

FILES_A_FOLDER = 20


async def timed(call):
    """Its seconds, and its result."""
    began = time.monotonic()
    result = await call
    return time.monotonic() - began, result


def median_ms(seconds):
    return statistics.median(seconds) * 1000


def source_path(number):
    folder = number // FILES_A_FOLDER
    return f"src/package_{folder // 25}/part_{folder % 25}/module_{number}.py"


def source_text(number, edition=0):
    """About 2 kB, and unlike any other."""
    lines = (f"value_{line} = compute({number}, {line}, 'some words')\n" for line in range(50))
    return f"# Edition {edition}\n" + "".join(lines)


def make_sources(folder, files):
    make_repository(folder, {source_path(number): source_text(number) for number in range(files)})
    git(folder, "config", "gc.auto", "0")
    # Git reads the content of files that are as new as its index, which would slow `git status`.
    time.sleep(1.1)
    assert git(folder, "status", "--porcelain") == ""
