"""A foreign thread's name as one word that a shell leaves alone, and the cursors of its pages."""

import base64
import hashlib
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

from treadle_engine.contracts.agents import AgentProtocol
from treadle_engine.contracts.errors import Code, TreadleError

LOCATOR_CHARS = 1024

_LOCATOR = re.compile(r"(codex|acp):([^:]+):([^:]+):([^:]+)")


class Address(NamedTuple):
    kind: AgentProtocol
    agent: str
    environment: str
    """It gives the project and the host."""
    session: str

    def __str__(self) -> str:
        return ":".join(quote(part, safe="") for part in self)


def is_foreign(locator: str) -> bool:
    return locator.startswith(("codex:", "acp:"))


def parse(locator: str) -> Address:
    """Only one spelling is taken, so that a thread has one stand-in."""
    if match := _LOCATOR.fullmatch(locator):
        agent, environment, session = map(unquote, match.groups()[1:])
        address = Address("codex" if match[1] == "codex" else "acp", agent, environment, session)
        with suppress(UnicodeError):
            if str(address) == locator:
                return address
    raise not_found()


def not_found() -> TreadleError:
    message = (
        "There is no such thread in the project's folders. "
        "`treadle relay list` shows those that there are."
    )
    return TreadleError(Code.NOT_FOUND, message)


def cursor_at(locator: str, place: str) -> str:
    return _seal(locator) + base64.urlsafe_b64encode(place.encode()).decode()


def place_of(locator: str, cursor: str) -> str:
    with suppress(ValueError):
        place = base64.urlsafe_b64decode(cursor.removeprefix(_seal(locator))).decode()
        if place and cursor == cursor_at(locator, place):
            return place
    message = "That is no cursor of this thread. Read it again from the newest page."
    raise TreadleError(Code.INVALID, message)


def _seal(locator: str) -> str:
    return hashlib.sha256(locator.encode()).hexdigest()[:8]
