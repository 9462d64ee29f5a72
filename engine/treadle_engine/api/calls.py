"""The calls in flight, and what becomes of each when its caller leaves or the server stops."""

import asyncio
from collections import Counter
from typing import Any

from treadle_engine.api.refusals import stopping
from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import Operation, ReplyT, RequestT, Service, may_wait


class Calls:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._waits: set[asyncio.Task[Any]] = set()
        self._work: set[asyncio.Task[Any]] = set()
        self._waiting: Counter[str] = Counter()
        self._closed = False

    async def call(
        self, actor: Actor, operation: Operation[RequestT, ReplyT], request: RequestT
    ) -> ReplyT:
        if self._closed:
            raise stopping()
        waits = may_wait(request)
        if waits and self._waiting[actor.id] >= limits.WAITERS:
            message = (
                f"A caller may have at most {limits.WAITERS:,} calls waiting at once. "
                "Let some end, or wait for several things with one feed."
            )
            raise TreadleError(Code.LIMIT, message)
        task = asyncio.create_task(self._service.call(actor, operation, request))
        # A wait can be cut short. Any other call runs to its end.
        (self._waits if waits else self._work).add(task)
        task.add_done_callback(self._forget)
        self._waiting[actor.id] += waits
        try:
            await asyncio.wait([task])
        finally:
            self._waiting[actor.id] -= waits
            if waits:
                task.cancel()
        if task.cancelled():
            raise stopping()
        return task.result()

    async def close(self, grace: float) -> None:
        """End the waits now, and the other calls once they have had `grace` seconds."""
        self._closed = True
        for task in self._waits:
            task.cancel()
        if tasks := self._waits | self._work:
            _, late = await asyncio.wait(tasks, timeout=grace)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._waits.discard(task)
        self._work.discard(task)
        if not task.cancelled():
            # A refusal whose caller has left is not worth asyncio's report of a lost error.
            task.exception()
