"""Route keys, in the OS keyring. It can hang on a prompt, so each call has a thread of its own."""

import asyncio
import concurrent.futures
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.routes import KeyringStatus

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

ResultT = TypeVar("ResultT")

SERVICE = "treadle"

_NO_KEYRING = (
    "No keyring is running. Start one, such as GNOME Keyring or KWallet, "
    "or let the route read its key from an environment variable."
)
_LOCKED = "The keyring is locked. Unlock it, and check again."


async def keyring_status() -> KeyringStatus:
    try:
        name = await _with_keyring(lambda backend: backend.name)
    except TreadleError as error:
        return KeyringStatus(available=False, message=error.message)
    return KeyringStatus(available=True, message=f"Keys are kept in {name}.")


async def read_key(route: str) -> str | None:
    return await _with_keyring(lambda backend: backend.get_password(SERVICE, route))


async def write_key(route: str, key: str) -> None:
    await _with_keyring(lambda backend: backend.set_password(SERVICE, route, key))


async def delete_key(route: str) -> None:
    def delete(backend: "KeyringBackend") -> None:
        if backend.get_password(SERVICE, route) is not None:
            backend.delete_password(SERVICE, route)

    await _with_keyring(delete)


async def _with_keyring(use: Callable[["KeyringBackend"], ResultT]) -> ResultT:
    outcome: concurrent.futures.Future[ResultT] = concurrent.futures.Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(use(_backend()))
        except Exception as error:
            outcome.set_exception(_refusal(error))

    threading.Thread(target=run, name="treadle-keyring", daemon=True).start()
    with suppress(TimeoutError):
        return await asyncio.wait_for(asyncio.wrap_future(outcome), limits.KEYRING_SECONDS)
    raise TreadleError(Code.KEYRING_UNAVAILABLE, f"The keyring does not answer. {_LOCKED}")


def _backend() -> "KeyringBackend":
    """Looked for each time, since one may have been started. None that keeps plain text will do."""
    from keyring import backend, core

    with suppress(KeyError):
        backend.get_all_keyring.reset()
    chosen = core.load_env() or core.load_config()
    found = [chosen] if chosen else backend.get_all_keyring()
    safe = [each for each in found if core.recommended(each) and not hasattr(each, "backends")]
    if not safe:
        raise TreadleError(Code.KEYRING_UNAVAILABLE, _NO_KEYRING)
    best: KeyringBackend = max(safe, key=lambda each: each.priority)
    return best


def _refusal(error: Exception) -> TreadleError:
    from keyring.errors import KeyringLocked

    if isinstance(error, TreadleError):
        return error
    message = _LOCKED if isinstance(error, KeyringLocked) else f"The keyring failed: {error}"
    return TreadleError(Code.KEYRING_UNAVAILABLE, message)
