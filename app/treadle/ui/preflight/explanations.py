"""What the workspace and the instructions of the preflight line open."""

from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.popover import Popover
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts.preflight import Instruction

_CHANGES = {
    "new": "new since the last run",
    "changed": "changed since the last run",
    "removed": "removed since the last run",
    None: "",
}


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


def explain_instructions(watch: ThreadWatch, anchor: QWidget) -> None:
    if watch.preflight is None:
        return
    agent, instructions = watch.preflight.agent.title, watch.preflight.instructions
    popover = Popover(anchor, "Instructions", width=420)

    def add(title: str, instruction: Instruction) -> None:
        place = wording.short_path(instruction.path) if instruction.path else "Kept by Treadle"
        popover.add_option(
            title,
            partial(_show_text, watch.link, anchor, instruction, place),
            detail=place,
            aside=" · ".join(
                filter(None, [_CHANGES[instruction.change], wording.size(instruction.size)])
            ),
            aside_tone="warning" if instruction.change else "muted",
        )

    present = [each for each in instructions if each.change != "removed"]
    read = [each for each in present if each.read]
    ignored = [each for each in present if not each.read]
    popover.add_heading(f"{agent} reads, in this order" if read else "Instructions")
    for number, instruction in enumerate(read, start=1):
        add(f"{number}. {instruction.name}", instruction)
    if not read:
        popover.add_note(f"This workspace has no instruction file that {agent} reads.")
    if ignored:
        popover.add_divider()
        popover.add_heading(f"{agent} ignores")
    for instruction in ignored:
        add(instruction.name, instruction)
    for instruction in instructions:
        if instruction.change == "removed":
            popover.add_note(f"{instruction.name} was {_CHANGES['removed']}.", "warning")
    popover.open()


def _show_text(link: EngineLink, parent: QWidget, instruction: Instruction, place: str) -> None:
    sheet = Sheet(link, parent, instruction.name, place, dismiss="Close", width=680)
    sheet.add_code("Instructions", instruction.text).setMinimumHeight(360)
    sheet.open()
