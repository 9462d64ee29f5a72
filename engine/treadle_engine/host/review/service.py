"""Implements `contracts.host_review`."""

from treadle_engine.host.parts import Parts


class Review:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def close(self) -> None: ...
