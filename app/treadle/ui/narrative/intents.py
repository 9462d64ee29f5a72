"""What a press on one of the narrative's buttons asks for."""

from dataclasses import dataclass

from treadle_engine.contracts.attachments import Attached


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
class TakeOffer:
    run: str


@dataclass(frozen=True)
class Decide:
    action: str
    option: str


Intent = (
    Fold
    | ShowWhole
    | CopyItem
    | CopyCode
    | SendAgain
    | ShowAttachment
    | Review
    | TakeOffer
    | Decide
)
