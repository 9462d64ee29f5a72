"""The freedesktop.org notification service, on the session bus. It never blocks the window."""

import asyncio
import html
import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from treadle.installation import DESKTOP_NAME

if sys.platform == "linux":
    import jeepney  # type: ignore[import-untyped]
    from jeepney.io import asyncio as dbus  # type: ignore[import-untyped]
    from jeepney.wrappers import unwrap_msg  # type: ignore[import-untyped]

log = logging.getLogger(__name__)

_NAME = "org.freedesktop.Notifications"
_PATH = "/org/freedesktop/Notifications"
_ANSWER_SECONDS = 5
_FINISH_SECONDS = 1
_DESKTOP_DECIDES, _NEVER = -1, 0


class NoServiceError(Exception):
    pass


class Shown(NamedTuple):
    """A restarted service counts from 1 again, so a number alone might be another program's."""

    service: str
    number: int


async def _open_connection() -> Any:
    """jeepney fails if it is cancelled just as the bus answers, so it gets a moment to finish."""
    opening = asyncio.create_task(dbus.open_dbus_connection())
    try:
        return await asyncio.shield(opening)
    except asyncio.CancelledError:
        with suppress(Exception):
            connection = await asyncio.wait_for(opening, _FINISH_SECONDS)
            await connection.close()
        raise


class NotificationService:
    """Connects on each use that needs it, so the service may come and go."""

    def __init__(self, icon: str = "") -> None:
        self._icon = icon
        self._on_click: dict[Shown, Callable[[], object]] = {}
        self._connecting = asyncio.Lock()
        self._connection: Any = None
        self._replies: dict[int, asyncio.Future[Any]] = {}
        self._listener: asyncio.Task[None] | None = None

    async def is_there(self) -> bool:
        try:
            await self._call(_NAME, "GetCapabilities")
        except NoServiceError:
            return False
        return True

    async def show(
        self, title: str, text: str, on_click: Callable[[], object], *, lasting: bool = False
    ) -> Shown:
        """Raises `NoServiceError`. Both strings are shown as they are."""
        (capabilities,) = (await self._call(_NAME, "GetCapabilities")).body
        if "body-markup" in capabilities:
            text = html.escape(text, quote=False)
        # The bus drops a client that sends a NUL.
        words = [each.replace("\0", "") for each in (title, text)]
        actions, hints = ["default", "Open"], {"desktop-entry": ("s", DESKTOP_NAME)}
        expiry = _NEVER if lasting else _DESKTOP_DECIDES
        arguments = ("Treadle", 0, self._icon, *words, actions, hints, expiry)
        reply = await self._call(_NAME, "Notify", "susssasa{sv}i", arguments)
        shown = Shown(reply.header.fields[jeepney.HeaderFields.sender], reply.body[0])
        self._on_click[shown] = on_click
        return shown

    async def withdraw(self, shown: Shown) -> None:
        self._on_click.pop(shown, None)
        with suppress(NoServiceError):
            await self._call(shown.service, "CloseNotification", "u", (shown.number,))

    async def close(self) -> None:
        """What is still shown goes too, because a click on it would now do nothing."""
        await asyncio.gather(*map(self.withdraw, list(self._on_click)))
        if self._listener:
            self._listener.cancel()
            await asyncio.wait([self._listener])

    async def _call(
        self, service: str, method: str, signature: str | None = None, body: tuple[Any, ...] = ()
    ) -> Any:
        if sys.platform != "linux" or "DBUS_SESSION_BUS_ADDRESS" not in os.environ:
            raise NoServiceError
        address = jeepney.DBusAddress(_PATH, service, _NAME)
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                await self._connect()
                reply = await self._ask(jeepney.new_method_call(address, method, signature, body))
            unwrap_msg(reply)
        except (OSError, EOFError, RuntimeError, ValueError, jeepney.DBusErrorResponse) as error:
            log.info("The notification service did not answer %s: %r", method, error)
            raise NoServiceError from error
        return reply

    async def _connect(self) -> None:
        async with self._connecting:
            if self._listener is None or self._listener.done():
                self._connection = await _open_connection()
                self._listener = asyncio.create_task(self._listen(self._connection))
                signals = jeepney.MatchRule(type="signal", interface=_NAME, path=_PATH)
                await self._ask(jeepney.message_bus.AddMatch(signals))

    async def _ask(self, message: Any) -> Any:
        serial = next(self._connection.outgoing_serial)
        reply = self._replies[serial] = asyncio.get_running_loop().create_future()
        try:
            await self._connection.send(message, serial=serial)
            return await reply
        finally:
            del self._replies[serial]

    async def _listen(self, connection: Any) -> None:
        with suppress(OSError, EOFError):
            async with connection:
                while True:
                    self._take(await connection.receive())

    def _take(self, message: Any) -> None:
        fields, names = message.header.fields, jeepney.HeaderFields
        reply = self._replies.get(fields.get(names.reply_serial))
        if reply and not reply.done():
            reply.set_result(message)
        elif fields.get(names.member) in ("ActivationToken", "ActionInvoked"):
            number, value = message.body
            if not (on_click := self._on_click.get(Shown(fields[names.sender], number))):
                return
            if fields[names.member] == "ActivationToken":
                # Wayland lets a window come forward only with this, which Qt reads and unsets.
                os.environ["XDG_ACTIVATION_TOKEN"] = value
            else:
                asyncio.get_running_loop().call_soon(on_click)
