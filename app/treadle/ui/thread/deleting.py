"""Asks before a thread or a project is deleted, with all that would go."""

from collections.abc import Awaitable, Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import Button, label, paragraph
from treadle.ui.kit.layouts import Scroller, column, row
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.environments import ShowLosses
from treadle_engine.contracts.projects import ChangeProject, Project, ShowProject
from treadle_engine.contracts.threads import ChangeThread, Thread

_TALLEST = 320


async def ask_to_delete_thread(link: EngineLink, parent: QWidget, thread: Thread) -> None:
    losses = await link.call(operations.THREAD_LOSSES, ShowLosses(thread=thread.id, delete=True))
    ask_to_destroy(
        link,
        parent,
        f"Delete “{thread.title}”?",
        losses.sentences,
        "Delete",
        lambda: link.call(operations.THREAD_DELETE, ChangeThread(thread=thread.id)),
    )


async def ask_to_delete_project(link: EngineLink, parent: QWidget, project: Project) -> None:
    losses = await link.call(operations.PROJECT_LOSSES, ShowProject(project=project.id))
    ask_to_destroy(
        link,
        parent,
        f"Delete the project {project.name}?",
        losses.sentences,
        "Delete the project",
        lambda: link.call(operations.PROJECT_DELETE, ChangeProject(project=project.id)),
    )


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
