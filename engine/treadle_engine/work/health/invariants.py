"""What holds in a sound store. Each check yields one sentence for each fault that it finds."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import sqlalchemy as sql

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.health import Invariant, StoreReport
from treadle_engine.contracts.runs import LIVE
from treadle_engine.delivery import outbox, watches
from treadle_engine.store.blobs import RELEASED
from treadle_engine.store.connections import cause_of
from treadle_engine.store.table import one_of
from treadle_engine.store.tables import BLOBS, THREADS
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.refolding import Refolder
from treadle_engine.work.thread_rows import IS_KEPT

Faults = Callable[[Reader], Iterator[str]]

_EXAMPLES = 5
_RESTORE = (
    "Save what matters with `treadle thread export`, then run `treadle shutdown` and "
    "`treadle restore FILE` with a file from the data folder's backups/."
)
# A deleted thread is taken apart in several commits, and nothing holds for it meanwhile.
_KEPT = "(SELECT id FROM threads WHERE deleted_at IS NULL)"
_LIVE = one_of(LIVE)


class Check(NamedTuple):
    name: str
    claim: str
    fix: str
    faults: Faults


def _rows_of(*queries: str) -> Faults:
    def faults(db: Reader) -> Iterator[str]:
        for query in queries:
            yield from (fault for (fault,) in db.stream(sql.text(query)))

    return faults


_integrity = _rows_of(
    "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'",
    """SELECT printf('A row of %s points at a missing row of %s.', "table", parent)
    FROM pragma_foreign_key_check""",
)

_sequences = _rows_of(
    f"""SELECT printf('Thread %s has %d of its %d records.', id, present, due) FROM (
        SELECT id, count(number) AS present, max(ifnull(max(number), 0), narrative_cursor) AS due
        FROM threads LEFT JOIN records ON thread = id WHERE id IN {_KEPT} GROUP BY id
    ) WHERE present != due"""
)

_receipts = _rows_of(
    f"""SELECT printf('Run %s is %s, and has %d receipts.', id, status, receipts) FROM (
        SELECT id, status,
            (SELECT count(*) FROM records WHERE run = runs.id AND family = 'receipt') AS receipts
        FROM runs WHERE thread IN {_KEPT}
    ) WHERE receipts != (status NOT {_LIVE})"""
)

_mirrors = _rows_of(
    """SELECT printf('Record %d of thread %s is filed as something else.', number, thread)
    FROM records WHERE CASE WHEN json_valid(envelope) THEN
        json_array(thread, number, family, type, run)
        != json_extract(envelope, '$.thread', '$.number', '$.family', '$.type', '$.run')
    ELSE 1 END""",
    """SELECT printf('Run %s is %s, but its receipt says %s.', id, status, told) FROM (
        SELECT id, status, json_extract(envelope, '$.body.status') AS told
        FROM runs JOIN records ON records.thread = runs.thread AND records.number = receipt_record
        WHERE json_valid(envelope)
    ) WHERE status != told""",
    f"""SELECT printf('Delivery %s is %s, but its records say %s.', id, state, told) FROM (
        SELECT id, state, ifnull(moved_to, 'pending') AS told FROM deliveries LEFT JOIN (
            SELECT json_extract(envelope, '$.body.delivery') AS delivery,
                json_extract(envelope, '$.body.state') AS moved_to, max(number)
            FROM records WHERE type = 'delivery_moved' AND json_valid(envelope) GROUP BY delivery
        ) ON delivery = id WHERE thread IN {_KEPT}
    ) WHERE state != told""",
)

_deliveries = _rows_of(
    f"""SELECT printf('Delivery %s is still claimed under an earlier engine.', id) FROM deliveries
    WHERE state IN ('claimed', 'dispatching') AND thread IN {_KEPT} AND claim_incarnation
        IS NOT (SELECT CAST(value AS INTEGER) FROM meta WHERE id = 'incarnation')""",
    f"""SELECT printf('Run %s is %s, but its message is %s.', runs.id, status, state)
    FROM runs JOIN deliveries ON deliveries.id = delivery WHERE runs.thread IN {_KEPT} AND (
        status = 'queued' AND state != 'pending'
        OR status NOT {_LIVE} AND state IN ('pending', 'claimed', 'dispatching')
    )""",
)

_owners = _rows_of(
    f"""SELECT printf('Thread %s has outlived its owner.', id) FROM threads
    WHERE deleted_at IS NULL AND owner IS NOT NULL AND owner NOT IN {_KEPT}""",
    """SELECT printf('Thread %s is open, but its owner is archived.', id) FROM threads
    WHERE deleted_at IS NULL AND archived_at IS NULL
        AND owner IN (SELECT id FROM threads WHERE archived_at IS NOT NULL)""",
)

_relays = _rows_of(
    """SELECT printf('Relay %s is %s, but its delivery is %s.', relays.id, status, state)
    FROM relays LEFT JOIN deliveries ON deliveries.id = delivery
    WHERE settled_at IS NULL AND status != 'proposed' AND status IS NOT state""",
    f"""SELECT printf('Relay %s is outstanding, but its run has ended.', relays.id)
    FROM relays JOIN runs ON runs.id = run
    WHERE settled_at IS NULL AND runs.status NOT {_LIVE}""",
    f"""SELECT printf('Relay %s is settled, but still held back.', relays.id)
    FROM relays JOIN deliveries ON deliveries.id = delivery
    WHERE settled_at IS NOT NULL AND kind = 'relay' AND state = 'pending' AND thread IN {_KEPT}""",
    # One that was edited in the queue leaves its answer to its successor.
    f"""SELECT printf('Relay %s has ended, and its source has had no answer.', id) FROM relays
    WHERE intent = 'follow_up' AND admitted_at IS NOT NULL AND settled_at IS NOT NULL
        AND source IN {_KEPT} AND NOT (status = 'cancelled' AND successor IS NOT NULL)
        AND NOT EXISTS (SELECT 1 FROM posts WHERE posts.id = answer_note)""",
)


def _blobs(db: Reader) -> Iterator[str]:
    for (digest,) in db.query(sql.select(BLOBS.c.id).where(BLOBS.c.holder != RELEASED).distinct()):
        if not db.blobs.is_sound(digest):
            yield f"{db.blobs.path(digest)} is missing or damaged."


def _notices(db: Reader) -> Iterator[str]:
    for watch in watches.due(db):
        yield f"Run {watch.run} has ended, and {watch.watcher} has had no notice."


def _projections(db: Reader) -> Iterator[str]:
    with closing(Refolder(db)) as refolder:
        for thread in db.all(THREADS, IS_KEPT):
            try:
                if differences := refolder.compare(db, thread):
                    part = (
                        "narrative" if differences.items or differences.cursor else "search index"
                    )
                    yield f"The {part} of thread {thread.id} is not what its records say."
            except TreadleError as error:
                yield f"Thread {thread.id} cannot be rebuilt. {error.message}"


CHECKS = (
    Check("integrity", "The database file is intact", _RESTORE, _integrity),
    Check("sequences", "No thread's records have a gap", _RESTORE, _sequences),
    Check("receipts", "Each ended run has one receipt", _RESTORE, _receipts),
    Check("mirrors", "Columns agree with the records", _RESTORE, _mirrors),
    Check("blobs", "Large bodies and attachments are intact", _RESTORE, _blobs),
    Check(
        "projections",
        "Narrative and search equal a rebuild",
        "Run `treadle rebuild`.",
        _projections,
    ),
    Check(
        "deliveries",
        "No delivery is stuck",
        "Run `treadle shutdown`: the next start settles claims. If this stays, restore a backup.",
        _deliveries,
    ),
    Check(
        "notices",
        "No watcher is owed a notice",
        "Run `treadle shutdown`: the next start writes them.",
        _notices,
    ),
    Check("outbox", "Each message for another node can go", _RESTORE, outbox.faults),
    Check("relays", "Each relay's receipt is true, and its answer returned", _RESTORE, _relays),
    Check(
        "owners",
        "Owned threads follow their owners",
        "Run `treadle thread archive` or `treadle thread delete` on each of these.",
        _owners,
    ),
)


def check_store(db: Reader) -> StoreReport:
    """Slow: it reads every page, record and blob."""
    invariants = [_judge(db, check) for check in CHECKS]
    return StoreReport(sound=not any(each.faults for each in invariants), invariants=invariants)


def _judge(db: Reader, check: Check) -> Invariant:
    fix = check.fix
    try:
        faults = check.faults(db)
        examples = list(islice(faults, _EXAMPLES))
        count = len(examples) + sum(1 for _ in faults)
    except (sql.exc.DatabaseError, sqlite3.DatabaseError) as error:
        examples, count, fix = [f"The store cannot be read: {cause_of(error)}."], 1, _RESTORE
    return Invariant(
        name=check.name,
        claim=check.claim,
        faults=count,
        examples=examples,
        fix=fix if count else None,
    )
