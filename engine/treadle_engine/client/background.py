"""Starting an engine in the background, and waiting for one to be gone."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import filelock

from treadle_engine.client.blocking import Client, find_engine
from treadle_engine.client.data_folder import LOG_FILE, owns_folder
from treadle_engine.client.endpoint import (
    AGENT_VARIABLE,
    PATIENCE_SECONDS,
    TOKEN_VARIABLE,
    engine_silent,
)
from treadle_engine.contracts.errors import Code, TreadleError

_START_LOCK_FILE = "start.lock"
_POLL_SECONDS = 0.02
_RESTART_SECONDS = 0.3


def start_in_background(home: Path, command: Sequence[str]) -> Client:
    """Run `command`, which serves the folder or prints its refusal as JSON, unless one runs."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Of several commands that race, one starts the engine and the others then find it.
        with filelock.FileLock(home / _START_LOCK_FILE, timeout=PATIENCE_SECONDS):
            while time.monotonic() < deadline:
                if client := find_engine(home) or _start(home, command, deadline):
                    return client
                time.sleep(_RESTART_SECONDS)
    except filelock.Timeout:
        pass
    except OSError as error:
        raise TreadleError(
            Code.STORE_FAILED,
            f"The data folder {home} cannot be used: {error.strerror}. "
            "Set TREADLE_HOME to a folder that you can write to.",
        ) from None
    raise engine_silent(home, PATIENCE_SECONDS)


def _start(home: Path, command: Sequence[str], deadline: float) -> Client | None:
    """None when it took too long, or another engine, starting or stopping, holds the folder."""
    (home / LOG_FILE).touch(mode=0o600)
    # The engine outlives this caller, and what it starts must not pass for it.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in (AGENT_VARIABLE, TOKEN_VARIABLE)
    }
    with tempfile.TemporaryFile(dir=home) as said, (home / LOG_FILE).open("ab") as log:
        engine = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=said,
            stderr=log,
            cwd=home.anchor,
            env={**inherited, "TREADLE_HOME": str(home)},
            start_new_session=True,
        )
        while engine.poll() is None:
            client = find_engine(home)
            if client or time.monotonic() > deadline:
                return client
            time.sleep(_POLL_SECONDS)
        error = _refusal(said, home)
    if error.code != Code.ENGINE_RUNNING:
        raise error
    return None


def _refusal(said: IO[bytes], home: Path) -> TreadleError:
    said.seek(0)
    try:
        return TreadleError.from_json(json.load(said))
    except (ValueError, KeyError):
        message = f"The engine ended as it started. {home / LOG_FILE} may say why."
        return TreadleError(Code.ENGINE_UNAVAILABLE, message)


def shut_down(home: Path, client: Client) -> None:
    """Return once the engine has let go of the folder. A window that held it may stay open."""
    try:
        client.call("engine.shutdown")
    except TreadleError as error:
        if error.code != Code.ENGINE_UNAVAILABLE:
            raise
    pid = client.endpoint.pid
    deadline = time.monotonic() + PATIENCE_SECONDS
    while owns_folder(pid, home):
        if time.monotonic() > deadline:
            message = f"The engine (pid {pid}) has not stopped after {PATIENCE_SECONDS} seconds."
            raise TreadleError(Code.TIMEOUT, message)
        time.sleep(_POLL_SECONDS)
