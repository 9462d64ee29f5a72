"""Following a host through an outage."""

from collections.abc import Iterator
from contextlib import contextmanager

from treadle_engine.contracts.host_links import WAITS_FOR_HOST
from treadle_engine.store.store import Store
from treadle_engine.store.transaction import Subject
from treadle_engine.work.hosts.service import Hosts

_ANY_HOST: Subject = ("hosts", "")


@contextmanager
def without_waiting() -> Iterator[None]:
    """Undoes `waiting_for_host`, for work that holds others up or is made good on reconnect."""
    before = WAITS_FOR_HOST.set(False)
    try:
        yield
    finally:
        WAITS_FOR_HOST.reset(before)


def is_away(hosts: Hosts, host: str) -> bool:
    """Out of reach, and expected back."""
    return not (hosts.is_online(host) or hosts.is_revoked(host))


async def until_back(store: Store, hosts: Hosts, host: str) -> None:
    while is_away(hosts, host):
        await store.waiters.wait(_ANY_HOST)


async def until_lost(store: Store, hosts: Hosts, host: str) -> None:
    while hosts.is_online(host):
        await store.waiters.wait(_ANY_HOST)
