"""What this engine does with another node's words, and what it tells that node of its notes."""

import asyncio
from collections.abc import Collection, Iterable

from treadle_engine.contracts.access import NODE_PREFIX, Grant
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.inbox import AddressCard, SendNote
from treadle_engine.delivery import arrivals, far_notes, inbox
from treadle_engine.delivery.node_tables import OPEN_FATES, Fate
from treadle_engine.store.store import Store
from treadle_engine.store.transaction import Subject
from treadle_engine.threads import access
from treadle_engine.threads.access_tables import NodeRow
from treadle_engine.work import findings
from treadle_engine.work.nodes import wire
from treadle_engine.work.nodes.link import Link, lost

# These are no verdict on a note. They end the link, and the note comes again.
PASSING = (Code.STORE_FAILED, Code.DISK_LOW, Code.INTERNAL, Code.ENGINE_UNAVAILABLE)
_GATHER_SECONDS = 0.2


class Reception:
    def __init__(self, store: Store, node: NodeRow, link: Link) -> None:
        self._store = store
        self._node = node
        self._link = link
        self._sender = NODE_PREFIX + node.id
        self._told: dict[str, Fate] = {}
        """Of each open note, by the id that the node gave it."""
        self._threads: set[str] = set()

    def take(self, said: wire.Said) -> None:
        if isinstance(said, wire.News):
            self._hear(said)
        elif isinstance(said, wire.Question):
            try:
                answer = wire.Answer(number=said.number, card=self._answer(said))
            except TreadleError as error:
                if error.code in PASSING:
                    raise
                answer = wire.Answer(number=said.number, refusal=Problem.of(error))
            self._link.tell(answer)
            if isinstance(said, wire.Leave) and not answer.refusal:
                self._told[said.note] = "unread"
                self._report([said.note])
        else:
            raise lost("It greeted this node twice.")

    async def keep_informed(self) -> None:
        changed = asyncio.Event()

        def committed(subjects: Collection[Subject]) -> None:
            for topic, subject in subjects:
                if (topic == "thread" and subject in self._threads) or subject == self._sender:
                    changed.set()

        self._store.on_commit.append(committed)
        try:
            while True:
                self._threads.clear()
                self._report(list(self._told))
                await changed.wait()
                # One look covers a burst of commits, such as a whole outbox arriving.
                await asyncio.sleep(_GATHER_SECONDS)
                changed.clear()
        finally:
            self._store.on_commit.remove(committed)

    def _answer(self, question: wire.Question) -> AddressCard | None:
        if isinstance(question, wire.Describe):
            return inbox.describe(self._store.db, self._sender, question.address)
        if isinstance(question, wire.Leave):
            return self._admit(question)
        if isinstance(question, wire.Reply):
            with self._store.transaction() as tx:
                far_notes.hear_reply(tx, self._node, question.note, question.text)
        elif isinstance(question, wire.Follow):
            self._report(question.notes)
        return None

    def _admit(self, left: wire.Leave) -> AddressCard | None:
        store = self._store
        findings.require_disk_room(store)
        given = left.model_dump(include={"address", "project", "epoch", "text", "allow_secret"})
        with store.transaction() as tx:
            arrivals.admit(tx, self._node, left.note, SendNote(node=tx.meta("node"), **given))
            may_describe = access.has_grant(tx, self._sender, Grant.DESCRIBE, left.address)
            if may_describe and access.is_known(tx, left.address):
                return inbox.describe(tx, self._sender, left.address)
        return None

    def _hear(self, news: wire.News) -> None:
        with self._store.transaction() as tx:
            if news.reply is None:
                far_notes.hear_fate(tx, self._node, news.note, news.fate)
            elif far_notes.awaits_word(tx, self._node, news.note):
                far_notes.hear_reply(tx, self._node, news.note, news.reply)

    def _report(self, origins: Iterable[str]) -> None:
        db = self._store.db
        for origin in origins:
            told = self._told.pop(origin, None)
            note = arrivals.find(db, self._node, origin)
            fate, reply = arrivals.standing_of(db, origin, note) if note else (None, None)
            if fate is None or fate != told:
                self._link.tell(wire.News(note=origin, fate=fate, reply=reply))
            if note and fate in OPEN_FATES:
                self._told[origin] = fate
                self._threads.add(note.inbox)
