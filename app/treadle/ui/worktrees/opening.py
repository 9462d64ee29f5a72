"""Opening a workspace outside Treadle."""

import asyncio
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices

from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.link import EngineLink
from treadle.ui.remote import editors
from treadle.ui.wording import short_path
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import Code, TreadleError

_USUAL_EDITORS = ("code", "codium", "zed", "subl", "idea", "pycharm", "kate")
_NAME_IT = "Name your editor in Settings, under Editor."


async def open_in_editor(link: EngineLink, host: str, path: str, *, is_file: bool = False) -> None:
    """`path` is absolute, and is passed as one argument with no shell."""
    if host != LOCAL_HOST:
        program, *arguments = await _remote_command(link, host, path, is_file)
    elif editor := await asyncio.to_thread(_editor_command, link.settings.editor, _USUAL_EDITORS):
        program, *arguments = *editor, path
    else:
        raise TreadleError(Code.NOT_FOUND, f"No editor was found. {_NAME_IT}")
    started, _ = QProcess.startDetached(program, arguments, str(Path.home()))
    if not started:
        raise TreadleError(Code.UNSUPPORTED, f"The editor {program} could not be started.")


async def open_in_file_manager(path: str) -> None:
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
        message = f"This desktop has no program that opens folders. The path is {path}"
        raise TreadleError(Code.UNSUPPORTED, message)


async def _remote_command(link: EngineLink, host: str, path: str, is_file: bool) -> list[str]:
    way = enrolled(link).hosts[host].way
    assert way
    if way.ssh_config:
        # An editor would look the same name up elsewhere, and might reach another machine.
        config = short_path(way.ssh_config)
        raise TreadleError(
            Code.UNSUPPORTED,
            f"{host} is reached through {config}, which editors do not read. Put “Include "
            f"{config}” at the top of ~/.ssh/config, and add the host again without that file.",
        )
    editor = await asyncio.to_thread(_editor_command, link.settings.editor, editors.USUAL_EDITORS)
    if argument := editors.remote_argument(editor, way, path, is_file=is_file):
        return [*editor, argument]
    cause = f"Treadle cannot point {Path(editor[0]).name} there" if editor else "None was found"
    raise TreadleError(
        Code.UNSUPPORTED,
        f"Opening {path} on {host} takes an editor that speaks SSH, such as VS Code, Cursor or "
        f"Zed. {cause}. {_NAME_IT}",
    )


def _editor_command(setting: str, usual: Sequence[str]) -> list[str]:
    """Empty when none is named, and none of the usual ones is there."""
    try:
        words = shlex.split(setting)
    except ValueError as error:
        raise TreadleError(Code.INVALID, f"The editor in Settings: {error}.") from None
    names = [str(Path(words[0]).expanduser())] if words else usual
    if program := next(filter(None, map(shutil.which, names)), None):
        return [program, *words[1:]]
    if words:
        raise TreadleError(Code.NOT_FOUND, f"There is no program “{words[0]}”. {_NAME_IT}")
    return []
