"""Sends the running installation's own files to a host, with the program that installs them."""

import asyncio
import base64
import io
import json
import re
import zipfile
from importlib import metadata, resources
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.host.parts import Parts
from treadle_engine.host.ssh import far_installer, scripts
from treadle_engine.host.ssh.client import SshPipe

_PACKAGES = ("treadle", "treadle_engine", "treadle_resources")
_WINDOW_FOLDERS = ("treadle/ui/", "treadle_resources/icons/", "treadle_resources/themes/")
_WINDOW_DEPENDENCIES = {"pyside6-essentials", "pyte", "qasync"}


async def install(parts: Parts, way: SshWay) -> None:
    if way.command:
        raise TreadleError(
            Code.INVALID,
            f"{way.ssh} is set to run “{way.command}”, which an install would not replace. "
            "Update that program yourself, or add the host again without a command.",
        )
    program = await asyncio.to_thread(_program)
    pipe = await SshPipe.open(parts, way, scripts.run_python())
    try:
        async with asyncio.timeout(limits.INSTALL_SECONDS):
            await pipe.send(program.encode())
            pipe.end_input()
            failure = await _outcome(pipe)
    except TimeoutError:
        failure = f"It took more than {limits.INSTALL_SECONDS // 60} minutes."
    except TreadleError as error:
        if error.code != Code.TREADLE_MISSING:
            raise
        failure = "It has no Python 3.11 or newer. Install one there, and try again."
    finally:
        await pipe.close()
    if failure:
        message = f"Treadle could not be installed on {way.ssh}. {failure}"
        raise TreadleError(Code.INSTALL_FAILED, message)


async def _outcome(pipe: SshPipe) -> str:
    while True:
        _, marker, outcome = (await pipe.receive()).partition(far_installer.MARKER.encode())
        if marker:
            return str(json.loads(outcome))


def _program() -> str:
    needed = [
        requirement
        for requirement in metadata.requires("treadle") or ()
        if _name_in(requirement) not in _WINDOW_DEPENDENCIES
    ]
    version = metadata.version("treadle")
    pins = _pins(needed)
    # Named as a constraint too, a package that pip cannot find would be told as a conflict.
    requirements = [_pinned(each, pins.pop(_name_in(each), None)) for each in needed]
    order = {
        "folder": scripts.INSTALLS,
        "version": version,
        "requirements": requirements,
        "pins": sorted(pins.values()),
        "archive": base64.b64encode(_archive(version, needed)).decode(),
    }
    source = Path(far_installer.__file__).read_text(encoding="utf-8")
    return f"{source}\nmain(Order(**{order!r}))"


def _name_in(requirement: str) -> str:
    return re.sub(r"[_.]", "-", re.split(r"[^\w.-]", requirement)[0].lower())


def _pinned(requirement: str, pin: str | None) -> str:
    bounds, semicolon, platforms = requirement.partition(";")
    return f"{pin or bounds}{semicolon}{platforms}"


def _pins(requirements: list[str]) -> dict[str, str]:
    """The versions that run here, of all that these may need. The host's pip picks among them."""
    versions: dict[str, str] = {}
    waiting = list(requirements)
    while waiting:
        name = _name_in(waiting.pop())
        if name not in versions and (found := next(iter(metadata.distributions(name=name)), None)):
            versions[name] = found.version
            waiting += found.requires or ()
    return {name: f"{name}=={version}" for name, version in versions.items()}


def _archive(version: str, requirements: list[str]) -> bytes:
    """The same files always give the same bytes."""
    about = ["Metadata-Version: 2.1", "Name: treadle", f"Version: {version}"]
    about += [f"Requires-Dist: {requirement}" for requirement in requirements]
    files = {f"treadle-{version}.dist-info/METADATA": "\n".join(about).encode()}
    executable = set()
    for package in _PACKAGES:
        folder = Path(str(resources.files(package)))
        for path in folder.rglob("*"):
            name = path.relative_to(folder.parent).as_posix()
            if path.is_file() and path.suffix != ".pyc" and not name.startswith(_WINDOW_FOLDERS):
                files[name] = path.read_bytes()
                if path.stat().st_mode & 0o100:
                    executable.add(name)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o755 if name in executable else 0o644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
