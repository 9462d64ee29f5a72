"""A call's wait for the store to change, which simply ends when its time is up."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from treadle_engine.store.store import Store
from treadle_engine.store.transaction import Subject


async def until(
    store: Store, holds: Callable[[], object], seconds: float, *subjects: Subject
) -> None:
    """Looks once, and again after each commit that publishes one of the subjects."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not holds():
                await store.waiters.wait(*subjects)
