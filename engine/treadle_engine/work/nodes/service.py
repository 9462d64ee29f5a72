"""Every other node, and whether each is in reach. A change publishes `nodes` with its name."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from treadle_engine.client.node_bridge import ring
from treadle_engine.contracts import limits
from treadle_engine.contracts.access import NODE_PREFIX, USER, Actor, Grant, split_address
from treadle_engine.contracts.base import Model, Problem
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.contracts.inbox import AddressCard
from treadle_engine.contracts.nodes import NodeInfo
from treadle_engine.contracts.preflight import Finding
from treadle_engine.delivery import far_notes, outbox
from treadle_engine.delivery.nodes import revoked
from treadle_engine.store.backups import RESTORED_MARK
from treadle_engine.store.clock import moment
from treadle_engine.store.transaction import Subject
from treadle_engine.threads.access_tables import NODES, NodeRow
from treadle_engine.work.nodes import greeting, registry, wire
from treadle_engine.work.nodes.door import Door
from treadle_engine.work.nodes.link import Link, lost
from treadle_engine.work.nodes.peer import Peer

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Nodes:
    def __init__(self, work: "Workshop") -> None:
        self._store = work.store
        self._tasks = work.tasks
        self._ssh = work.hosts.links
        self._peers: dict[str, Peer] = {}
        self.door = Door(work.store.home, lambda link: work.tasks.spawn(self._answer(link)))
        work.store.on_commit.append(self._wake_those_owed)

    def recover(self) -> None:
        """At the start, before any call."""
        if self._store.db.count(NODES):
            with self._store.transaction() as tx:
                outbox.recover(tx, restored=tx.meta(RESTORED_MARK) is not None)
        for node in self._store.db.all(NODES, NODES.c.revoked_at.is_(None)):
            self.keep_linked(node.id)
        ring(self._store.home)

    async def run(self) -> None:
        try:
            await asyncio.Future()
        finally:
            self.door.close()

    def peer(self, name: str) -> Peer:
        if name not in self._peers:
            self._peers[name] = Peer(self._store, self._ssh, name)
        return self._peers[name]

    async def call(self, name: str, way: SshWay, own_name: str | None) -> tuple[Link, wire.Hello]:
        """For a node that is being added."""
        before = self._store.db.find(NODES, name)
        if before is None or before.revoked_at is not None:
            registry.require_room(self._store.db)
        expects = before.identity if before and before.revoked_at is None else None
        return await greeting.call(self._store, self._ssh, way, name, expects, own_name)

    def keep_linked(self, name: str, first: Link | None = None) -> None:
        peer = self.peer(name)
        if way := registry.way_of(self._store.db.get(NODES, name)):
            if peer.calling:
                peer.calling.cancel()
            peer.calling = self._tasks.spawn(peer.begin_calling(way, first))

    def hang_up(self, name: str) -> None:
        # Calling again tells it that it is revoked, and what to do about that.
        self.peer(name).hang_up(lost("Its user has ended the link."))

    def has_errands(self) -> bool:
        """Something is queued that this engine can take there, and so it should stay up."""
        return any(
            peer.calling and peer.state != "blocked" and outbox.count(self._store.db, name)
            for name, peer in self._peers.items()
        )

    def is_out_of_reach(self, name: str) -> bool:
        return name not in self._peers or self._peers[name].cause is not None

    def obstacle(self, name: str, actor: Actor = USER) -> str | None:
        """Why nothing crosses now. How the user's SSH fails is no client's business."""
        node = self._store.db.get(NODES, name)
        cause = self.peer(name).cause if node.revoked_at is None else revoked(name)
        if cause is None:
            return None
        unlinked = f"There is no link to {name}."
        return f"{unlinked} {cause.message}" if actor.kind == "user" else unlinked

    async def describe(self, actor: Actor, address: str) -> AddressCard:
        db = self._store.db
        node = far_notes.require_node(db, actor.id, Grant.DESCRIBE, address)
        peer = self.peer(node.id)
        if peer.state == "asleep":
            peer.want()
        answer = None
        with suppress(TreadleError, TimeoutError):
            if peer.state in ("asleep", "connecting"):
                await asyncio.wait_for(peer.outcome(), limits.NODE_ANSWER_SECONDS)
            if peer.links:
                answer = await peer.links[-1].ask(wire.Describe(address=split_address(address)[0]))
        if answer and answer.refusal:
            raise TreadleError(answer.refusal.code, f"{node.id} says: {answer.refusal.message}")
        if answer and answer.card:
            with self._store.transaction() as tx:
                return far_notes.remember(tx, node, answer.card)
        why = self.obstacle(node.id, actor) or f"{node.id} has not answered."
        return far_notes.last_known(db, node, address, why)

    def info(self, node: NodeRow) -> NodeInfo:
        peer, is_revoked = self.peer(node.id), node.revoked_at is not None
        cause = revoked(node.id) if is_revoked else peer.cause
        return NodeInfo(
            name=node.id,
            address=NODE_PREFIX + node.id,
            way=registry.way_of(node),
            identity=node.identity,
            version=node.version,
            known_as=node.known_as,
            state="revoked" if is_revoked else peer.state,
            since=moment(node.revoked_at or peer.since),
            problem=Finding(code=cause.code, message=cause.message) if cause else None,
            grants=registry.grants_of(self._store.db, node.id),
            queued=outbox.count(self._store.db, node.id),
        )

    def _wake_those_owed(self, subjects: Collection[Subject]) -> None:
        for topic, name in subjects:
            peer = self._peers.get(name) if topic == "nodes" else None
            if peer and peer.state == "asleep" and outbox.count(self._store.db, name):
                peer.want()

    async def _answer(self, link: Link) -> None:
        last_words: Model = wire.Asleep()
        try:
            node = await greeting.answer(self._store, link)
            peer = self.peer(node.id)
            # A laptop that slept leaves its old link open on this side.
            if peer.inbound:
                peer.inbound.end(lost("A newer link from this node has taken its place."))
            peer.inbound = link
            last_words = wire.Bye(problem=Problem.of(await peer.serve(node, link)))
        except TreadleError as error:
            last_words = wire.Bye(problem=Problem.of(error))
        finally:
            await link.close(last_words)
