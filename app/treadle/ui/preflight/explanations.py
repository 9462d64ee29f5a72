"""What the workspace of the preflight line opens."""

from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.popover import Popover
from treadle.ui.link import EngineLink
from treadle.ui.thread.watch import ThreadWatch


def explain_workspace(watch: ThreadWatch, anchor: QWidget) -> None:
    if watch.preflight is None:
        return
    workspace = watch.preflight.workspace
    popover = Popover(anchor, "Workspace")
    popover.add_heading("Workspace")
    popover.add_note(wording.short_path(workspace.path), "text")
    kind = "a worktree that Treadle manages" if workspace.managed else "your own folder"
    branch = f", on the branch {workspace.branch}" if workspace.branch else ""
    if workspace.state == "missing":
        popover.add_note("This folder is not there.", "danger")
    else:
        popover.add_note(f"The agent works directly in {kind}{branch}.")
    popover.add_divider()
    popover.add_option("Copy the path", lambda: QGuiApplication.clipboard().setText(workspace.path))
    if workspace.state == "ready":
        popover.add_option("Open the folder", partial(_open_folder, watch.link, workspace.path))
    popover.open()


def _open_folder(link: EngineLink, path: str) -> None:
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
        link.failed.emit(f"This desktop has no program that opens folders. The path is {path}")
