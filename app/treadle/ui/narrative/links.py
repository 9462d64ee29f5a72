"""Which of an agent's links are links at all, and what opening one opens."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from PySide6.QtCore import QMimeDatabase, QUrl
from PySide6.QtGui import QDesktopServices

from treadle.ui.link import EngineLink
from treadle.ui.worktrees.opening import open_in_editor
from treadle_engine.contracts.base import LOCAL_HOST

_LINE_SUFFIX = re.compile(r"(:\d+){1,2}(-\d+)?$")
# The desktop would run these, or load them into a browser, instead of showing them.
_ACTIVE_SUFFIX = re.compile(
    r"\.(bat|cmd|command|desktop|hta|html?|jnlp|jse?|ps1|pyw?|reg|sh|svg|tool|url|vb[es]|webloc"
    r"|wsf|xht(ml)?)",
    re.IGNORECASE,
)
_THREAD = "treadle-thread:"


def thread_link(thread: str) -> str:
    """Only Treadle makes these: `allowed_link` lets none through."""
    return _THREAD + thread


def linked_thread(link: str) -> str | None:
    return link.removeprefix(_THREAD) if link.startswith(_THREAD) else None


def allowed_link(href: str, workspace: str) -> str | None:
    """A web address, or the `file:` address of a path in the workspace. Nothing else."""
    try:
        parts = urlsplit(_LINE_SUFFIX.sub("", href))
    except ValueError:
        return None
    if parts.scheme in ("http", "https"):
        return href if parts.netloc else None
    path = unquote(parts.path)
    if parts.scheme not in ("", "file") or parts.netloc or not path or "\0" in path:
        return None
    target = Path(os.path.normpath(Path(workspace, path)))
    inside = Path(workspace).is_absolute() and target.is_relative_to(workspace)
    return target.as_uri() if inside else None


def follow_link(link: EngineLink, address: str, host: str, workspace: str) -> None:
    """A file on another machine opens in an editor, and is never looked for on this one."""
    if host != LOCAL_HOST and QUrl(address).isLocalFile():
        path = QUrl(address).toLocalFile()
        link.spawn(open_in_editor(link, host, path, is_file=path != workspace), link)
    elif (url := destination(address, workspace)) is None:
        link.failed.emit("That link leads to no file in this thread’s workspace.")
    elif not QDesktopServices.openUrl(url):
        link.failed.emit(f"No application could open {url.toDisplayString()}.")


def destination(link: str, workspace: str) -> QUrl | None:
    """What to hand to the desktop. A file that opening might run leads to its folder instead."""
    url = QUrl(link)
    if not url.isLocalFile():
        return url
    path = Path(os.path.realpath(url.toLocalFile()))
    if not path.is_relative_to(os.path.realpath(workspace)) or not path.exists():
        return None
    return QUrl.fromLocalFile(path if _is_inert_file(path) else _plain_folder(path))


def _is_inert_file(path: Path) -> bool:
    if not path.is_file() or path.stat().st_mode & 0o111 or _ACTIVE_SUFFIX.fullmatch(path.suffix):
        return False
    kind = QMimeDatabase().mimeTypeForFile(str(path))
    if kind.inherits("application/x-desktop") or kind.inherits("text/html"):
        return False
    return kind.inherits("text/plain") or kind.name().startswith("image/")


def _plain_folder(path: Path) -> Path:
    # To macOS, a folder with a suffix may be an application.
    return next(each for each in (path, *path.parents) if each.is_dir() and not each.suffix)
