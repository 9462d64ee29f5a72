"""Opening a workspace outside Treadle."""

import asyncio
import shlex
import shutil
from pathlib import Path

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices

from treadle.ui.link import EngineLink
from treadle_engine.contracts.errors import Code, TreadleError

_USUAL_EDITORS = ("code", "codium", "zed", "subl", "idea", "pycharm", "kate")


async def open_in_editor(link: EngineLink, path: str) -> None:
    """`path` is absolute, and is passed as one argument with no shell."""
    program, *arguments = await asyncio.to_thread(_editor_command, link.settings.editor)
    started, _ = QProcess.startDetached(program, [*arguments, path], str(Path.home()))
    if not started:
        raise TreadleError(Code.UNSUPPORTED, f"The editor {program} could not be started.")


async def open_in_file_manager(path: str) -> None:
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
        message = f"This desktop has no program that opens folders. The path is {path}"
        raise TreadleError(Code.UNSUPPORTED, message)


def _editor_command(setting: str) -> list[str]:
    try:
        words = shlex.split(setting)
    except ValueError as error:
        raise TreadleError(Code.INVALID, f"The editor in Settings: {error}.") from None
    names = [str(Path(words[0]).expanduser())] if words else _USUAL_EDITORS
    if program := next(filter(None, map(shutil.which, names)), None):
        return [program, *words[1:]]
    cause = f"There is no program “{words[0]}”" if words else "No editor was found"
    raise TreadleError(Code.NOT_FOUND, f"{cause}. Name your editor in Settings, under Editor.")
