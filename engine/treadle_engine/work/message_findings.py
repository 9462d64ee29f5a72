"""The blockers and warnings that come from the message itself."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.preflight import Finding, Fix
from treadle_engine.store.tables import AttachmentRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.secrets import find_secret
from treadle_engine.threads.wording import counted
from treadle_engine.work.attachments import rows
from treadle_engine.work.attachments.intake import TEXT_TYPE
from treadle_engine.work.known_agent import KnownAgent

_SCANNED_BYTES = 256 * 1024


class Outgoing(NamedTuple):
    """A message that is about to be sent."""

    text: str = ""
    attachments: tuple[str, ...] = ()
    allow_secret: bool = False


def message_blockers(
    db: Reader, thread: str, message: Outgoing, agent: KnownAgent, known_keys: Collection[str]
) -> Iterator[Finding]:
    texts = {"the message": message.text}
    for row in rows.of_message(db, thread, message.attachments):
        if problem := rows.problem_of(db, row):
            yield _about(row, Code.ATTACHMENT_UNAVAILABLE, problem)
        elif agent.profile.runs_commands:
            sentence = f"{agent.title} runs only a command, so it cannot take “{row.name}”."
            yield _about(row, Code.ATTACHMENT_UNSUPPORTED, sentence)
        elif row.kind == "image" and row.picture is None:
            sentence = (
                f"“{row.name}” ({row.media_type}) is damaged, or of a type that cannot be "
                "converted. Save it as PNG or JPEG, and attach that."
            )
            yield _about(row, Code.ATTACHMENT_UNSUPPORTED, sentence)
        elif row.media_type == TEXT_TYPE and row.size <= _SCANNED_BYTES:
            # A long paste becomes an attachment, and must not escape the check that way.
            texts[f"“{row.name}”"] = rows.content_of(db, row).read_text("utf-8", "replace")
    # An agent with no model sends the message nowhere.
    if not (message.allow_secret or agent.profile.runs_commands):
        yield from _secrets_in(texts, thread, known_keys)


def _secrets_in(texts: dict[str, str], thread: str, known_keys: Collection[str]) -> list[Finding]:
    places = [
        f"Line {secret[1]} of {name} seems to hold {secret[0]}."
        for name, text in texts.items()
        if (secret := find_secret(text, known_keys))
    ]
    if not places:
        return []
    command = f"treadle send {thread} TEXT --allow-secret"
    fix = Fix(kind="allow_secret", label="Send it anyway", command=command)
    message = " ".join([*places, "It would go to the model's provider, and stay in the thread."])
    return [Finding(code=Code.SECRET_IN_MESSAGE, message=message, fix=fix)]


def message_warnings(
    db: Reader, thread: str, message: Outgoing, agent: KnownAgent
) -> Iterator[Finding]:
    attachments = rows.of_message(db, thread, message.attachments)
    has_model = agent.probe and not agent.profile.runs_commands
    if has_model and not agent.can("images") and any(row.picture for row in attachments):
        sentence = f"{agent.title} takes no images, so it gets them as files."
        yield Finding(code=Code.IMAGE_AS_FILE, message=sentence)
    for row in attachments:
        if left_out := rows.pointer_to(row).left_out:
            more = f" and {counted(len(left_out) - 1, 'other')}" if left_out[1:] else ""
            sentence = f"The copy of “{row.name}” leaves out {left_out[0].path}{more}."
            yield Finding(code=Code.ATTACHMENT_INCOMPLETE, message=sentence)


def _about(row: AttachmentRow, code: Code, message: str) -> Finding:
    fix = Fix(kind="remove_attachment", label="Leave it out", subject=row.id)
    return Finding(code=code, message=message, fix=fix)
