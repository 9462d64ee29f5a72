"""What a carrier keeps of the turn at work: its open requests, its tool calls and its times."""

import asyncio
import time
from dataclasses import dataclass, field

from treadle_engine.contracts.events import ApprovalAsked, QuestionAsked, TurnEnded, TurnSpan


@dataclass
class LiveTurn:
    began: float = field(default_factory=time.time)
    asks: dict[str, str | None] = field(default_factory=dict)
    """The open requests, each with the tool call that it is about."""
    waiting_since: float = 0
    waited: float = 0
    allowed_at: dict[str, float] = field(default_factory=dict)
    running_tools: dict[str, None] = field(default_factory=dict)
    stopping: asyncio.Task[None] | None = None
    ended: asyncio.Future[TurnEnded] = field(default_factory=asyncio.Future)
    """Holds the agent's end of a stopped turn, until the turn's commands have ended too."""

    def open_ask(self, asked: ApprovalAsked | QuestionAsked) -> None:
        if not self.asks:
            self.waiting_since = time.time()
        self.asks[asked.request] = asked.item if isinstance(asked, ApprovalAsked) else None

    def close_ask(self, request: str, *, allowed: bool = False) -> None:
        if request not in self.asks:
            return
        if (item := self.asks.pop(request)) and allowed:
            self.allowed_at[item] = time.time()
        if not self.asks:
            self.waited += time.time() - self.waiting_since

    def span(self) -> TurnSpan:
        for request in list(self.asks):
            self.close_ask(request)
        return TurnSpan(began=self.began, ended=time.time(), waited=self.waited)
