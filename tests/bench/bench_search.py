"""Searching a large store over the HTTP API, beside the same query put straight to its index."""

import sqlite3
import time
from contextlib import closing

import pytest

from tests.bench.timing import median_ms, timed
from tests.bench.work_mix import WORDS
from tests.support.repositories import make_repository

TRIES = 9
HITS = 50
RARE = WORDS[10_000]
RAW = "SELECT rowid FROM search_text WHERE search_text MATCH ? ORDER BY rowid DESC LIMIT ?"
# What is typed, and what FTS5 is asked. A space after a word says that it is finished.
QUERIES = {
    "a common word": (f"{WORDS[0]} ", WORDS[0]),
    "a rare word": (f"{RARE} ", RARE),
    "two words": (f"{WORDS[3]} {WORDS[300]} ", f"{WORDS[3]} {WORDS[300]}"),
    "a prefix": (WORDS[0][:3], f"{WORDS[0][:3]}*"),
}


@pytest.fixture
async def world(idle_world, large_store):
    large_store.copy_to(idle_world.home)
    await idle_world.start_process()
    yield idle_world
    # Or else the whole store would be checked, which takes minutes.
    await idle_world.kill_process()


async def test_search(world, large_store, report):
    busy = (await world.call("thread.show", thread=large_store.long_thread)).project
    # It has no hits at all, so no search in it can stop early.
    quiet = (await world.call("project.add", path=str(make_repository(world.workspace)))).id
    await world.call("thread.new", project=quiet, agent="fake", title="Nothing yet")
    [path] = world.home.glob("*.db")
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as index:
        for name, projects in (("", [None]), (", in one project", [busy, quiet])):
            figures = [
                (*await compare(world, index, kind, project, finds=project != quiet), kind)
                for kind in QUERIES
                for project in projects
            ]
            ours, raw, kind = max(figures, key=lambda figure: figure[0] - figure[1])
            report(
                name=f"Search of {large_store.records:,} records{name} (the worst: {kind})",
                unit="ms",
                value=ours,
                baseline=raw,
                baseline_name="raw FTS5, newest first",
                target=raw + 30,
                rule="that plus 30 ms",
            )
    for thread, items in (
        (large_store.short_thread, large_store.short_items),
        (large_store.long_thread, large_store.long_items),
    ):
        for word in (WORDS[0], RARE):
            seconds, _ = await timed(world.call("thread.find", thread=thread, text=word))
            print(f"Find “{word}” in a thread of {items:,} items: {seconds * 1000:.0f} ms")


async def compare(world, index, kind, project, *, finds):
    typed, match = QUERIES[kind]
    ours, raw = [], []
    for _ in range(TRIES):
        began = time.monotonic()
        rows = index.execute(RAW, (match, HITS)).fetchall()
        raw.append(time.monotonic() - began)
        search = world.call("thread.search", query=typed, project=project, limit=HITS)
        seconds, page = await timed(search)
        ours.append(seconds)
    assert rows
    assert all(hit.marks and project in (None, hit.project) for hit in page.items)
    assert len(page.items) == len(rows) if project is None else finds or not page.items
    print(f"{kind}, {len(page.items)} hits: {median_ms(ours):.1f} ms, raw {median_ms(raw):.1f}")
    return median_ms(ours), median_ms(raw)
