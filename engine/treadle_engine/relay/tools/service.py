"""Turns each tool call that comes up from the host into a call by that agent."""

from treadle_engine.contracts.operation import Service
from treadle_engine.work.workshop import Workshop


class Tools:
    def __init__(self, work: Workshop) -> None:
        self._work = work

    async def serve(self, engine: Service) -> None:
        pass
