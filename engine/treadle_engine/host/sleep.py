"""Ask the system not to idle-sleep."""

import asyncio
import logging
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

# Each holds its request while `cat` runs, and `cat` runs until our end of its input closes.
# So the request ends with the engine, however the engine ends.
_COMMANDS = {
    "linux": [
        "systemd-inhibit",
        "--what=idle",
        "--who=Treadle",
        "--why=An agent is working",
        "cat",
    ],
    "darwin": ["caffeinate", "-i", "cat"],
}
# Exists where systemd runs the machine. Containers often have systemd's programs and nobody to ask.
SYSTEMD_STATE = Path("/run/systemd/system")


class SleepInhibitor:
    def __init__(self) -> None:
        self._holder: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def set(self, wanted: bool) -> None:
        """Begin or end the request. Does nothing where the system offers no way to ask."""
        async with self._turn:
            if not wanted:
                await self._release()
            elif self._holder is None or self._holder.returncode is not None:
                await self._hold()

    async def _hold(self) -> None:
        if sys.platform not in _COMMANDS:
            return
        if sys.platform == "linux" and not SYSTEMD_STATE.exists():
            return
        try:
            self._holder = await asyncio.create_subprocess_exec(
                *_COMMANDS[sys.platform],
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.DEVNULL,
                stderr=asyncio.subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            log.debug("Cannot ask the system to stay awake: %s", error)

    async def _release(self) -> None:
        holder, self._holder = self._holder, None
        if holder is None or holder.returncode is not None:
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(holder.pid, signal.SIGKILL)
        await holder.wait()
