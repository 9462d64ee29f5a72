"""What a sender wants delivered, and the bounds that hold whatever its target."""

import hashlib
from dataclasses import dataclass

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay_models import Intent
from treadle_engine.work.admission import check_message
from treadle_engine.work.attachments.rows import require_room


@dataclass(frozen=True)
class Letter:
    text: str
    intent: Intent = "follow_up"
    attachments: tuple[str, ...] = ()
    """Of the source, or with no source of the target."""
    expected_revision: int | None = None
    expected_turn: str | None = None
    expires_at: float | None = None
    """By default, the usual time after it is sent or allowed."""
    after_run: str | None = None
    closed_elsewhere: bool = False
    allow_secret: bool = False


def digest_of(text: str) -> str:
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def require_sound(letter: Letter) -> None:
    if len(letter.text) > limits.RELAY_CHARS:
        message = (
            f"The message has {len(letter.text):,} characters, and a relayed one holds at most "
            f"{limits.RELAY_CHARS:,}. Put the long part in a file, and name the file instead."
        )
        raise TreadleError(Code.LIMIT, message)
    require_room(len(letter.attachments))
    check_message(letter.text, letter.attachments)
    if letter.attachments and letter.intent == "message":
        message = "A note holds only text. Send a follow-up, or leave the attachments out."
        raise TreadleError(Code.UNSUPPORTED, message)
    if letter.after_run and letter.intent != "follow_up":
        raise TreadleError(Code.INVALID, "Only a follow-up can wait for a run to pass.")
    if letter.expected_turn and letter.intent != "steer":
        raise TreadleError(Code.INVALID, "Only a steer can expect a turn.")


def require_ttl(seconds: float) -> None:
    if seconds <= 0:
        message = "The message expired before it was admitted. Send it with a later expiry."
        raise TreadleError(Code.EXPIRED, message)
    if seconds > limits.RELAY_TTL_SECONDS:
        hours = limits.RELAY_TTL_SECONDS // 3600
        message = f"A relayed message can wait {hours} hours at most. Give it a shorter expiry."
        raise TreadleError(Code.LIMIT, message)
