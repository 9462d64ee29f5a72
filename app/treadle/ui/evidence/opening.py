"""Opening a changed file outside Treadle."""

from pathlib import Path

from PySide6.QtGui import QDesktopServices

from treadle.ui.link import EngineLink
from treadle.ui.narrative.links import destination
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.threads import ShowThread


async def open_file(link: EngineLink, thread_id: str, path: str) -> None:
    """A file that the desktop might run, rather than show, leads to its folder."""
    thread = await link.call(operations.THREAD_SHOW, ShowThread(thread=thread_id))
    target = destination(Path(thread.workspace, path).as_uri(), thread.workspace)
    if target is None:
        raise TreadleError(Code.NOT_FOUND, f"{path} is not in the workspace any more.")
    if not QDesktopServices.openUrl(target):
        raise TreadleError(Code.UNSUPPORTED, f"No program on this computer opens {path}.")
