"""What a press on one of the narrative's buttons asks for."""

from dataclasses import dataclass
from typing import Literal

from treadle_engine.contracts.attachments import Attached
from treadle_engine.contracts.jobs import JobOffer
from treadle_engine.contracts.landing import WorkOffer


@dataclass(frozen=True)
class Fold:
    key: str
    open: bool


@dataclass(frozen=True)
class ShowWhole:
    item: str


@dataclass(frozen=True)
class CopyItem:
    item: str


@dataclass(frozen=True)
class CopyCode:
    item: str
    block: int


@dataclass(frozen=True)
class SendAgain:
    item: str


@dataclass(frozen=True)
class ShowAttachment:
    attached: Attached


@dataclass(frozen=True)
class Review:
    run: str


@dataclass(frozen=True)
class ContinueRun:
    run: str


@dataclass(frozen=True)
class Decide:
    action: str
    option: str


@dataclass(frozen=True)
class ShowChecks:
    pass


@dataclass(frozen=True)
class OpenThread:
    thread: str


@dataclass(frozen=True)
class Act:
    act: WorkOffer


@dataclass(frozen=True)
class RevertRun:
    run: str


@dataclass(frozen=True)
class RunChecks:
    pass


@dataclass(frozen=True)
class Trust:
    pass


@dataclass(frozen=True)
class TakeJobOffer:
    job: str
    offer: JobOffer


@dataclass(frozen=True)
class CancelJob:
    job: str


@dataclass(frozen=True)
class ShowJob:
    job: str


@dataclass(frozen=True)
class OpenLink:
    address: str


@dataclass(frozen=True)
class ReplyToPost:
    message: str


@dataclass(frozen=True)
class AcknowledgePost:
    message: str


@dataclass(frozen=True)
class SendToThread:
    item: str


@dataclass(frozen=True)
class TellThread:
    thread: str
    text: str


@dataclass(frozen=True)
class ShowDelivery:
    delivery: str


@dataclass(frozen=True)
class Allow:
    proposals: tuple[tuple[str, str], ...]
    """Each action, with the digest of what was shown."""


@dataclass(frozen=True)
class EditProposal:
    action: str


@dataclass(frozen=True)
class ApplyFix:
    fix: str
    """As JSON, which can be hashed."""


@dataclass(frozen=True)
class TakeRelayOffer:
    delivery: str
    offer: Literal["cancel", "resend"]


@dataclass(frozen=True)
class AskForReport:
    pass


RelayIntent = Allow | EditProposal | ApplyFix | TakeRelayOffer | AskForReport
WorkIntent = Act | RevertRun | RunChecks | Trust | TakeJobOffer | CancelJob | ShowJob | OpenLink
Intent = (
    Fold
    | ShowWhole
    | CopyItem
    | CopyCode
    | SendAgain
    | ShowAttachment
    | Review
    | ContinueRun
    | Decide
    | ShowChecks
    | OpenThread
    | ReplyToPost
    | AcknowledgePost
    | SendToThread
    | TellThread
    | ShowDelivery
    | RelayIntent
    | WorkIntent
)
