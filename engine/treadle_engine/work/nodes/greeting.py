"""The first line each way, after which each engine knows which node the other is."""

import asyncio
import re
import socket
from functools import cache
from importlib import metadata

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_links import Links
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.store.store import Store
from treadle_engine.threads.access_tables import NodeRow
from treadle_engine.work.nodes import registry
from treadle_engine.work.nodes.link import Link, lost
from treadle_engine.work.nodes.wire import Hello


@cache
def own_version() -> str:
    return metadata.version("treadle")


async def call(
    store: Store, links: Links, way: SshWay, name: str, expects: str | None, own_name: str | None
) -> tuple[Link, Hello]:
    machine = re.search(r"\w[\w-]{0,63}", socket.gethostname())
    hello = Hello(
        version=own_version(),
        identity=store.db.meta("node") or "",
        name=own_name or (machine[0] if machine else "node"),
        expects=expects,
        known_as=name,
    )
    link = Link(await links.pipe(way, ["node", "link"]))
    try:
        await link.say(hello)
        return link, await _hear_hello(link)
    except BaseException:
        await link.close()
        raise


async def answer(store: Store, link: Link) -> NodeRow:
    """Its refusals are worded for the user of the node that has called."""
    hello, identity = await _hear_hello(link), store.db.meta("node") or ""
    if hello.expects not in (None, identity):
        message = (
            "Another engine answers there than the one that was linked. If its data folder was "
            f"replaced, run `treadle node remove {hello.known_as}` and add it again."
        )
        raise TreadleError(Code.HOST_CHANGED, message)
    if hello.version != own_version():
        message = (
            f"It runs Treadle {own_version()}, and this is {hello.version}. "
            "Install the same version on both, and restart their engines."
        )
        raise TreadleError(Code.VERSION_MISMATCH, message)
    if hello.identity == identity:
        message = "That is this very node, or one that was restored from a backup of it."
        raise TreadleError(Code.CONFLICT, message)
    with store.transaction() as tx:
        node = registry.record_caller(tx, hello)
    # Not awaited, so that the node cannot be revoked before its link is on record.
    link.tell(Hello(version=own_version(), identity=identity, name=node.id))
    return node


async def _hear_hello(link: Link) -> Hello:
    try:
        async with asyncio.timeout(limits.NODE_GREETING_SECONDS):
            said = await link.hear(first=True)
    except TimeoutError:
        raise lost(f"It did not answer within {limits.NODE_GREETING_SECONDS} seconds.") from None
    if not isinstance(said, Hello):
        raise lost("It did not say which node it is.")
    return said
