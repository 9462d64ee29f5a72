"""A thread of any source, as it was found for one reader."""

from dataclasses import dataclass
from datetime import datetime

from treadle_engine.contracts.base import Authority
from treadle_engine.contracts.relay_models import Intent, ThreadLocatorV1
from treadle_engine.work.known_agent import KnownAgent


@dataclass(frozen=True)
class Target:
    locator: ThreadLocatorV1
    thread: str | None
    """Its id in Treadle. A foreign thread has one once it has been addressed."""
    title: str
    """Safe to store. For a foreign thread it holds nothing of its history."""
    agent: KnownAgent
    authority: Authority
    intents: list[Intent]
    """Those that its source supports at all."""
    confirm_closed: bool = False
    changed_at: datetime | None = None
    """By a foreign thread's agent, which has no revision to give."""

    @property
    def is_foreign(self) -> bool:
        return self.locator.source_kind != "treadle"
