"""The environment of the user's login shell, which a desktop launcher does not pass on."""

import asyncio
import json
import logging
import os
import secrets
import shlex
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from treadle_engine.contracts import limits

log = logging.getLogger(__name__)

# Only these reach the disk. They say where things are, and any other variable may be a secret.
_REMEMBERED = (
    "PATH",
    "ASDF_DATA_DIR",
    "ASDF_DIR",
    "FNM_DIR",
    "MISE_DATA_DIR",
    "NVM_DIR",
    "PYENV_ROOT",
    "VOLTA_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
)
_BOOKKEEPING = frozenset(
    {"_", "SHLVL", "PWD", "OLDPWD", "COLUMNS", "LINES"}
    | {"PS0", "PS1", "PS2", "PS3", "PS4", "PROMPT", "RPROMPT", "PROMPT_COMMAND"}
)
# Runs its arguments with no input, and kills their process group when our end of its own input
# closes. So a profile that hangs does not outlive an engine that is killed.
_LIFELINE = 'exec 3<&0; (read _ <&3; kill -KILL 0) >/dev/null & exec "$@" </dev/null 3<&-'
_KEPT_OUTPUT_BYTES = 4 * 1024 * 1024


class LoginEnvironment:
    """Treadle's own environment, joined with that of the login shell."""

    def __init__(self, folder: Path, own_programs: Path | None = None) -> None:
        """`own_programs` comes last on PATH, once it exists."""
        self._own_programs = own_programs
        self._file = folder / "login-environment.json"
        self._inherited = dict(os.environ)
        self._login: dict[str, str] = {}
        self._usable = asyncio.Event()
        self._reading: asyncio.Task[None] | None = None
        self._closed = False

    def start(self) -> None:
        """Begin reading in the background."""
        if self._reading is None:
            self._begin_reading()

    async def get(self) -> dict[str, str]:
        """Enough to find programs. Waits for the shell only if it has never been read."""
        self.start()
        await self._usable.wait()
        env = _join(self._inherited, self._login)
        if self._own_programs is not None and self._own_programs.is_dir():
            env["PATH"] += f"{os.pathsep}{self._own_programs}"
        return env

    async def complete(self) -> dict[str, str]:
        """All that an agent needs, keys included. Waits for the shell, within its time limit."""
        self.start()
        await self._reading_ended()
        return await self.get()

    async def reload(self) -> None:
        """Read the shell again, and wait for that."""
        # A reading that is under way may have begun before whatever the user has just changed.
        earlier = self._reading
        await self._reading_ended()
        if self._reading is earlier:
            self._begin_reading()
        await self._reading_ended()

    async def close(self) -> None:
        self._closed = True
        if self._reading is not None:
            self._reading.cancel()
        await self._reading_ended()
        self._usable.set()

    def _begin_reading(self) -> None:
        if not self._closed:
            self._reading = asyncio.create_task(self._read(), name="login environment")

    async def _reading_ended(self) -> None:
        if self._reading is not None:
            # Unlike a plain await, this leaves the reading alone when the caller is cancelled.
            await asyncio.wait([self._reading])

    async def _read(self) -> None:
        try:
            self._login = self._login or await asyncio.to_thread(self._recall)
            if self._login:
                self._usable.set()
            if login := await _read_login_shell(self._inherited):
                self._login = login
                await asyncio.to_thread(self._remember)
        finally:
            self._usable.set()

    def _recall(self) -> dict[str, str]:
        try:
            stored = dict(json.loads(self._file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}
        return {name: stored[name] for name in _REMEMBERED if isinstance(stored.get(name), str)}

    def _remember(self) -> None:
        kept = {name: self._login[name] for name in _REMEMBERED if name in self._login}
        draft = self._file.with_suffix(".new")
        try:
            draft.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_text(json.dumps(kept))
            draft.replace(self._file)
        except OSError as error:
            log.warning("Cannot remember the login shell's PATH: %s", error)


def _join(inherited: Mapping[str, str], login: Mapping[str, str]) -> dict[str, str]:
    """What the user set up in a terminal beats the profile, which beats a launcher's defaults."""
    first, second = (inherited, login) if _is_terminal(inherited) else (login, inherited)
    folders = [
        folder for env in (first, second) for folder in env.get("PATH", "").split(os.pathsep)
    ]
    path = os.pathsep.join(dict.fromkeys(filter(None, folders))) or os.defpath
    joined = {**second, **first, "PATH": path}
    return {name: value for name, value in joined.items() if name not in _BOOKKEEPING}


def _is_terminal(env: Mapping[str, str]) -> bool:
    """By its variables, since an engine that the command line started has no terminal itself."""
    if env.get("TERM") == "linux":
        # A desktop that was started from the console hands this down to all that it launches.
        return not (env.get("DISPLAY") or env.get("WAYLAND_DISPLAY"))
    return env.get("TERM", "") not in ("", "dumb")


async def _read_login_shell(inherited: Mapping[str, str]) -> dict[str, str] | None:
    if sys.platform == "win32":
        return None
    import pwd

    try:
        shell = inherited.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
        marker = secrets.token_hex(16)
        async with asyncio.timeout(limits.LOGIN_SHELL_SECONDS):
            for command in _shell_commands(shell, marker):
                if login := await _run_shell(command, marker, inherited):
                    return login
        log.warning("The login shell %s ended without giving its environment.", shell)
    except TimeoutError:
        log.warning("The login shell took over %s seconds.", limits.LOGIN_SHELL_SECONDS)
    except (OSError, KeyError) as error:
        log.warning("Cannot start the login shell: %s", error)
    return None


def _shell_commands(shell: str, marker: str) -> list[list[str]]:
    """An interactive shell, then a plain one for profiles that hand over to tmux or the like."""
    show = f"echo {marker}; /usr/bin/env -0; echo {marker}"
    interactive = [shell, "-l", "-i", "-c", show]
    match Path(shell).name:
        case "bash":
            # A login bash does not read .bashrc, so open a second one, as a terminal does.
            interactive = [shell, "-l", "-c", "exec " + shlex.join([shell, "-i", "-c", show])]
        case "csh" | "tcsh":
            # These take -l only as their sole argument.
            return [[shell, "-i", "-c", show]]
    return [interactive, [shell, "-l", "-c", show]]


class _ShellOutput(asyncio.SubprocessProtocol):
    """Finds what stands between two markers, amid whatever the profile prints.

    The end of the output may never come: a daemon that the profile started can hold it open.
    """

    def __init__(self, marker: str) -> None:
        self._marker = f"{marker}\n".encode()
        self._output = b""
        self.variables = b""
        self.ended = asyncio.Event()
        self.exited = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._group = transport.get_pid()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._output = (self._output + data)[-_KEPT_OUTPUT_BYTES:]
        # A profile that turns tracing on prints markers too, but no NUL between them.
        for part in self._output.split(self._marker)[1:-1]:
            if b"\0" in part:
                self.variables = part
                self.ended.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.ended.set()

    def process_exited(self) -> None:
        self.kill()
        self.exited.set()

    def kill(self) -> None:
        if not self.exited.is_set():
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._group, signal.SIGKILL)


async def _run_shell(command: list[str], marker: str, env: Mapping[str, str]) -> dict[str, str]:
    home = env.get("HOME", "/")
    transport, output = await asyncio.get_running_loop().subprocess_exec(
        lambda: _ShellOutput(marker),
        *["/bin/sh", "-c", _LIFELINE, "sh", *command],
        stderr=asyncio.subprocess.DEVNULL,
        env=env,
        cwd=home if await asyncio.to_thread(os.path.isdir, home) else "/",
        # With no terminal, a profile that prompts reads nothing and goes on.
        start_new_session=True,
    )
    try:
        await output.ended.wait()
    finally:
        output.kill()
        try:
            await output.exited.wait()
        finally:
            transport.close()
    entries = (os.fsdecode(entry).partition("=") for entry in output.variables.split(b"\0")[:-1])
    return {name: value for name, _, value in entries if name}
