"""Runs on a host that has no Treadle yet, so it uses the standard library alone.

Each build has a folder of its own, and the version's name is a link that moves to a whole one.
"""

import base64
import fcntl
import hashlib
import importlib.util
import io
import json
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

MARKER = "treadle-install "
_WHOLE = ".whole"
_REASON_CHARS = 300
_NO_INDEX = ("from versions: none", "NewConnectionError", "ProxyError", "SSLError")


class Order(NamedTuple):
    folder: str
    version: str
    requirements: list[str]
    pins: list[str]
    archive: str


class InstallError(Exception):
    pass


def main(order: Order) -> None:
    failure = ""
    try:
        _check_machine()
        _install(order)
    except InstallError as error:
        failure = str(error)
    except OSError as error:
        failure = f"Its home could not be written to: {error}."
    print(MARKER + json.dumps(failure))


def _check_machine() -> None:
    if not shutil.which("git"):
        raise InstallError("It has no git. Install git there, and try again.")
    if not all(importlib.util.find_spec(module) for module in ("venv", "ensurepip")):
        raise InstallError(
            "Its Python cannot make a virtual environment. On Debian and Ubuntu, install "
            f"python3.{sys.version_info.minor}-venv there, and try again."
        )


def _install(order: Order) -> None:
    root = Path.home() / order.folder
    builds = root / "builds"
    builds.mkdir(parents=True, exist_ok=True)
    build = builds / hashlib.sha256(repr((order, sys.version)).encode()).hexdigest()[:12]
    with (root / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (build / _WHOLE).exists() and not _starts(build):
            (build / _WHOLE).unlink()
        _remove_partial(builds)
        try:
            if not build.exists():
                _build(order, build)
        finally:
            _remove_partial(builds)
        link = root / ".next"
        link.unlink(missing_ok=True)
        link.symlink_to(build.relative_to(root))
        link.replace(root / order.version)


def _remove_partial(builds: Path) -> None:
    """An earlier whole build stays, since a daemon may be running from it."""
    for build in builds.iterdir():
        if not (build / _WHOLE).exists():
            shutil.rmtree(build)


def _build(order: Order, build: Path) -> None:
    python, program = build / "bin/python", build / "bin/treadle"
    _run("Its Python could not make a virtual environment", sys.executable, "-m", "venv", build)
    pins = build / "pins.txt"
    pins.write_text("\n".join(order.pins))
    options = ["--quiet", "--no-input", "--disable-pip-version-check", "--retries=2"]
    options += ["--no-compile", "--prefer-binary", f"--constraint={pins}"]
    _run("pip failed", python, "-m", "pip", "install", *options, *order.requirements)

    packages = next(build.glob("lib/*/site-packages"))
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(order.archive))) as archive:
        for entry in archive.infolist():
            Path(archive.extract(entry, packages)).chmod(entry.external_attr >> 16)
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(str(python))} -P -m treadle "$@"\n')
    program.chmod(0o755)
    _run("It does not start there", program, "--version")
    (build / _WHOLE).touch()


def _starts(build: Path) -> bool:
    try:
        _run("", build / "bin/treadle", "--version")
    except (InstallError, OSError):
        return False
    return True


def _run(failure: str, *command: str | Path) -> None:
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if result.returncode == 0:
        return
    if any(sign in result.stderr for sign in _NO_INDEX):
        raise InstallError(
            "pip reaches no package index that has Treadle's dependencies. "
            "Give that machine a network, or name a mirror in its pip configuration."
        )
    lines = (result.stderr or result.stdout).strip().splitlines() or ["no reason given"]
    reason = next((line for line in lines if line.startswith("ERROR: ")), lines[-1])
    raise InstallError(f"{failure}: {reason.removeprefix('ERROR: ')[:_REASON_CHARS]}")
