"""The rows of each table. `schema/` defines the tables, and a test holds the two together."""

from typing import Literal, NamedTuple

from treadle_engine.contracts.actions import ActionKind, ActionStatus
from treadle_engine.contracts.attachments import AttachmentKind
from treadle_engine.contracts.attention import NoticeKind
from treadle_engine.contracts.base import Authority
from treadle_engine.contracts.jobs import JobKind, JobStatus
from treadle_engine.contracts.narrative import Purpose
from treadle_engine.contracts.relay_models import Intent, RelayStatus
from treadle_engine.contracts.runs import DeliveryState, RelayMode, RunStatus
from treadle_engine.contracts.system import Topic
from treadle_engine.store.table import Table

Json = str
DeliveryKind = Literal["run", "steer", "post", "note", "relay", "forward"]
HoldReason = Literal["held", "blocker", "cap", "condition"]


class MetaRow(NamedTuple):
    id: str
    value: str


class RequestRow(NamedTuple):
    actor: str
    key: str
    digest: str
    reply: Json
    thread: str | None


class FeedRow(NamedTuple):
    cursor: int
    topic: Topic
    id: str


class BlobRow(NamedTuple):
    id: str
    holder: str
    size: int


class ProjectRow(NamedTuple):
    ordinal: int
    id: str
    name: str
    instructions: str
    deleted_at: float | None


class EnvironmentRow(NamedTuple):
    ordinal: int
    id: str
    project: str
    host: str
    path: str
    managed: bool
    state: Literal["provisioning", "ready", "retired"]
    branch: str | None
    base: str | None


class AgentRow(NamedTuple):
    host: str
    name: str
    added: bool
    enabled: bool
    launch: Json
    path: str
    stamp: str
    probe: Json
    accepted: Json


class RouteRow(NamedTuple):
    ordinal: int
    id: str
    name: str
    url: str
    apis: Json
    models: Json
    key_source: Literal["keyring", "variable", "none"]
    key_variable: str | None


class ThreadRow(NamedTuple):
    ordinal: int
    id: str
    project: str
    environment: str
    parent: str | None
    created_by: str
    title: str | None
    pinned: bool
    agent: str
    model: str | None
    route: str | None
    authority: Authority
    options: Json
    revision: int
    epoch: int
    narrative_cursor: int
    search_cursor: int
    seen_position: int
    news_position: int
    runs: int
    last_run: str | None
    added: int
    removed: int
    usage: Json | None
    created_at: float
    updated_at: float
    archived_at: float | None
    archive: str | None
    deleted_at: float | None
    race: str | None
    owner: str | None
    source: str | None
    side_chat: bool
    manager: bool
    stands_for: str | None
    carried_by: str | None
    collides: bool


class SessionRow(NamedTuple):
    id: str
    session: str | None
    had_turn: bool
    obstacle: Json | None
    recap: str
    instructions_digest: str | None
    options: Json | None
    commands: Json | None


class DraftRow(NamedTuple):
    id: str
    send_key: str
    text: str


class AttachmentRow(NamedTuple):
    ordinal: int
    id: str
    thread: str
    use: Literal["draft", "loose", "sent"]
    state: Literal["copying", "ready", "failed"]
    problem: str | None
    name: str
    source: str
    kind: AttachmentKind
    media_type: str
    size: int
    left_out: Json
    blob: str | None
    picture: str | None
    picture_type: str | None
    added_at: float


class RecordRow(NamedTuple):
    thread: str
    number: int
    family: str
    type: str
    run: str | None
    envelope: Json


class RunRow(NamedTuple):
    ordinal: int
    id: str
    thread: str
    status: RunStatus
    delivery: str
    follows: str | None
    number: int | None
    attempt: str | None
    start_record: int | None
    receipt_record: int | None
    admitted_at: float


class AttemptRow(NamedTuple):
    id: str
    run: str
    thread: str
    carrier: str
    epoch: int
    checkpoint: int
    checkpoint_revision: int
    turn: str | None
    snapshot: Json | None
    ending: Json | None


