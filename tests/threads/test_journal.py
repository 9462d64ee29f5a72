import json
import sqlite3
from itertools import combinations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.fake_agent import fake_script
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.events import TextAdded, UnknownEvent
from treadle_engine.contracts.host import EventBatch
from treadle_engine.store.tables import ITEMS, RECORDS, RUNS
from treadle_engine.store.transaction import new_id
from treadle_engine.threads import attempts, journal, narrative, records
from treadle_engine.threads.items import CHUNK_CHARS, read_slice

pieces = st.tuples(
    st.text(max_size=5), st.sampled_from([1, 1, 4096, 8191, 8192, 70_000]), st.booleans()
)


@pytest.fixture
async def thread(world):
    return await world.thread()


def said(text, item="late", **fields):
    return TextAdded(item=item, channel="message", text=text, **fields)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(pieces, min_size=1, max_size=4))
async def test_streamed_text_reads_back_whole_however_it_was_cut(world, thread, steps):
    item, expected = new_id(), ""
    with world.store.transaction() as tx:
        for text, times, replace in steps:
            number = journal.append(tx, thread, said(text * times, item, replace=replace))
            assert journal.read(tx, thread, number, TextAdded).body.text == text * times
            expected = text * times if replace else expected + text * times
    read = narrative.read_item(world.store.db, thread, f"None/message/{item}")
    assert (read.text, read.text_length) == (expected, len(expected))


async def test_any_slice_reads_across_chunks_and_the_tail(world, thread):
    for length in (CHUNK_CHARS - 1, 2 * CHUNK_CHARS, 2 * CHUNK_CHARS + 2):
        text = "".join(chr(0x100 + place % 251) for place in range(length))
        with world.store.transaction() as tx:
            journal.append(tx, thread, said(text, replace=True))
        row = world.store.db.get(ITEMS, thread, "None/message/late")
        edges = [edge + step for edge in range(0, length + 2, CHUNK_CHARS) for step in (-1, 0, 1)]
        for start, end in combinations([edge for edge in edges if 0 <= edge <= length], 2):
            assert read_slice(world.store.db, row, start, end) == text[start:end]


async def test_the_envelope_is_canonical_and_the_columns_mirror_it(world, thread):
    await world.do(thread, "x" * limits.INLINE_BODY_BYTES)
    rows = world.store.db.all(RECORDS, order=RECORDS.c.number)
    for row in rows:
        envelope = json.loads(row.envelope)
        assert row[:5] == tuple(envelope.get(name) for name in row._fields[:5])
        record = records.decode(row.envelope, world.store.db.blobs.read)
        assert records.encode(record, world.store.db.blobs.write) == row.envelope
        assert record.origin == "stream" or row.family != "observation"
    families = {"message", "observation", "run", "attempt", "turn", "receipt", "control"}
    assert {row.family for row in rows} == families
    assert [row.type for row in rows if "blob" in json.loads(row.envelope)] == ["user_message"]
    with pytest.raises(sqlite3.IntegrityError, match="never change"):
        world.store._driver.execute("UPDATE records SET envelope = ''")


def test_a_record_of_an_unknown_type_is_kept_and_shown():
    envelope = {"thread": "t", "number": 1, "at": 0, "actor": "a", "type": "new", "body": {"x": 1}}
    assert records.decode(json.dumps(envelope), None).body == UnknownEvent(
        name="new", body='{"x":1}'
    )


async def test_a_replayed_batch_adds_nothing_and_an_old_epoch_is_refused(world, thread):
    run = await world.do(thread, "hello")
    observer, carrier = world.engine.work.observer, world.engine.work.carriers.of_thread(thread)
    stale = carrier.fence
    batch = EventBatch(carrier=carrier.id, number=stale.checkpoint + 1, events=[said("once")])
    observer.commit("local", [batch, batch])
    observer.commit("local", [batch])
    forged = EventBatch(carrier=carrier.id, number=batch.number + 1, events=[said("forged")])
    observer.commit("another-host", [forged])
    assert (await world.items(thread))[-1].text == "once"

    with world.store.transaction() as tx:
        with pytest.raises(TreadleError, match="checkpoint has moved"):
            attempts.advance(tx, stale, batch.number + 1)
        attempts.start_attempt(tx, tx.get(RUNS, run.id), "another carrier")
    observer.commit("local", [batch.model_copy(update={"number": batch.number + 1})])
    assert (await world.items(thread))[-1].text == "once"


async def test_streamed_text_is_coalesced_and_the_store_grows_with_the_text(world, thread):
    run = await world.do(thread, fake_script({"flood": 20_000, "text": "0123456789"}))
    assert run.answer == "0123456789" * 20_000
    assert world.store.db.count(RECORDS) < 2_000
    [(pages,)] = world.store._driver.execute("PRAGMA page_count")
    assert pages * 4096 < 10 * len(run.answer)


async def test_pages_go_both_ways_and_changes_follow_a_version(world, thread, monkeypatch):
    with world.store.transaction() as tx:
        for number in range(25):
            journal.append(tx, thread, said(f"text {number:02}", str(number)))

    def numbers(page):
        return [int(item.text[5:]) for item in page.items]

    newest = await world.call("thread.read", thread=thread, limit=10)
    older = await world.call("thread.read", thread=thread, limit=20, cursor=newest.next_cursor)
    forward = await world.call("thread.read", thread=thread, limit=2, after=older.items[0].position)
    assert numbers(older) + numbers(newest) == list(range(25))
    assert (older.next_cursor, older.has_newer, newest.has_newer) == (None, True, False)
    assert numbers(forward) == [1, 2]

    with world.store.transaction() as tx:
        for item in ("7", "3", "9"):
            journal.append(tx, thread, said("0", item))
    monkeypatch.setattr(limits, "PAGE_ITEMS", 2)
    first = await world.call("thread.read_since", thread=thread, since=newest.version)
    rest = await world.call("thread.read_since", thread=thread, since=first.version, max_text=7)
    assert (numbers(first), first.more, numbers(rest), rest.more) == ([30, 70], True, [9], False)
    assert rest.items[0].text_length == 8
