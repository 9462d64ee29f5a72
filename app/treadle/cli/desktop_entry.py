"""Treadle's entry and icons in a freedesktop.org application menu."""

import os
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from treadle.installation import DESKTOP_NAME
from treadle_engine.contracts.errors import Code, TreadleError

_ENTRY = f"applications/{DESKTOP_NAME}.desktop"
_THEME = "icons/hicolor"
_ICONS = {
    f"{_THEME}/scalable/apps/{DESKTOP_NAME}.svg": "icons/treadle.svg",
    f"{_THEME}/48x48/apps/{DESKTOP_NAME}.png": "icons/treadle-48.png",
    f"{_THEME}/256x256/apps/{DESKTOP_NAME}.png": "icons/treadle-256.png",
}
_TEXT = """\
[Desktop Entry]
Type=Application
Name=Treadle
GenericName=Coding Agent Manager
Comment=Steer several coding agents at once
Keywords=agent;AI;code;git;worktree;
Categories=Development;
Icon={name}
TryExec={program}
Exec={command}
Terminal=false
StartupNotify=true
StartupWMClass=Treadle
"""


def install(command: Sequence[str]) -> list[Path]:
    """Returns the files, the entry last."""
    text = _entry_text(command)
    wanted = {
        name: (files("treadle_resources") / icon).read_bytes() for name, icon in _ICONS.items()
    }
    folder = _data_home()
    paths = []
    for name, content in (wanted | {_ENTRY: text.encode()}).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # The desktop watches these folders, and must not read half a file.
        draft = path.with_suffix(".new")
        draft.write_bytes(content)
        paths.append(draft.replace(path))
    _outdate_icon_cache()
    return paths


def uninstall() -> list[Path]:
    """Returns the files that were there."""
    paths = [path for name in (*_ICONS, _ENTRY) if (path := _data_home() / name).exists()]
    for path in paths:
        path.unlink()
    _outdate_icon_cache()
    return paths


def _data_home() -> Path:
    chosen = Path(os.environ.get("XDG_DATA_HOME", ""))
    return chosen if chosen.is_absolute() else Path.home() / ".local/share"


def _outdate_icon_cache() -> None:
    """A theme's cache is trusted only while it is newer than the theme's folder."""
    if (theme := _data_home() / _THEME).is_dir():
        theme.touch()


def _entry_text(command: Sequence[str]) -> str:
    program = command[0]
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", program):
        raise TreadleError(
            Code.UNSUPPORTED,
            f"A desktop entry cannot hold the path {program!r}. "
            "Move Treadle to a folder with a plainer name.",
        )
    if re.search("[%=]", program):
        # The first word may hold no "=", and GNOME looks it up before it reads "%%" as "%".
        command = ["/bin/sh", "-c", 'exec "$@"', "sh", *command]
    line = " ".join(map(_argument, command))
    return _TEXT.format(name=DESKTOP_NAME, program=_value(program), command=_value(line))


def _argument(word: str) -> str:
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return '"{}"'.format(re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%"))


def _value(text: str) -> str:
    return text.replace("\\", "\\\\")