class DeliveryRow(NamedTuple):
    ordinal: int
    id: str
    kind: DeliveryKind
    thread: str | None
    message_record: int
    sender: str
    recipient: str
    run: str | None
    place: int
    state: DeliveryState
    hold: HoldReason | None
    blockers: Json | None
    claim_incarnation: int | None
    claim_expires: float | None
    post: str | None
    claim: str | None
    expires_at: float | None
    withdrawn: bool

    @property
    def required_thread(self) -> str:
        assert self.thread is not None, "only a delivery to another node may have no thread"
        return self.thread


class PostRow(NamedTuple):
    ordinal: int
    id: str
    thread: str
    record: int
    purpose: Purpose
    sender: str
    reply_to: str | None


class RelayRow(NamedTuple):
    ordinal: int
    id: str
    source: str | None
    target: str | None
    target_thread: str | None
    target_title: str
    child: bool
    actor: str
    mode: RelayMode
    intent: Intent
    text: str
    attachments: Json
    content_digest: str
    capability_revision: str | None
    expected_revision: int | None
    after_run: str | None
    closed_elsewhere: bool
    delivery: str | None
    run: str | None
    turn: str | None
    status: RelayStatus
    code: str | None
    reason: str | None
    created_at: float
    expires_at: float | None
    admitted_at: float | None
    settled_at: float | None
    answer_note: str | None
    successor: str | None


class SubscriptionRow(NamedTuple):
    ordinal: int
    reader: str
    name: str
    thread: str
    durable: bool
    cursor: int
    incarnation: int
    page: str | None
    page_last: int | None


class ActionRow(NamedTuple):
    ordinal: int
    id: str
    thread: str
    run: str | None
    attempt: str | None
    request: str | None
    kind: ActionKind
    status: ActionStatus
    decision: str | None


class JobRow(NamedTuple):
    ordinal: int
    id: str
    thread: str
    environment: str
    run: str | None
    parent: str | None
    kind: JobKind
    status: JobStatus
    shown: Json
    intent: Json | None
    output: str
    output_length: int


class RuleRow(NamedTuple):
    ordinal: int
    id: str
    project: str
    thread: str | None
    command: str
    created_at: float


class NoticeRow(NamedTuple):
    ordinal: int
    id: str
    thread: str
    kind: NoticeKind
    item: str | None
    position: int
    text: str
    at: float
    announced: bool


class ItemRow(NamedTuple):
    thread: str
    id: str
    position: int
    version: int
    kind: str
    run: str | None
    at: float
    text_length: int
    fields: Json
    tail: str


class ChunkRow(NamedTuple):
    thread: str
    item: str
    number: int
    text: str


class SearchEntryRow(NamedTuple):
    ordinal: int
    thread: str
    item: str


META = Table("meta", MetaRow)
REQUESTS = Table("requests", RequestRow, key=("actor", "key"))
FEED = Table("feed", FeedRow, key=("cursor",))
BLOBS = Table("blobs", BlobRow, key=("id", "holder"))
PROJECTS = Table("projects", ProjectRow)
ENVIRONMENTS = Table("environments", EnvironmentRow)
AGENTS = Table("agents", AgentRow, key=("host", "name"))
ROUTES = Table("routes", RouteRow)
THREADS = Table("threads", ThreadRow)
SESSIONS = Table("sessions", SessionRow)
DRAFTS = Table("drafts", DraftRow)
ATTACHMENTS = Table("attachments", AttachmentRow)
RECORDS = Table("records", RecordRow, key=("thread", "number"))
RUNS = Table("runs", RunRow)
ATTEMPTS = Table("attempts", AttemptRow)
DELIVERIES = Table("deliveries", DeliveryRow)
POSTS = Table("posts", PostRow)
RELAYS = Table("relays", RelayRow)
SUBSCRIPTIONS = Table("subscriptions", SubscriptionRow, key=("reader", "name"))
ACTIONS = Table("actions", ActionRow)
JOBS = Table("jobs", JobRow)
RULES = Table("rules", RuleRow)
NOTICES = Table("notices", NoticeRow)
ITEMS = Table("items", ItemRow, key=("thread", "id"))
CHUNKS = Table("item_chunks", ChunkRow, key=("thread", "item", "number"))
SEARCH_ENTRIES = Table("search_entries", SearchEntryRow, key=("thread", "item"))
