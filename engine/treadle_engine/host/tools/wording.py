"""How a call of one of the four tools shows in the narrative. Its result never does."""

from typing import Any

from treadle_engine.contracts.events import ToolKind
from treadle_engine.contracts.tools import INBOX, NEW_CHILD, SENT

_TITLES: dict[tuple[str, str | None], str] = {
    ("thread_list", None): "Listed threads",
    ("thread_read", None): "Read a thread",
    ("thread_read", INBOX): "Read its inbox",
    ("thread_send", None): "Proposed a message",
    ("thread_send", INBOX): "Replied to a note",
    ("thread_send", NEW_CHILD): "Proposed a child thread",
    ("thread_status", None): "Checked on a thread",
    ("thread_status", SENT): "Checked on what it sent",
}
_WAITS = {None: "Waited for a thread", SENT: "Waited for what it sent", INBOX: "Waited for a note"}


def call_kind(tool: str, arguments: Any) -> ToolKind:
    is_reply = isinstance(arguments, dict) and arguments.get("thread") == INBOX
    return "proposal" if tool == "thread_send" and not is_reply else "other"


def call_title(tool: str, arguments: Any) -> str:
    given = arguments if isinstance(arguments, dict) else {}
    thread = str(given.get("thread"))
    if tool == "thread_status" and given.get("wait"):
        return _WAITS.get(thread, _WAITS[None])
    return _TITLES.get((tool, thread)) or _TITLES.get((tool, None), "Asked for an unknown tool")
