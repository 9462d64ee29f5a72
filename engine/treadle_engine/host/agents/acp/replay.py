"""The conversation that an ACP agent replays, of which a bounded stretch is held in memory."""

from collections import deque
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from treadle_engine.contracts import limits
from treadle_engine.contracts.host_foreign import ForeignMessage, ForeignPage
from treadle_engine.host.agents.wire import Json

Role = Literal["user", "agent"]

_ROLES: dict[str, Role] = {"user_message_chunk": "user", "agent_message_chunk": "agent"}
_BREAKS = ("agent_thought_chunk", "tool_call", "tool_call_update")
# What keeping a message costs beside its text.
_MESSAGE_CHARS = 256


@dataclass
class _Message:
    number: int
    role: Role
    text: str = field(default="", repr=False)


class Replay:
    """Messages are numbered from the oldest, so a number stays right while the session grows."""

    def __init__(self, session: str, before: int | None) -> None:
        self.session = session
        self._before = before
        self._kept: deque[_Message] = deque()
        self._chars = 0
        self._count = 0
        self._speaking: tuple[Role, object] | None = None

    def take(self, update: Json) -> None:
        kind = update["sessionUpdate"]
        if kind in _BREAKS:
            self._speaking = None
        elif kind in _ROLES and (text := _shown(update["content"])):
            self._add(_ROLES[kind], update.get("messageId"), text)

    def holds(self, before: int) -> bool:
        """Whether the message just before that one is here."""
        return bool(self._kept) and self._kept[0].number < before <= self._kept[-1].number + 1

    def page(self, before: int | None, limit: int) -> ForeignPage:
        older = (each for each in reversed(self._kept) if before is None or each.number < before)
        taken = list(islice(older, limit))
        messages = [
            ForeignMessage(
                id=str(each.number), role=each.role, text=each.text, place=str(each.number)
            )
            for each in taken
        ]
        return ForeignPage(messages=messages, has_older=bool(taken) and taken[-1].number > 0)

    def _add(self, role: Role, message_id: object, text: str) -> None:
        begins = self._speaking != (role, message_id)
        if begins:
            self._speaking = (role, message_id)
            self._count += 1
        if self._before is not None and self._count > self._before:
            return
        if begins:
            self._kept.append(_Message(self._count - 1, role))
            self._chars += _MESSAGE_CHARS
        elif role == "user":
            # The user's chunks are whole blocks, and the agent's are pieces of a stream.
            text = f"\n\n{text}"
        last = self._kept[-1]
        text = text[: limits.RELAY_READ_CHARS - len(last.text)]
        last.text += text
        self._chars += len(text)
        while self._chars > limits.FOREIGN_REPLAY_CHARS:
            self._chars -= _MESSAGE_CHARS + len(self._kept.popleft().text)


def _shown(content: Json) -> str:
    """A block that is meant for the model alone is context that the agent added."""
    if "user" not in ((content.get("annotations") or {}).get("audience") or ["user"]):
        return ""
    match content["type"]:
        case "text":
            return str(content["text"])
        case "resource_link":
            return f"[{content['name']}]"
        case "image" | "audio" | "resource" as kind:
            return f"[{kind}]"
    return ""
