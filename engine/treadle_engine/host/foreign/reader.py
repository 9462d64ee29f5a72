"""One agent process that answers questions about its sessions, and ends when none come."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar, cast

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.host.agents.adapter import Adapter
from treadle_engine.host.agents.carrier import Carrier
from treadle_engine.host.agents.history import History

ResultT = TypeVar("ResultT")


class Reader:
    def __init__(self, start: Callable[[], Carrier], title: str) -> None:
        self._start = start
        self._title = title
        self._carrier: Carrier | None = None
        self._history: History | None = None
        self._turns = asyncio.Lock()
        self._resting: asyncio.Task[None] | None = None

    async def ask(self, question: Callable[[History], Awaitable[ResultT]]) -> ResultT:
        try:
            async with asyncio.timeout(limits.FOREIGN_ANSWER_SECONDS), self._turns:
                return await self._ask(question)
        except TimeoutError:
            seconds = limits.FOREIGN_ANSWER_SECONDS
            message = f"{self._title} did not answer within {seconds} seconds. Try again."
            raise TreadleError(Code.TIMEOUT, message) from None

    async def close(self) -> None:
        self._wake()
        await self._end()

    async def _ask(self, question: Callable[[History], Awaitable[ResultT]]) -> ResultT:
        async def put(adapter: Adapter) -> ResultT:
            if self._history is None:
                await cast(History, adapter).greet()
                self._history = cast(History, adapter)
            return await question(self._history)

        self._wake()
        if self._carrier is None or self._carrier.life.done():
            self._history, self._carrier = None, self._start()
        try:
            return await self._carrier.consult(put)
        except asyncio.CancelledError:
            # It may be stuck, or go on with a replay that the next question would be given.
            self._history = None
            raise
        finally:
            if self._history is None or self._history.holds_session:
                await self._end()
            else:
                self._resting = asyncio.create_task(self._rest())

    async def _rest(self) -> None:
        await asyncio.sleep(limits.FOREIGN_READER_SECONDS)
        await self._end()

    def _wake(self) -> None:
        if self._resting is not None:
            self._resting.cancel()

    async def _end(self) -> None:
        carrier, self._carrier, self._history = self._carrier, None, None
        if carrier is not None:
            await carrier.close()
