"""Refusals: a stable code, and a sentence that names the cause and the way out."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, Self


class Code(StrEnum):
    # The request itself.
    INVALID = "invalid"
    UNAUTHENTICATED = "unauthenticated"
    DENIED = "denied"
    NOT_FOUND = "not_found"
    AMBIGUOUS = "ambiguous"
    CONFLICT = "conflict"
    LIMIT = "limit"
    UNSUPPORTED = "unsupported"
    STALE = "stale"
    STALE_REVISION = "stale_revision"
    BLOCKED = "blocked"
    TIMEOUT = "timeout"

    # Relay.
    OTHER_PROJECT = "other_project"
    DEPTH_EXCEEDED = "depth_exceeded"
    TOO_MANY_OUTSTANDING = "too_many_outstanding"
    EXPIRED = "expired"
    WRONG_TURN = "wrong_turn"
    ROLE_NOT_USER = "role_not_user"
    APPROVAL_USED = "approval_used"
    APPROVAL_ALTERED = "approval_altered"
    CONFIRM_CLOSED = "confirm_closed"
    CONDITION_FAILED = "condition_failed"

    # The engine and its store.
    ENGINE_RUNNING = "engine_running"
    ENGINE_UNAVAILABLE = "engine_unavailable"
    STORE_DAMAGED = "store_damaged"
    STORE_NEWER = "store_newer"
    STORE_FAILED = "store_failed"
    INTERNAL = "internal"

    # Why a run did not succeed.
    AGENT_FAILED = "agent_failed"
    AGENT_EXITED = "agent_exited"
    ENGINE_STOPPED = "engine_stopped"
    CLAIM_EXPIRED = "claim_expired"

    # Why a call or a command was not finished.
    INSTALL_FAILED = "install_failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"

    # Why a job did not succeed.
    CHECK_FAILED = "check_failed"
    MERGE_CONFLICT = "merge_conflict"
    FILES_IN_THE_WAY = "files_in_the_way"
    GIT_FAILED = "git_failed"

    # Blockers.
    AGENT_MISSING = "agent_missing"
    AGENT_DISABLED = "agent_disabled"
    SIGN_IN_REQUIRED = "sign_in_required"
    CAPABILITY_CHANGED = "capability_changed"
    MODEL_UNSUPPORTED = "model_unsupported"
    ROUTE_UNSUPPORTED = "route_unsupported"
    KEY_MISSING = "key_missing"
    KEYRING_UNAVAILABLE = "keyring_unavailable"
    AUTHORITY_UNSUPPORTED = "authority_unsupported"
    WORKSPACE_MISSING = "workspace_missing"
    NO_COMMITS = "no_commits"
    PROJECT_UNTRUSTED = "project_untrusted"
    SETUP_FAILED = "setup_failed"
    THREAD_ARCHIVED = "thread_archived"
    CONTEXT_LOST = "context_lost"
    OPEN_ELSEWHERE = "open_elsewhere"
    ATTACHMENT_UNAVAILABLE = "attachment_unavailable"
    ATTACHMENT_UNSUPPORTED = "attachment_unsupported"
    SECRET_IN_MESSAGE = "secret_in_message"
    DISK_LOW = "disk_low"
    CARRIER_MISSING = "carrier_missing"

    # Why a host or a node is out of reach. Each is a blocker too.
    HOST_OFFLINE = "host_offline"
    HOST_REVOKED = "host_revoked"
    HOST_CHANGED = "host_changed"
    HOST_KEY_UNKNOWN = "host_key_unknown"
    HOST_KEY_CHANGED = "host_key_changed"
    SSH_DENIED = "ssh_denied"
    TREADLE_MISSING = "treadle_missing"
    VERSION_MISMATCH = "version_mismatch"

    # Warnings.
    VERSION_CHANGED = "version_changed"
    WORKSPACE_SHARED = "workspace_shared"
    WORKSPACE_DIRTY = "workspace_dirty"
    COLLISION = "collision"
    CONFIG_INVALID = "config_invalid"
    CONTEXT_LOW = "context_low"
    QUOTA_LOW = "quota_low"
    AUTHORITY_PENDING = "authority_pending"
    ROUTE_LOOPBACK = "route_loopback"
    IMAGE_AS_FILE = "image_as_file"
    ATTACHMENT_INCOMPLETE = "attachment_incomplete"


OUT_OF_REACH = {
    Code.HOST_OFFLINE,
    Code.HOST_REVOKED,
    Code.HOST_CHANGED,
    Code.HOST_KEY_UNKNOWN,
    Code.HOST_KEY_CHANGED,
    Code.SSH_DENIED,
    Code.TREADLE_MISSING,
    Code.VERSION_MISMATCH,
}


class TreadleError(Exception):
    """A refusal or failure that can be shown to the user as it is.

    `code` is a `Code`, kept as text so that a client can carry one from a newer engine.
    `blockers` holds the JSON form of each blocker when the code is `blocked`.
    `host` names the host whose being out of reach was the cause, where that is known.
    """

    def __init__(
        self, code: str, message: str, blockers: Sequence[Mapping[str, Any]] = (), *, host: str = ""
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.blockers = list(blockers)
        self.host = host

    def to_json(self) -> dict[str, Any]:
        error: dict[str, Any] = {"code": str(self.code), "message": self.message}
        if self.blockers:
            error["blockers"] = self.blockers
        if self.host:
            error["host"] = self.host
        return {"error": error}

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> Self:
        error = body["error"]
        return cls(
            error["code"], error["message"], error.get("blockers", ()), host=error.get("host", "")
        )
