"""Says who a message is from, when that is another thread."""

from treadle.ui.narrative.links import thread_link
from treadle.ui.narrative.rows import Span, muted
from treadle.ui.narrative.text import first_line
from treadle_engine.contracts.runs import Relayed, RelayMode

_AUTHORS: dict[RelayMode, str] = {
    "user_authored": "written by you",
    "agent_proposed_user_approved": "proposed by its agent, allowed by you",
}


def thread_name(title: str | None, thread: str | None) -> Span:
    """A link, where there is a thread to open."""
    name = first_line(title or "") or "another thread"
    if thread is None:
        return Span(name, bold=True, elides=True)
    return Span(name, "accent", bold=True, link=thread_link(thread), elides=True)


def sent_from(lead: str, relayed: Relayed) -> tuple[Span, ...]:
    name = thread_name(relayed.title, relayed.source)
    return muted(f"{lead} "), name, muted(f" · {_AUTHORS[relayed.mode]}")
