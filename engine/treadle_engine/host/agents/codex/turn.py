"""The turn of one prompt. A thread also tells of earlier turns, and of those that Codex begins."""

import asyncio

from treadle_engine.contracts.events import TurnEnded, TurnStarted
from treadle_engine.host.agents.adapter import Emit


class Turn:
    """Only the reply to the prompt and its echo say which turn it is, and either may come late."""

    def __init__(self, message: str, emit: Emit) -> None:
        self.message = message
        self.begun: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        """Gives the turn's id once Codex has begun it, or None if it never does."""
        self.is_over = False
        self._emit = emit
        self._names: set[str] = set()
        self._started: set[str] = set()
        self._ends: dict[str, TurnEnded] = {}

    def named(self, turn: object) -> None:
        if isinstance(turn, str):
            self._names.add(turn)
            self._report()

    def started(self, turn: object) -> None:
        if isinstance(turn, str):
            self._started.add(turn)
            self._report()

    def completed(self, turn: str, ended: TurnEnded) -> None:
        self._ends.setdefault(turn, ended)
        self._report()

    def end(self, ended: TurnEnded) -> None:
        if not self.is_over:
            self.leave()
            self._emit(ended)

    def leave(self) -> None:
        self.is_over = True
        if not self.begun.done():
            self.begun.set_result(None)

    def _report(self) -> None:
        for turn in self._names & self._started:
            if not self.begun.done():
                self.begun.set_result(turn)
                self._emit(TurnStarted(turn=turn))
        for turn, ended in self._ends.items():
            if turn in self._names:
                self.end(ended)
