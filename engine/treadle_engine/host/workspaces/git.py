"""Run the user's `git` program."""

import asyncio
import os
import signal
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from treadle_engine.contracts.errors import Code, TreadleError

# These say where the user's settings are, and with them their global ignore rules.
_SETTINGS_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_HANDS_OFF = ("--no-optional-locks", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_DRAIN_SECONDS = 1

AS_TREADLE = ("-c", "user.name=Treadle", "-c", "user.email=treadle@localhost")
"""For commits that are Treadle's own, and never the user's history."""
NO_IDENTITY = (
    "Git does not know who you are. Set `git config --global user.name NAME` and "
    "`git config --global user.email ADDRESS`, then try again."
)


class GitError(TreadleError):
    def __init__(self, reason: str) -> None:
        super().__init__(Code.INTERNAL, f"git failed: {reason}")
        self.reason = reason


class GitKilledError(GitError):
    """It may have left its locks."""


@dataclass(frozen=True)
class Output:
    data: bytes
    warnings: bytes
    status: int = 0

    def records(self) -> list[bytes]:
        """Of a command that was given `-z`."""
        return self.data.split(b"\0")[:-1]

    def line(self) -> bytes:
        return self.data.removesuffix(b"\n")


@dataclass(frozen=True)
class Git:
    program: str
    folder: Path
    env: Mapping[str, str]

    @classmethod
    def as_user(cls, program: str, folder: Path, env: Mapping[str, str]) -> Self:
        """With the user's settings, but no variable that would point git somewhere else."""
        kept = {
            name: value
            for name, value in env.items()
            if not name.startswith("GIT_") or name in _SETTINGS_VARIABLES
        }
        return cls(program, folder, {**kept, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"})

    def with_env(self, **variables: str) -> Self:
        return replace(self, env={**self.env, **variables})

    async def run(
        self, *arguments: str | bytes, feed: bytes = b"", cap: int = -1, answers: int = 0
    ) -> Output:
        """With a `cap`, git is ended once it has written that many bytes.

        An exit status up to `answers` is no failure.
        """
        process = await asyncio.create_subprocess_exec(
            self.program,
            *_HANDS_OFF,
            *arguments,
            cwd=self.folder,
            env=self.env,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
        )
        assert process.stdin is not None
        assert process.stderr is not None
        try:
            process.stdin.write(feed)
            process.stdin.close()
            data, warnings = await asyncio.gather(_read(process, cap), process.stderr.read())
            status = await process.wait()
        except BaseException:
            await _end(process)
            raise
        if not 0 <= status <= answers and len(data) != cap:
            if status < 0:
                raise GitKilledError(f"it was ended by signal {-status}")
            raise GitError(_reason_in(warnings) or f"exit status {status}")
        return Output(data, warnings, status)

    async def ask(self, *arguments: str) -> bytes | None:
        """The one line of a command for which failing is an answer too."""
        try:
            return (await self.run(*arguments)).line()
        except GitKilledError:
            raise
        except GitError:
            return None


def listed(paths: Iterable[bytes], prefix: bytes = b"") -> bytes:
    """As git reads a list with `-z`."""
    return b"".join(prefix + path + b"\0" for path in paths)


async def _read(process: asyncio.subprocess.Process, cap: int) -> bytes:
    assert process.stdout is not None
    if cap < 0:
        return await process.stdout.read()
    try:
        data = await process.stdout.readexactly(cap)
    except asyncio.IncompleteReadError as short:
        return short.partial
    _kill(process)
    await process.stdout.read()
    return data


def _reason_in(warnings: bytes) -> str:
    """Git says what went wrong first, and may then give a paragraph of advice."""
    lines = warnings.decode(errors="replace").strip().splitlines()
    telling = [line for line in lines if line.startswith(("fatal:", "error:"))]
    return " ".join(telling[:3] or lines[-3:])


async def _end(process: asyncio.subprocess.Process) -> None:
    """Ask first, so that git removes its locks."""
    for ending in (_terminate, _kill):
        ending(process)
        # Unread output would keep the pipes open, and so may a daemon that a filter started.
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), _DRAIN_SECONDS)


def _terminate(process: asyncio.subprocess.Process) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
