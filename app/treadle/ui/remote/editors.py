"""How an editor on this machine is told to open a path on another, over SSH."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.hosts import SshWay

USUAL_EDITORS = ("code", "codium", "cursor", "zed", "zeditor")

_CODE_KIN = re.compile(
    r"code(-insiders|-oss)?|codium(-insiders)?|cursor|windsurf|positron"
    r"|com\.visualstudio\.code|com\.vscodium\.codium"
)
_ZED = re.compile(r"zed(itor|it|-editor)?|dev\.zed\.zed")


class _Address(NamedTuple):
    user: str
    name: str
    port: int | None

    @property
    def authority(self) -> str:
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        name = f"[{self.name}]" if ":" in self.name else self.name
        return f"{user}{name}:{self.port}" if self.port else f"{user}{name}"


def remote_argument(editor: Sequence[str], way: SshWay, path: str, *, is_file: bool) -> str | None:
    """None for an editor that is not known to speak SSH."""
    # Any word may name it, as after `flatpak run`.
    names = [PurePath(word).name.lower() for word in editor]
    address, place = _address(way.ssh), quote(path, errors="surrogateescape")
    if any(map(_CODE_KIN.fullmatch, names)):
        # With `--remote`, it would take a folder whose name has a dot for a file.
        option = "--file-uri" if is_file else "--folder-uri"
        return f"{option}=vscode-remote://ssh-remote+{_code_authority(address)}{place}"
    if any(map(_ZED.fullmatch, names)):
        return f"ssh://{address.authority}{place}"
    return None


def _address(destination: str) -> _Address:
    if not destination.startswith("ssh://"):
        user, _, name = destination.rpartition("@")
        return _Address(user, name.strip("[]"), None)
    try:
        parts = urlsplit(destination)
        port = parts.port
    except ValueError as error:
        raise TreadleError(Code.INVALID, f"No editor can use {destination}: {error}.") from None
    # Not `hostname`, which is in lower case, while a name in an SSH config keeps its case.
    name = re.sub(r":\d*$", "", parts.netloc.rpartition("@")[2]).strip("[]")
    return _Address(unquote(parts.username or ""), name, port)


def _code_authority(address: _Address) -> str:
    """VS Code folds the case of a plain one, and takes any other as JSON in hexadecimal."""
    if re.fullmatch(r"[a-z0-9._-]+", address.user + address.name):
        return address.authority
    fields = {"hostName": address.name, "user": address.user, "port": address.port}
    given = {key: value for key, value in fields.items() if value}
    return json.dumps(given, separators=(",", ":")).encode().hex()
