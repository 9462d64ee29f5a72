"""Durable records a second, from the agents' event queues to the search index."""

import asyncio
import json
import sqlite3
import statistics
import time
from contextlib import closing
from itertools import chain, count, groupby, islice

import pytest

from tests.bench.work_mix import Author
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.store.tables import RECORDS, THREADS
from treadle_engine.threads import search_index

AGENTS = 20
TRIES = 5
ITEMS_A_TURN = 22
ADDED = "SELECT * FROM records WHERE rowid > ? ORDER BY rowid"
RAW_TABLE = """
    CREATE TABLE records (
        thread TEXT, number INTEGER, family TEXT, type TEXT, run TEXT, envelope TEXT,
        PRIMARY KEY (thread, number)
    )
"""


class Agent:
    """One that is in a turn. What it seems to say goes where its adapter would put it."""

    def __init__(self, world, thread, seed):
        self.carrier = world.engine.work.carriers.of_thread(thread).id
        self.queue = world.engine.work.hosts.local._living(self.carrier)._events
        author = Author(seed)
        self.events = chain.from_iterable(author.turn(ITEMS_A_TURN) for _ in count())


# Agents' events are committed twenty times a second, so 10,000 records a second come 500 at once.
# Text that waits together becomes one record, and 40 events then leave about 25.
@pytest.mark.parametrize(
    ("name", "events_a_batch", "commits"),
    [
        ("Durable records a second, with projections", 40, 20),
        ("Durable records a second, one from each of 20 agents in a commit", 1, 200),
    ],
)
async def test_records(world, report, size, tmp_path, name, events_a_batch, commits):
    await world.call("settings.update", working_runs=AGENTS)
    threads = [await world.thread() for _ in range(AGENTS)]
    for thread in threads:
        await world.busy(thread, {"silent": True})
    agents = [Agent(world, thread, seed) for seed, thread in enumerate(threads)]
    await world.engine.work.indexer.catch_up()
    follower = asyncio.create_task(follow_feed(world))
    ours, raw = [], []
    with closing(open_raw(world, tmp_path / "raw.db")) as database:
        for _ in range(TRIES):
            [(before,)] = world.store.db.plain_query("SELECT max(rowid) FROM records")
            seconds = await store(world, agents, events_a_batch, size(commits))
            rows = world.store.db.plain_query(ADDED, before)
            groups = [list(group) for _, group in groupby(rows, key=time_of_commit)]
            assert len(groups) == size(commits)
            assert not world.store.db.count(THREADS, search_index.IS_BEHIND)
            ours.append(len(rows) / seconds)
            raw.append(len(rows) / store_raw(database, groups))
    assert not follower.done()
    follower.cancel()
    baseline = statistics.median(raw)
    report(
        name=name,
        unit="",
        value=statistics.median(ours),
        baseline=baseline,
        baseline_name=f"raw sqlite3, {len(rows) // len(groups)} a commit",
        target=baseline / 10,
        rule="one tenth",
        better="higher",
    )


async def follow_feed(world):
    cursor = None
    while True:
        cursor = (await world.call("feed.read", cursor=cursor, timeout=30)).cursor


async def store(world, agents, events_a_batch, commits):
    work = world.engine.work
    rounds = [
        [list(islice(agent.events, events_a_batch)) for agent in agents] for _ in range(commits)
    ]
    began = time.perf_counter()
    for batches in rounds:
        for agent, events in zip(agents, batches, strict=True):
            for event in events:
                agent.queue.put(event)
        for agent, batch in [(agent, agent.queue.last_batch()) for agent in agents]:
            await work.observer.caught_up(LOCAL_HOST, agent.carrier, batch)
    await work.indexer.catch_up()
    return time.perf_counter() - began


def time_of_commit(row):
    return json.loads(RECORDS.row._make(row).envelope)["at"]


def open_raw(world, path):
    database = sqlite3.connect(path)
    for pragma in ("journal_mode", "synchronous", "wal_autocheckpoint"):
        [(ours,)] = world.store.db.plain_query(f"PRAGMA {pragma}")
        database.execute(f"PRAGMA {pragma} = {ours}")
    database.execute(RAW_TABLE)
    return database


def store_raw(database, groups):
    began = time.perf_counter()
    for group in groups:
        with database:
            database.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)", group)
    return time.perf_counter() - began
