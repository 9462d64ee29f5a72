"""Worktrees."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from treadle_engine.contracts.threads import WorkspaceChoice
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.projects import first_source

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Worktrees:
    def __init__(self, work: "Workshop") -> None:
        self._work = work

    async def prepare(self, project: str, choice: WorkspaceChoice) -> Callable[[Transaction], str]:
        """Returns what makes or finds the environment, in the commit that puts a thread there."""
        return lambda tx: first_source(tx, project).id

    def moved_in(self, tx: Transaction, thread: str, choice: WorkspaceChoice) -> None: ...

    async def run(self) -> None: ...
