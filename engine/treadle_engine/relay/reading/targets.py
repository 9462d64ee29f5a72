"""Finds the thread that a locator names, for a reader who may reach it."""

from treadle_engine.relay.foreign.service import Foreign
from treadle_engine.relay.target import Target
from treadle_engine.store.tables import ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.work.workshop import Workshop


class Targets:
    def __init__(self, work: Workshop, foreign: Foreign) -> None:
        self._work = work
        self._foreign = foreign

    async def find(self, locator: str, source: ThreadRow | None, *, to_send: bool) -> Target:
        """With no source it is the user who asks, from no project.

        Refuses with `other_project`, `capability_changed`, and for a send `agent_disabled`.
        """
        raise NotImplementedError

    def require_reach(self, db: Reader, source: ThreadRow | None, target: Target) -> None:
        """For the commit of a send: the pair is still allowed, and the agent still as it was."""
        raise NotImplementedError

    def active_turn(self, db: Reader, thread: str) -> str | None:
        """The agent's id for the live turn, or else the id of the run."""
        raise NotImplementedError
