"""Rows for what starts no run: messages between you and clients, notes and notices."""

import re
from datetime import UTC, datetime

from treadle.ui.kit.inert import without_controls
from treadle.ui.narrative.intents import AcknowledgePost, ReplyToPost
from treadle.ui.narrative.rows import Button, Line, Row, Span, Text, boxed, muted
from treadle.ui.narrative.senders import sent_from, thread_name
from treadle.ui.narrative.text import first_line
from treadle.ui.narrative.text_rows import cut_notice, plain_rows, spaced
from treadle.ui.narrative.wording import clock
from treadle_engine.contracts.access import THREAD_PREFIX, USER
from treadle_engine.contracts.mail import name_of
from treadle_engine.contracts.narrative import PostItem, Recipient
from treadle_engine.contracts.runs import DeliveryState

_STATES: dict[DeliveryState, Span] = {
    "pending": muted("waiting"),
    "claimed": muted("picked up"),
    "dispatching": muted("being handed over"),
    "delivered": muted("delivered"),
    "acknowledged": Span("read", "success"),
    "answered": Span("answered", "success"),
    "uncertain": Span("may not have arrived", "warning"),
    "expired": Span("expired", "warning"),
    "cancelled": muted("taken back"),
    "failed": Span("not delivered", "danger"),
}
_OPEN: tuple[DeliveryState, ...] = ("pending", "delivered")
_WATCHED_THREAD = re.compile(r"(?<= in )thread [0-9a-f]{8}\b")


def post_rows(item: PostItem) -> list[Row]:
    when = muted(f"  {clock(item.at, datetime.now(UTC))}")
    head = Row(item.id, item.position, Line((*_heading(item), when)))
    said = without_controls(item.text).strip()
    if item.purpose == "notice" and item.sender.startswith(THREAD_PREFIX):
        said = _WATCHED_THREAD.sub("the thread that it asked about", said)
    text = plain_rows(f"{item.id}/text", item.position, Span(said))
    fates = [_fate(item, recipient) for recipient in item.recipients]
    return boxed("card", [head, *spaced(text, 2, 4), *cut_notice(item), *fates])


def _heading(item: PostItem) -> tuple[Span, ...]:
    kind = "Reply" if item.reply_to else item.purpose.capitalize()
    if (relayed := item.relayed) and (relayed.source or relayed.title):
        if item.reply_to:
            # These are that thread's own words, which nobody was asked to allow.
            return muted("Reply from "), thread_name(relayed.title, relayed.source)
        return sent_from(f"{kind} from", relayed)
    if item.sender.startswith(THREAD_PREFIX):
        is_own = any(each.address == item.sender for each in item.recipients)
        if item.purpose == "notice":
            return muted("Notice for "), Span("the agent", bold=True)
        if item.purpose == "note" and not is_own:
            return muted(f"{kind} from "), thread_name(
                None, item.sender.removeprefix(THREAD_PREFIX)
            )
    joint = "for" if item.purpose == "notice" else "from"
    return muted(f"{kind} {joint} "), Span(first_line(name_of(item.sender)), bold=True, elides=True)


def _fate(item: PostItem, recipient: Recipient) -> Row:
    key = f"{item.id}/to/{recipient.address}"
    if recipient.address == USER.id and recipient.state in _OPEN:
        reply = Button("Reply…", ReplyToPost(item.message))
        read = Button("Mark as read", AcknowledgePost(item.message), "quiet")
        buttons = (read,) if item.sender == USER.id else (reply, read)
        return Row(key, item.position, above=4, buttons=buttons)
    is_agent = recipient.address.startswith(THREAD_PREFIX)
    name = "the agent" if is_agent else first_line(name_of(recipient.address))
    reason = muted(f" · {first_line(recipient.reason)}" if recipient.reason else "")
    spans = (muted(f"To {name}: "), _STATES[recipient.state], reason)
    return Row(key, item.position, Text(spans), decoration=True)
