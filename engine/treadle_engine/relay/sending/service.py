"""Admits relayed messages and follows them until they settle."""

from treadle_engine.relay.foreign.service import Foreign
from treadle_engine.relay.reading.targets import Targets
from treadle_engine.work.workshop import Workshop


class Sending:
    def __init__(self, work: Workshop, targets: Targets, foreign: Foreign) -> None:
        self._work = work

    async def run(self) -> None:
        pass
