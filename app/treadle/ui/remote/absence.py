"""A host that is out of reach, and what the window says of it."""

from dataclasses import dataclass

from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.kit.controls import Tone
from treadle.ui.link import EngineLink
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.preflight import HostState

_BLOCKED: dict[str, str] = {
    Code.HOST_KEY_UNKNOWN: "The host key of {} is not known yet",
    Code.HOST_KEY_CHANGED: "The host key of {} has changed",
    Code.HOST_CHANGED: "{} is not the machine that was enrolled",
    Code.SSH_DENIED: "Treadle could not log in to {}",
    Code.TREADLE_MISSING: "{} has no working Treadle",
    Code.VERSION_MISMATCH: "{} needs this version of Treadle",
}


@dataclass(frozen=True)
class Absence:
    host: str
    state: HostState
    cause: str = ""
    """Its problem's code."""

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
        return _BLOCKED.get(self.cause, "{} is blocked").format(self.host)

    @property
    def when(self) -> str:
        """The end of a sentence about what waits for it."""
        if self.state == "revoked":
            return "once you bring it back"
        return "when the connection is back" if self.is_passing else "once that is fixed"

    def puts_off(self, what: str) -> str:
        """The reason why something is disabled. `what` is like “You can land”."""
        return f"{self.headline}. {what} {self.when}."


def absence_of(link: EngineLink, host: str) -> Absence | None:
    known = enrolled(link).hosts.get(host)
    if known is None or known.state == "online":
        return None
    return Absence(host, known.state, known.problem.code if known.problem else "")
