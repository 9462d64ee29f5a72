"""Events are stored many at once. That changes what it costs, and nothing else."""

import json
from contextlib import contextmanager

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from treadle_engine.contracts import events
from treadle_engine.contracts.evidence import Usage
from treadle_engine.contracts.host import EventBatch
from treadle_engine.store.tables import RECORDS, THREADS
from treadle_engine.store.transaction import new_id
from treadle_engine.threads import journal, narrative, records, search_index
from treadle_engine.threads.items import read_text

names = st.sampled_from(["a", "b"])
channels = st.sampled_from(["message", "output"])
texts = st.builds(str.__mul__, st.text(max_size=3), st.sampled_from([1, 1, 3000, 8192]))
observations = st.one_of(
    st.builds(events.TextAdded, item=names, channel=channels, text=texts, replace=st.booleans()),
    st.builds(events.ToolUpdated, item=names, title=st.none() | names, at=st.floats(0, 2e9)),
    st.builds(events.NoteAdded, level=st.just("info"), text=texts, item=st.none() | names),
)


@pytest.fixture
async def thread(world):
    return await world.thread()


@pytest.fixture
async def carriers(world):
    threads = [await world.thread() for _ in range(2)]
    for thread in threads:
        await world.do(thread, "hello")
    return [world.engine.work.carriers.of_thread(thread) for thread in threads]


def said(text, item="late"):
    return events.TextAdded(item=item, channel="message", text=text)


def commit(world, carriers, *said_by_each):
    batches = [
        EventBatch(carrier=carrier.id, number=carrier.fence.checkpoint + 1, events=own)
        for carrier, own in zip(carriers, said_by_each, strict=True)
    ]
    world.engine.work.observer.commit("local", batches)


@contextmanager
def statements(world):
    run = []
    world.store._driver.set_trace_callback(run.append)
    yield run
    world.store._driver.set_trace_callback(None)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(observations, min_size=1, max_size=5), min_size=1, max_size=3))
async def test_batches_give_the_items_that_single_records_give(world, thread, batches):
    together, singly = new_id(), new_id()
    with world.store.transaction() as tx:
        for run in (together, singly):
            start = journal.next_number(tx, thread) - 1
            for batch in batches:
                for part in [batch] if run == together else [[event] for event in batch]:
                    journal.append_all(tx, thread, part, run=run, origin="stream")
            rows, _ = narrative.changed_rows(tx, tx.get(THREADS, thread), start, 100)
            items = [
                (row.kind, row.version - start, row.fields, read_text(tx, row)) for row in rows
            ]
            if run == together:
                expected = items
        assert items == expected
        for row in tx.all(RECORDS, RECORDS.c.run == together):
            assert row.envelope == records.canonical(json.loads(row.envelope))


async def test_all_agents_share_a_commit_and_a_streamed_batch_costs_ten_statements(world, carriers):
    commit(world, carriers, [said("a")], [said("b")])
    with statements(world) as run:
        commit(world, carriers, [said("c")], [said("d")])
    assert run.count("COMMIT") == 1
    # A statement is traced again for each trigger or foreign key action that it sets off.
    assert len(set(run)) <= 3 + 10 * len(carriers)
    assert [(await world.items(each.thread))[-1].text for each in carriers] == ["ac", "bd"]


async def test_an_item_is_written_once_however_many_of_a_batch_touch_it(world, carriers):
    call = [
        events.ToolUpdated(item="call", title="ls", status="running"),
        events.TextAdded(item="call", channel="output", text="out"),
        events.ToolUpdated(item="call", status="completed"),
    ]
    with statements(world) as run:
        commit(world, carriers[:1], call)
    assert sum(each.startswith(("INSERT INTO items ", "UPDATE items ")) for each in run) == 1
    item = (await world.items(carriers[0].thread))[-1]
    assert (item.title, item.text, item.status) == ("ls", "out", "completed")


@pytest.mark.logs_error("could not be stored")
async def test_a_batch_that_cannot_be_stored_takes_no_other_with_it(world, carriers):
    unstorable = events.TextAdded.model_construct(item="x", channel="message", text="\ud800")
    commit(world, carriers, [said("lost"), unstorable], [said("kept")])
    last = [(await world.items(each.thread, "message"))[-1].text for each in carriers]
    assert last == ["ok", "kept"]
    assert world.engine.work.carriers.serving() == carriers[1:]


async def test_usage_reaches_the_feed_and_wakes_no_worker(world, carriers):
    thread, cursor, heard = carriers[0].thread, (await world.call("feed.read")).cursor, []
    world.store.on_commit.append(heard.extend)
    commit(world, carriers[:1], [events.UsageUpdated(usage=Usage(input_tokens=7))])
    assert heard == [("narrative", thread)]
    page = await world.call("feed.read", cursor=cursor)
    assert ("thread", thread) in [(entry.topic, entry.id) for entry in page.items]


async def test_the_index_takes_many_threads_in_a_commit_but_few_items(world, carriers, monkeypatch):
    indexer = world.engine.work.indexer
    with statements(world) as run:
        await indexer.catch_up()
    assert run.count("COMMIT") <= 1
    monkeypatch.setattr(search_index, "BATCH_ITEMS", 4)
    commit(world, carriers, *[[said(f"word{n}", str(n)) for n in range(6)]] * 2)
    with statements(world) as run:
        await indexer.catch_up()
    assert run.count("COMMIT") >= 3
    assert not world.store.db.count(THREADS, search_index.IS_BEHIND)
    assert len((await world.call("thread.search", query="word")).items) == 12
