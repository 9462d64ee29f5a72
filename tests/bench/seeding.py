"""A data folder after long use, written by the engine's own code and kept between benchmarks."""

import asyncio
import fcntl
import hashlib
import json
import shutil
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import pytest

import treadle_engine
from tests.bench import work_mix
from tests.support import fake_agent
from tests.support.repositories import make_repository
from tests.support.world import World
from treadle_engine.contracts import events
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.threads import NewThread
from treadle_engine.delivery import deliveries
from treadle_engine.store.tables import ATTEMPTS, ITEMS, RECORDS, RUNS, THREADS
from treadle_engine.store.transaction import new_id
from treadle_engine.threads import attempts, reading, runs, search_index
from treadle_engine.threads.records import RunEnded, RunStarted
from treadle_engine.work import admission, ending, projects, thread_settings

CACHE = Path(__file__).parents[2] / ".cache/bench"
SCHEMA = Path(treadle_engine.__file__).parent / "store/schema"

PROJECTS = 8
SHORT_ITEMS = 100
ITEMS_A_RUN = 25
# The request, the run's header and its evidence.
OWN_ITEMS = 3
UNREAD_THREADS = 5


@dataclass(frozen=True)
class LargeStore:
    """Its threads use the fake agent. `work_mix.WORDS` are their words, the commonest first."""

    folder: str
    threads: int
    records: int
    long_thread: str
    long_items: int
    short_thread: str
    short_items: int

    def copy_to(self, home):
        """Makes `home` a data folder of your own, whose daily backup is not due."""
        source = Path(self.folder, "home")
        shutil.copytree(source, home, copy_function=shutil.copy, dirs_exist_ok=True)
        return home


@pytest.fixture(scope="session")
def large_store(size):
    wanted = size(1000), size(1_000_000), size(100_000)
    sources = (*sorted(SCHEMA.glob("*.sql")), Path(__file__), Path(work_mix.__file__))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    folder = CACHE / f"{wanted[1]}-{digest[:12]}"
    facts = folder / "facts.json"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{wanted[1]}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not facts.exists():
            for outdated in CACHE.glob(f"{wanted[1]}-*"):
                shutil.rmtree(outdated)
            print(f"\nSeeding {wanted[1]:,} records, once.", file=sys.stderr)
            facts.write_text(json.dumps(asdict(asyncio.run(seed(folder, *wanted)))))
        return LargeStore(**json.loads(facts.read_text()))


async def seed(folder, threads, records, long_items):
    world = World(folder / "home", folder)
    await world.start()
    try:
        await world.call("agent.add", name="fake", protocol="acp", command=fake_agent.COMMAND)
        paths = [make_repository(folder / f"project-{number}") for number in range(PROJECTS)]
        added = [(await world.call("project.add", path=str(path))).id for path in paths]
        long, short = History(world.engine.work, added).write(threads, records, long_items)
        await world.engine.work.indexer.catch_up()
        db = world.store.db
        assert not db.count(THREADS, search_index.IS_BEHIND)
        return LargeStore(
            folder=str(folder),
            threads=db.count(THREADS),
            records=db.count(RECORDS),
            long_thread=long,
            long_items=db.count(ITEMS, ITEMS.c.thread == long),
            short_thread=short,
            short_items=db.count(ITEMS, ITEMS.c.thread == short),
        )
    finally:
        await world.stop()


class History:
    """Takes runs through the steps that the engine takes them through, with no agent started."""

    def __init__(self, work, project_ids):
        self.work = work
        self.projects = project_ids
        self.author = work_mix.Author(seed=1)

    def write(self, threads, records, long_items):
        """Returns the long thread, which grows all along, and the short one."""
        others, written, long_runs = threads - 2, 0, 0
        with self.work.store.transaction() as tx:
            long = self.new_thread(tx, "The long thread")
        for count in range(1, others + 1):
            with self.work.store.transaction() as tx:
                while long_runs < long_items // ITEMS_A_RUN * count // others:
                    written += self.run(tx, long)
                    long_runs += 1
                thread = self.new_thread(tx)
                written += self.run(tx, thread)
                while written < records * count // others:
                    written += self.run(tx, thread)
                if count <= others - UNREAD_THREADS:
                    reading.mark_read(tx, tx.get(THREADS, thread), None)
        with self.work.store.transaction() as tx:
            short = self.new_thread(tx, "The short thread")
            for _ in range(SHORT_ITEMS // ITEMS_A_RUN):
                self.run(tx, short)
            for thread in (long, short):
                reading.mark_read(tx, tx.get(THREADS, thread), None)
        return long, short

    def new_thread(self, tx, title=None):
        project = self.author.random.choice(self.projects)
        request = NewThread(project=project, title=title)
        environment = projects.first_source(tx, project).id
        return thread_settings.create_thread(tx, request, "fake", environment, USER)

    def run(self, tx, thread):
        """Returns how many records it made."""
        before = tx.get(THREADS, thread)
        content = deliveries.Content(f"{self.author.words(6, 40).capitalize()}.")
        run = tx.get(RUNS, admission.admit_run(tx, thread, content, USER))
        deliveries.claim(tx, [run.delivery])
        number = runs.next_number(tx, run)
        runs.start(tx, run, RunStarted(number=number, agent="fake", authority=before.authority))
        attempt = tx.get(ATTEMPTS, attempts.start_attempt(tx, run, new_id()).attempt)
        deliveries.commit_intent(tx, run.delivery)
        runs.move(tx, run, "running")
        turn = (
            events.MessageArrived(message=run.delivery),
            *self.author.turn(ITEMS_A_RUN - OWN_ITEMS),
            events.TurnEnded(outcome="succeeded"),
        )
        self.work.observer.record(tx, attempt, turn, "stream")
        ending.end_turn(tx, tx.get(RUNS, run.id), "succeeded")
        changes = [self.author.change() for _ in range(self.author.random.randint(0, 4))]
        ending.write_receipt(tx, run, RunEnded(status="succeeded", changes=changes))
        return tx.get(THREADS, thread).narrative_cursor - before.narrative_cursor
