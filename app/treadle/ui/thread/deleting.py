"""Asks before a thread or a project is deleted, with all that would go."""

from collections import defaultdict
from collections.abc import Awaitable, Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import Button, label, paragraph
from treadle.ui.kit.layouts import Scroller, column, row
from treadle.ui.link import EngineLink
from treadle.ui.work.wording import file_names
from treadle_engine.contracts import operations
from treadle_engine.contracts.environments import ListEnvironments, ShowLosses
from treadle_engine.contracts.projects import ChangeProject, Project
from treadle_engine.contracts.threads import ChangeThread, ListThreads, Thread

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
    active = await link.read_all(operations.THREAD_LIST, ListThreads(project=project.id))
    archived = await link.read_all(
        operations.THREAD_LIST, ListThreads(project=project.id, archived=True)
    )
    threads = wording.counted(len(active) + len(archived), "thread")
    among = f", {len(archived):,} of them archived" if archived else ""
    sentences = [f"Treadle forgets the project for good, with {threads}{among}."]
    if busy := sum(each.status in ("working", "needs_you") for each in active):
        sentences.append(f"This stops the work of {wording.counted(busy, 'thread')} at once.")
    sentences += await _losses_elsewhere(link, project)
    sentences += await _worktree_losses(link, project)
    sentences.append(f"The files in {wording.short_path(project.path)} stay as they are.")
    ask_to_destroy(
        link,
        parent,
        f"Delete the project {project.name}?",
        sentences,
        "Delete the project",
        lambda: link.call(operations.PROJECT_DELETE, ChangeProject(project=project.id)),
    )


async def _losses_elsewhere(link: EngineLink, project: Project) -> list[str]:
    """The threads of other projects that this one's threads own, however deep."""
    threads = await link.read_all(operations.THREAD_LIST, ListThreads())
    threads += await link.read_all(operations.THREAD_LIST, ListThreads(archived=True))
    owned: dict[str | None, list[Thread]] = defaultdict(list)
    for thread in threads:
        if thread.project != project.id:
            owned[thread.owner].append(thread)
    going = [each for each in threads if each.project == project.id]
    for thread in going:
        going += owned[thread.id]
    if not (names := [f"“{each.title}”" for each in going if each.project != project.id]):
        return []
    count = wording.counted(len(names), "thread")
    return [f"This also deletes {count} that it owns in other projects: {file_names(names)}."]


async def _worktree_losses(link: EngineLink, project: Project) -> list[str]:
    sentences = []
    places = await link.read_all(operations.ENVIRONMENT_LIST, ListEnvironments(project=project.id))
    for place in places:
        if not (place.managed and place.branch and place.threads):
            continue
        request = ShowLosses(thread=place.threads[0], delete=True)
        losses = await link.call(operations.THREAD_LOSSES, request)
        sentence = f"The worktree of {place.branch} is removed"
        if len(place.threads) > 1:
            # The losses of one thread leave out a worktree that others use.
            sentence += ", with whatever is not committed there"
        elif lost := len({*losses.uncommitted, *losses.unsaveable}):
            sentence += f", and uncommitted work in {wording.counted(lost, 'file')} is lost"
        sentences.append(f"{sentence}.")
    return sentences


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
