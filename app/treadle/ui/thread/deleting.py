"""Asks before a thread or a project is deleted, with all that would go."""

from collections.abc import Awaitable, Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from treadle.ui.failures import is_out_of_reach
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import Button, label, paragraph
from treadle.ui.kit.layouts import Scroller, column, row
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.environments import Deleted, Losses, ShowLosses
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.projects import ChangeProject, Project, ShowProject
from treadle_engine.contracts.threads import ChangeThread, Thread

_TALLEST = 320


async def ask_to_delete_thread(link: EngineLink, parent: QWidget, thread: Thread) -> None:
    losses = link.call(operations.THREAD_LOSSES, ShowLosses(thread=thread.id, delete=True))
    request = ChangeThread(thread=thread.id)
    ask_to_destroy(
        link,
        parent,
        f"Delete “{thread.title}”?",
        await _consequences(losses),
        "Delete",
        lambda: _delete(link, link.call(operations.THREAD_DELETE, request), parent.window()),
    )


async def ask_to_delete_project(link: EngineLink, parent: QWidget, project: Project) -> None:
    losses = link.call(operations.PROJECT_LOSSES, ShowProject(project=project.id))
    request = ChangeProject(project=project.id)
    ask_to_destroy(
        link,
        parent,
        f"Delete the project {project.name}?",
        await _consequences(losses),
        "Delete the project",
        lambda: _delete(link, link.call(operations.PROJECT_DELETE, request), parent.window()),
    )


async def _consequences(losses: Awaitable[Losses]) -> list[str]:
    try:
        return (await losses).sentences
    except TreadleError as error:
        if not is_out_of_reach(error):
            raise
        return [
            error.message,
            "Its worktrees there cannot be looked at. Any work in them that has not landed is "
            "lost for good, with the conversation.",
        ]


async def _delete(link: EngineLink, deleting: Awaitable[Deleted], window: QWidget) -> None:
    if (remarks := (await deleting).remarks) and isValid(window):
        Sheet(link, window, "Deleted", " ".join(remarks), dismiss="Close", width=480).open()


def ask_to_destroy(
    link: EngineLink,
    parent: QWidget,
    question: str,
    consequences: list[str],
    answer: str,
    destroy: Callable[[], Awaitable[object]],
) -> None:
    sheet = CarefulSheet(link, parent, question, snug=True)
    listing = QWidget()
    lines = column(on=listing, spacing=6)
    for sentence in consequences:
        line = row(label("•", "muted"), paragraph(sentence))
        line.setStretch(1, 1)
        if bullet := line.itemAt(0):
            bullet.setAlignment(Qt.AlignmentFlag.AlignTop)
        lines.addLayout(line)
    sheet.body.addWidget(Scroller(listing, up_to=_TALLEST))
    button = Button(answer, lambda: sheet.attempt(destroy, button, close=True))
    button.setProperty("role", "destroy")
    sheet.add_button(button)
    sheet.open()
