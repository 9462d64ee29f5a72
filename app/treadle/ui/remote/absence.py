"""A host that is out of reach, and what the window says of it."""

from dataclasses import dataclass

from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.kit.controls import Tone
from treadle.ui.link import EngineLink
from treadle_engine.contracts.preflight import HostState

_WORDS: dict[HostState, str] = {
    "connecting": "connecting",
    "offline": "offline",
    "blocked": "blocked",
    "revoked": "revoked",
}


@dataclass(frozen=True)
class Absence:
    host: str
    state: HostState

    @property
    def word(self) -> str:
        return _WORDS[self.state]

    @property
    def is_passing(self) -> bool:
        """Treadle keeps trying, and the user need do nothing."""
        return self.state in ("connecting", "offline")

    @property
    def tone(self) -> Tone:
        if self.state == "connecting":
            return "muted"
        return "warning" if self.is_passing else "danger"

    @property
    def headline(self) -> str:
        match self.state:
            case "connecting":
                return f"Connecting to {self.host}"
            case "offline":
                return f"{self.host} is offline"
            case "revoked":
                return f"{self.host} was revoked"
        return f"{self.host} cannot be reached"

    @property
    def when(self) -> str:
        """The end of a sentence about what waits for it."""
        if self.state == "revoked":
            return "once you add it again"
        return "when the connection is back" if self.is_passing else "once that is fixed"


def absence_of(link: EngineLink, host: str) -> Absence | None:
    known = enrolled(link).hosts.get(host)
    return Absence(host, known.state) if known and known.state != "online" else None
