"""All that crosses a link, one JSON object a line. Nothing names a sender or a third node."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StringConstraints, TypeAdapter

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Handle, Model, Name, Problem
from treadle_engine.contracts.inbox import AddressCard
from treadle_engine.delivery.node_tables import Fate

Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")]
OwnAddress = Annotated[str, StringConstraints(pattern=r"^thread:[0-9A-Za-z_]{1,64}$")]


class Hello(Model):
    """The node that made the link says it first. Its shape must hold across versions."""

    kind: Literal["hello"] = "hello"
    version: Name
    identity: Id
    name: Handle
    """What the caller would be called. In the answer, what it is called."""
    expects: Id | None = None
    known_as: Handle | None = None
    """What the caller calls the node that it has called."""


class Bye(Model):
    kind: Literal["bye"] = "bye"
    problem: Problem


class Asleep(Model):
    kind: Literal["asleep"] = "asleep"


class Question(Model):
    number: int = 0


class Describe(Question):
    kind: Literal["describe"] = "describe"
    address: OwnAddress


class Leave(Question):
    kind: Literal["leave"] = "leave"
    note: Id
    address: OwnAddress
    project: Name | None
    epoch: int | None
    text: str
    allow_secret: bool


class Reply(Question):
    kind: Literal["reply"] = "reply"
    note: Id
    text: str


class Follow(Question):
    """Asks for `News` of notes that were left on an earlier link."""

    kind: Literal["follow"] = "follow"
    notes: list[Id] = Field(max_length=limits.CLAIM_BATCH)


class Answer(Model):
    kind: Literal["answer"] = "answer"
    number: int
    refusal: Problem | None = None
    card: AddressCard | None = None


class News(Model):
    kind: Literal["news"] = "news"
    note: Id
    fate: Fate | None
    """None when there is no such note."""
    reply: str | None = None


Said = Hello | Bye | Asleep | Describe | Leave | Reply | Follow | Answer | News
LINE: TypeAdapter[Said] = TypeAdapter(
    Annotated[Said, Field(discriminator="kind")], config=ConfigDict(defer_build=True)
)
