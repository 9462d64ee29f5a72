"""Implements `contracts.host_worktrees`."""

from treadle_engine.host.parts import Parts


class Worktrees:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def close(self) -> None: ...
