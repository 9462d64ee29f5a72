"""Reaching a host, going on without it, following it through an outage, and naming it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import OUT_OF_REACH, TreadleError
from treadle_engine.contracts.host import Host
from treadle_engine.contracts.host_links import WAITS_FOR_HOST
from treadle_engine.store.store import Store
from treadle_engine.store.transaction import Subject

if TYPE_CHECKING:
    from treadle_engine.work.hosts.service import Hosts

ANY_HOST: Subject = ("hosts", "")
"""Published whenever the state of a host changes."""


async def reached(hosts: "Hosts", name: str) -> Host:
    """For a user's command, which may be the one that started the engine."""
    await hosts.first_try(name)
    return hosts.require(name)


@contextmanager
def if_in_reach() -> Iterator[None]:
    """Leave the block quietly when a host refuses for being out of reach."""
    try:
        yield
    except TreadleError as error:
        if error.code not in OUT_OF_REACH:
            raise


@contextmanager
def without_waiting() -> Iterator[None]:
    """Undoes `waiting_for_host`, for work that holds others up or is made good on reconnect."""
    before = WAITS_FOR_HOST.set(False)
    try:
        yield
    finally:
        WAITS_FOR_HOST.reset(before)


def is_away(hosts: "Hosts", host: str) -> bool:
    """Out of reach, and expected back."""
    return not (hosts.is_online(host) or hosts.is_revoked(host))


async def until_back(store: Store, hosts: "Hosts", host: str) -> None:
    while is_away(hosts, host):
        await store.waiters.wait(ANY_HOST)


async def until_lost(store: Store, hosts: "Hosts", host: str) -> None:
    while hosts.is_online(host):
        await store.waiters.wait(ANY_HOST)


def on_host(host: str) -> str:
    """What follows a thing's name in a sentence, to say where it is."""
    return "" if host == LOCAL_HOST else f" on {host}"


def host_option(host: str) -> str:
    return "" if host == LOCAL_HOST else f" --host {host}"
