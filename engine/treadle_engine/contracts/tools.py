"""The four tools of an agent. A model reads these descriptions, so they are written for it."""

from typing import Literal

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Authority, Mutation, Name, Request
from treadle_engine.contracts.relay_models import Intent

_THREAD = "A thread's `locator` from thread_list."


class ThreadList(Request):
    """List the other threads of this project, with their titles and states."""

    project: Name | None = Field(default=None, description="Another project, if the user allows.")
    foreign: bool = Field(default=False, description="Also list those begun outside Treadle.")
    cursor: str | None = Field(default=None, max_length=4096, description="For the next page.")


class ThreadRead(Request):
    """Read a thread's latest messages. With thread "inbox", read your oldest unread note."""

    thread: str = Field(min_length=1, max_length=1024, description=f'{_THREAD} Or "inbox".')
    cursor: str | None = Field(default=None, max_length=4096, description="For older messages.")
    limit: int = Field(default=20, ge=1, le=limits.RELAY_READ_MESSAGES)
    acknowledge: Name | None = Field(
        default=None,
        description='With "inbox": the id of the note that you have finished with, or "last". '
        "You then get the next.",
    )


class ThreadSend(Mutation):
    """Propose a message to another thread. Nothing is sent until the user allows it."""

    thread: str = Field(
        min_length=1,
        max_length=1024,
        description=f'{_THREAD} Or "inbox" with reply_to. A manager may give "new" for a child.',
    )
    text: str = Field(description="The exact message. It must make sense by itself.")
    intent: Intent = Field(
        default="follow_up",
        description="follow_up queues a run whose answer returns to your inbox, steer enters "
        "the live turn, and message leaves a note.",
    )
    reply_to: Name | None = Field(default=None, description="The id of a note in your inbox.")
    expected_revision: int | None = Field(default=None, description="From thread_read.")
    expected_turn: Name | None = Field(default=None, description="For a steer: its active_turn.")
    key: Name | None = Field(default=None, description="A retry with this key proposes no more.")
    title: Name | None = Field(default=None, description="For a new child.")
    agent: Name | None = Field(default=None, description="For a new child. By default your own.")
    authority: Authority | None = Field(default=None, description="For a new child.")


class ThreadStatus(Request):
    """Show how a thread stands, with its changes, checks and what you sent it, or wait for it."""

    thread: str = Field(
        min_length=1,
        max_length=1024,
        description=f'{_THREAD} Or "sent" for all that you proposed, children included, '
        'or "inbox".',
    )
    wait: float = Field(
        default=0,
        ge=0,
        description="Seconds to wait until it has finished, or a note arrives. "
        f"One call waits {limits.TOOL_WAIT_SECONDS} at most.",
    )
    notify: bool = Field(default=False, description="Get one note when its current run ends.")


ToolName = Literal["thread_list", "thread_read", "thread_send", "thread_status"]

TOOLS: dict[ToolName, type[Request]] = {
    "thread_list": ThreadList,
    "thread_read": ThreadRead,
    "thread_send": ThreadSend,
    "thread_status": ThreadStatus,
}
TOOL_SERVER = "treadle"
INBOX, NEW_CHILD, SENT = "inbox", "new", "sent"
"""What a tool takes in place of a thread."""
LAST_NOTE = "last"
