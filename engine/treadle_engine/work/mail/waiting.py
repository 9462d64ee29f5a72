"""A wait that looks once, again after each commit that concerns it, and once more at the end."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from treadle_engine.store.tables import SubscriptionRow
from treadle_engine.store.transaction import Subject
from treadle_engine.work.operations.call import Call

FoundT = TypeVar("FoundT")


async def until_found(
    call: Call,
    look: Callable[[], FoundT | None],
    seconds: float,
    followed: Sequence[SubscriptionRow] = (),
) -> FoundT | None:
    subjects: list[Subject] = [("mail", call.actor.id)]
    for row in followed:
        subjects += [("narrative", row.thread), ("thread", row.thread)]
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while (found := look()) is None:
                await call.work.store.waiters.wait(*subjects)
            return found
    return look()
