"""The rows of inboxes, notes and watches."""

from typing import NamedTuple

from treadle_engine.contracts.inbox import WatchOutcome
from treadle_engine.contracts.runs import DeliveryState
from treadle_engine.store.table import Table
from treadle_engine.store.tables import Json


class InboxRow(NamedTuple):
    id: str
    epoch: int
    writers: Json


class NoteRow(NamedTuple):
    ordinal: int
    id: str
    inbox: str
    sender: str
    at: float
    offers: int
    attempt: str | None
    epoch: int | None
    piped: bool
    reply: str | None
    last_state: DeliveryState | None
    orphaned_at: float | None


class WatchRow(NamedTuple):
    ordinal: int
    id: str
    thread: str
    watcher: str
    watched: str
    run: str
    attempt_number: int | None
    outcome: WatchOutcome | None
    notice: str | None


INBOXES = Table("inboxes", InboxRow)
NOTES = Table("notes", NoteRow)
WATCHES = Table("watches", WatchRow)
