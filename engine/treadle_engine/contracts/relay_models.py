"""The four versioned models of Thread Relay. Their fields are kept from release to release."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, ConfigDict, Field

from treadle_engine.contracts.base import Model, Name
from treadle_engine.contracts.runs import DeliveryState, RelayMode

SourceKind = Literal["treadle", "codex", "acp"]
Intent = Literal["follow_up", "steer", "message"]
RelayStatus = DeliveryState | Literal["proposed", "denied"]

Locator = Annotated[
    str,
    Field(
        min_length=1,
        max_length=1024,
        description="A `locator` of `relay.list`, or a Treadle thread's id or a unique prefix.",
    ),
]


class ThreadLocatorV1(Model):
    """Which thread."""

    source_kind: SourceKind
    adapter: Name
    """The name of the agent through which it is reached."""
    project: Name
    thread: str = Field(min_length=1, max_length=1024)
    """A Treadle thread's id. For a foreign thread, its locator as a string."""
    actor_scope: Name
    """For whom it was looked up: `user`, or `thread:ID`."""
    capability_revision: str | None
    """None for an agent that was never enabled."""
    host: Name | None = None
    """The machine that its workspace is on. `local` is the user's own."""
    workspace: str | None = None
    provider_ref: str | None = None
    """The agent's own id for a foreign thread."""


class ProjectedMessage(Model):
    id: str
    role: Literal["user", "agent"]
    text: str
    sender: str | None = None
    """The address of whoever sent it in the user's role, when that was not the user."""
    at: datetime | None = None
    cut: bool = False
    """It was too long. `text` then ends with a mark that says so."""
    redacted: bool = False


class Relationships(Model):
    parent: str | None = None
    source: str | None = None
    owner: str | None = None
    children: list[str] = []


class ThreadReadProjectionV1(Model):
    """What a reader may see: the conversation, with no reasoning, raw record or secret."""

    locator: ThreadLocatorV1
    title: str
    status: str
    """A Treadle thread's status, `archived`, or `unknown` where the source cannot tell."""
    revision: int | None
    """What a delivery can expect. None where the source has none."""
    created_at: datetime | None
    updated_at: datetime | None
    active_turn: str | None
    """What a steer must expect: the agent's id for the live turn, or else the run's."""
    route: str | None
    model: str | None
    relationships: Relationships
    messages: list[ProjectedMessage]
    """Oldest first. The first page is the newest."""
    cursor: str | None
    """Opaque. Leads to older messages, when there are any."""
    omitted: list[str]
    """What was left out, such as `reasoning`, `tool_calls` or `older_messages`."""
    redacted: bool
    unsupported: list[str]
    """What this source cannot do or tell, such as `steer` or `active_turn`."""


class ThreadMessageEnvelopeV1(Model):
    """What to deliver."""

    model_config = ConfigDict(extra="forbid")

    source: ThreadLocatorV1 | None
    """None when the user writes from no thread. No answer then returns."""
    target: ThreadLocatorV1
    actor: Name
    """It must be the caller."""
    project: Name
    """That of the source, or with no source that of the target."""
    # Any other value gets a refusal of its own, which a literal type would turn into `invalid`.
    role: str = Field(max_length=100, json_schema_extra={"const": "user"})
    mode: RelayMode
    message_ref: Name
    """`sha256:` and the digest of the text in UTF-8."""
    attachment_refs: list[Name] = []
    """Attachments of the source, or with no source of the target."""
    intent: Intent
    expected_revision: int | None = None
    expected_turn: str | None = None
    idempotency_key: Name
    expires_at: AwareDatetime
    depth: int = Field(ge=1)
    """1 is the only depth that is admitted."""


class ThreadDeliveryReceiptV1(Model):
    """What became of a delivery. It never holds the content, and is fixed once `settled_at`."""

    id: str
    source: str | None
    """A thread's id."""
    target: str | None
    """A thread's id, or a foreign thread's locator. None for a child that is only proposed."""
    actor: str
    mode: RelayMode
    intent: Intent
    status: RelayStatus
    """A follow-up settles when its run ends: as `answered` if that succeeded, and as `delivered`,
    with a reason, if it arrived and the run did not."""
    created_at: datetime
    expires_at: datetime | None
    """None while it is proposed, since the expiry counts from the approval."""
    admitted_at: datetime | None
    settled_at: datetime | None
    run: str | None
    turn: str | None
    capability_revision: str | None
    content_digest: str
    """As `message_ref`."""
    code: str | None
    reason: str | None
    """Why it waits or did not succeed, in Treadle's own words and bounded."""
