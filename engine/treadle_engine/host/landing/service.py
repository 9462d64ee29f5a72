"""Implements `contracts.host_landing`."""

from treadle_engine.host.parts import Parts


class Landing:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def close(self) -> None: ...
