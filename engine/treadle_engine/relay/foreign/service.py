"""Foreign threads, read and addressed live."""

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.relay import RelayThread, SourceProblem
from treadle_engine.contracts.relay_models import ThreadReadProjectionV1
from treadle_engine.relay.target import Target
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.workshop import Workshop


def is_foreign(locator: str) -> bool:
    return locator.startswith(("codex:", "acp:"))


class Foreign:
    def __init__(self, work: Workshop) -> None:
        self._work = work

    async def of_project(
        self, project: str, agent: str | None
    ) -> tuple[list[RelayThread], list[SourceProblem]]:
        """Newest first, with titles that are not redacted yet."""
        raise NotImplementedError

    def project_of(self, locator: str) -> str:
        """It starts no agent."""
        raise NotImplementedError

    async def find(self, locator: str, actor_scope: str) -> Target:
        """Refuses a disabled or changed agent, and a thread outside the project's folders."""
        raise NotImplementedError

    async def read(self, target: Target, cursor: str | None, limit: int) -> ThreadReadProjectionV1:
        """Bounded and redacted."""
        raise NotImplementedError

    async def require_free(self, target: Target, *, closed_elsewhere: bool) -> None:
        """Before a send. Refuses as `blocked` by `open_elsewhere`, or with `confirm_closed`."""
        raise NotImplementedError

    def stand_in(self, tx: Transaction, target: Target, actor: Actor) -> str:
        """The thread that holds Treadle's runs in a foreign one. It is made on first use."""
        raise NotImplementedError
