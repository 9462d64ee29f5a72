"""Writing to a client: a new message, or the reply to one."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import one_line
from treadle.ui.kit.inert import without_controls
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.wording import clipped
from treadle_engine.contracts import operations
from treadle_engine.contracts.mail import Reply, SendMessage, ShowMessage, name_of

_QUOTED_CHARS = 280


def ask_for_message(link: EngineLink, parent: QWidget, thread_id: str, to: str) -> None:
    async def send(text: str) -> None:
        await link.call(operations.MESSAGE_SEND, SendMessage(thread=thread_id, to=[to], text=text))

    about = "It waits until the client asks for its messages. The agent does not see it."
    _write(Sheet(link, parent, f"Write to {name_of(to)}", about), "Message", send)


async def ask_for_reply(link: EngineLink, parent: QWidget, message_id: str) -> None:
    async def send(text: str) -> None:
        await link.call(operations.MESSAGE_REPLY, Reply(message=message_id, text=text))

    message = await link.call(operations.MESSAGE_SHOW, ShowMessage(message=message_id))
    said = one_line(without_controls(message.text))
    quote = f"“{clipped(said, _QUOTED_CHARS)}”"
    _write(Sheet(link, parent, f"Reply to {name_of(message.sender)}", quote), "Reply", send)


def _write(sheet: Sheet, name: str, send: Callable[[str], Awaitable[None]]) -> None:
    text = sheet.add_text(name, "")
    text.setPlaceholderText("Ctrl+Enter sends")
    sheet.add_submit("Send", lambda: send(text.toPlainText()))
    sheet.open()
