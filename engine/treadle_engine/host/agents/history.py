"""What an adapter adds to show the sessions that its agent keeps."""

from abc import abstractmethod
from collections.abc import AsyncIterator

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_foreign import ForeignPage, ForeignSession
from treadle_engine.host.agents.adapter import Adapter


class History(Adapter):
    """It takes no turn, and gives no event."""

    holds_session = False
    """The process has a session open, which could keep the user out of it."""

    @abstractmethod
    async def greet(self) -> None:
        """Once, before any other call."""

    @abstractmethod
    def sessions(self, folders: list[str]) -> AsyncIterator[ForeignSession]:
        """It may give some twice, and some from other folders."""

    @abstractmethod
    async def find(self, folders: list[str], session: str) -> ForeignSession | None: ...

    @abstractmethod
    async def read(
        self, session: ForeignSession, before: str | None, limit: int
    ) -> ForeignPage: ...

    async def is_locked(self, session: ForeignSession) -> bool:
        raise TreadleError(Code.UNSUPPORTED, "This agent cannot tell where a session is open.")


def no_such_place() -> TreadleError:
    message = "That cursor leads nowhere in this thread. Read it again from the newest page."
    return TreadleError(Code.INVALID, message)
