"""Implements `contracts.host_foreign.HostForeign`."""

from treadle_engine.host.parts import Parts


class ForeignThreads:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def close(self) -> None:
        pass
