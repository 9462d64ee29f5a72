"""Implements `contracts.host_checks`."""

from treadle_engine.host.parts import Parts


class Checks:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def close(self) -> None: ...
