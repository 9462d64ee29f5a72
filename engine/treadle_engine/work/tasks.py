"""Background work that is never forgotten: a failure is logged, and closing ends it all."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from treadle_engine.contracts.errors import TreadleError

log = logging.getLogger(__name__)

ResultT = TypeVar("ResultT")


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, ResultT]) -> asyncio.Task[ResultT]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def close(self) -> None:
        while self._running:
            await cancel(*self._running)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, TreadleError):
            log.info("Refused: %s", error.message)
        elif error:
            log.error("Background work failed", exc_info=error)


async def cancel(*tasks: asyncio.Task[Any]) -> None:
    """Cancel tasks, and wait for their clean-up."""
    for task in tasks:
        # A second cancellation would cut that clean-up short.
        if not task.cancelling():
            task.cancel()
    if tasks:
        await asyncio.wait(tasks)
