"""Reaching a host, going on without it, and naming it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import OUT_OF_REACH, TreadleError
from treadle_engine.contracts.host import Host

if TYPE_CHECKING:
    from treadle_engine.work.hosts.service import Hosts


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


def on_host(host: str) -> str:
    """What follows a thing's name in a sentence, to say where it is."""
    return "" if host == LOCAL_HOST else f" on {host}"


def host_option(host: str) -> str:
    return "" if host == LOCAL_HOST else f" --host {host}"
