"""From a folder or a project to the thread in which the user goes on."""

from pathlib import Path
from typing import TYPE_CHECKING

from treadle.ui.kit.file_dialogs import choose_folder
from treadle.ui.kit.sheet import dialogs_closed
from treadle.ui.thread.starting import ThreadStarter
from treadle.ui.thread_index import latest
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.projects import AddProject
from treadle_engine.contracts.threads import ShowThread

if TYPE_CHECKING:
    from treadle.ui.workbench import Workbench


class Opener:
    def __init__(self, bench: "Workbench") -> None:
        self._bench = bench
        self._link = bench.link
        self._starter = ThreadStarter(bench.link, bench.overview)

    def add_project(self) -> None:
        choose_folder(self._bench, "Choose a project's folder", self.open_folder)

    def open_folder(self, folder: Path) -> None:
        self._link.spawn(self._open_folder(folder), self._bench)

    def open_project(self, project_id: str) -> None:
        self._link.spawn(self._open_project(project_id), self._bench)

    def new_thread(
        self, project_id: str, *, manager: bool = False, host: str | None = None
    ) -> None:
        self._link.spawn(self._open_unused(project_id, manager=manager, host=host), self._bench)

    def take_over(self, thread_id: str) -> None:
        """A thread that was made because the user chose another agent."""
        self._link.spawn(self._take_over(thread_id), self._bench)

    async def _open_folder(self, folder: Path) -> None:
        project = await self._link.call(operations.PROJECT_ADD, AddProject(path=str(folder)))
        await self._open_project(project.id, LOCAL_HOST)

    async def _open_project(self, project_id: str, host: str | None = None) -> None:
        await dialogs_closed()
        threads = self._bench.overview.threads_of(project_id)
        if thread := latest(each for each in threads if host in (None, each.host)):
            self._bench.show_thread(thread.id)
        else:
            await self._open_unused(project_id, host=host)

    async def _open_unused(
        self, project_id: str, *, manager: bool = False, host: str | None = None
    ) -> None:
        thread = await self._starter.unused_thread(project_id, manager=manager, host=host)
        self._bench.show_thread(thread.id)
        self._bench.desk.focus_composer()

    async def _take_over(self, thread_id: str) -> None:
        made = await self._link.call(operations.THREAD_SHOW, ShowThread(thread=thread_id))
        made = await self._starter.carry_over(made)
        self._bench.overview.include(await self._starter.keep_apart(made))
        self._bench.show_item(thread_id)
