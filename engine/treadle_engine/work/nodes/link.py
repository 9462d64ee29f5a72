"""One connection between two engines. Either may ask, whichever of them made it."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from itertools import count
from typing import Any

from pydantic import ValidationError

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Model
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_links import Pipe
from treadle_engine.work.nodes import wire
from treadle_engine.work.tasks import cancel

log = logging.getLogger(__name__)

_FAREWELL_SECONDS = 1
_OPENING = b'{"kind":'


class FellAsleepError(TreadleError):
    def __init__(self) -> None:
        super().__init__(Code.HOST_OFFLINE, "Its engine has stopped.")


def lost(message: str) -> TreadleError:
    return TreadleError(Code.HOST_OFFLINE, message)


class Link:
    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe
        self._unsent: asyncio.Queue[Model] = asyncio.Queue()
        self._numbers = count(1)
        self._asked: dict[int, asyncio.Future[wire.Answer]] = {}
        self._ended: asyncio.Future[TreadleError] = asyncio.get_running_loop().create_future()

    async def say(self, said: Model) -> None:
        await self.pipe.send(said.model_dump_json().encode())

    async def hear(self, *, first: bool = False) -> wire.Said:
        line = await self.pipe.receive()
        # A login shell may print something before Treadle runs.
        while first and _OPENING not in line:
            line = await self.pipe.receive()
        try:
            said = wire.LINE.validate_json(line[line.find(_OPENING) :] if first else line)
        except ValidationError:
            raise lost("It sent something that this Treadle cannot read.") from None
        if isinstance(said, wire.Bye):
            raise TreadleError(said.problem.code, said.problem.message)
        if isinstance(said, wire.Asleep):
            raise FellAsleepError
        return said

    def tell(self, said: Model) -> None:
        """It never waits, so two engines that both write cannot stall each other."""
        self._unsent.put_nowait(said)

    async def ask(self, question: wire.Question) -> wire.Answer:
        """Raises when the link ends first. Silence ends it, and says nothing of the outcome."""
        number = next(self._numbers)
        answer = self._asked[number] = asyncio.Future[wire.Answer]()
        self.tell(question.model_copy(update={"number": number}))
        try:
            first = asyncio.FIRST_COMPLETED
            either: list[asyncio.Future[Any]] = [answer, self._ended]
            await asyncio.wait(either, timeout=limits.NODE_ANSWER_SECONDS, return_when=first)
        finally:
            del self._asked[number]
        if answer.done():
            return answer.result()
        self.end(lost(f"It did not answer within {limits.NODE_ANSWER_SECONDS} seconds."))
        raise self._ended.result()

    def end(self, cause: TreadleError) -> None:
        if not self._ended.done():
            self._ended.set_result(cause)

    async def run(
        self, take: Callable[[wire.Said], None], *duties: Callable[[], Coroutine[Any, Any, None]]
    ) -> TreadleError:
        """Until it ends, or one of its duties fails. Returns the cause."""
        running = [self._read(take), self._write(), *(duty() for duty in duties)]
        tasks = [asyncio.create_task(each) for each in running]
        for task in tasks:
            task.add_done_callback(self._failed)
        try:
            return await asyncio.shield(self._ended)
        finally:
            self.end(lost("This engine has stopped."))
            await cancel(*tasks)

    async def close(self, last_words: Model | None = None) -> None:
        try:
            if last_words:
                with suppress(TreadleError, TimeoutError):
                    async with asyncio.timeout(_FAREWELL_SECONDS):
                        await self.say(last_words)
        finally:
            await self.pipe.close()

    async def _read(self, take: Callable[[wire.Said], None]) -> None:
        while True:
            said = await self.hear()
            if self._ended.done():
                return
            if not isinstance(said, wire.Answer):
                take(said)
            elif (waiting := self._asked.get(said.number)) and not waiting.done():
                waiting.set_result(said)
            # Lines that are already here come without a pause, and each may be a commit.
            await asyncio.sleep(0)

    async def _write(self) -> None:
        while True:
            await self.say(await self._unsent.get())

    def _failed(self, task: asyncio.Task[None]) -> None:
        error = None if task.cancelled() else task.exception()
        if isinstance(error, TreadleError):
            self.end(error)
        elif error:
            log.error("A link to another node failed", exc_info=error)
            self.end(TreadleError(Code.INTERNAL, "The link failed. engine.log has the details."))
