"""From a folder or a project to the thread in which the user goes on."""

from pathlib import Path
from typing import TYPE_CHECKING

from treadle.ui.composer.box import Composer
from treadle.ui.composer.type_ahead import TypeAhead
from treadle.ui.kit.file_dialogs import choose_folder
from treadle.ui.kit.sheet import dialogs_closed
from treadle.ui.thread.starting import ThreadStarter
from treadle.ui.thread_index import latest
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.projects import AddProject
from treadle_engine.contracts.threads import ShowThread, Thread

if TYPE_CHECKING:
    from treadle.ui.workbench import Workbench


class Opener:
    def __init__(self, bench: "Workbench") -> None:
        self._bench = bench
        self._link = bench.link
        self._starter = ThreadStarter(bench.link, bench.overview)
        self._stranded = ""
        """Typed for a thread that could not be made, while no composer was there to take it."""

    def add_project(self) -> None:
        choose_folder(self._bench, "Choose a project's folder", self.open_folder)

    def open_folder(self, folder: Path) -> None:
        self._link.spawn(self._open_folder(folder), self._bench)

    def open_project(self, project_id: str) -> None:
        self._link.spawn(self._open_project(project_id), self._bench)

    def new_thread(
        self, project_id: str, *, manager: bool = False, host: str | None = None
    ) -> None:
        making = self._starter.unused_thread(project_id, manager=manager, host=host)
        TypeAhead(self._bench.window(), self._rescue).wait_for(self._link, making, self._show_new)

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
            self.new_thread(project_id, host=host)

    def _show_new(self, thread: Thread) -> Composer | None:
        self._bench.show_thread(thread.id)
        self._bench.drafts.of(thread.id).put_last(self._stranded)
        self._stranded = ""
        return self._bench.page.composer

    def _rescue(self, text: str) -> None:
        if composer := self._bench.desk.composer:
            composer.draft.put_last(text)
        else:
            self._stranded = f"{self._stranded}\n{text}".lstrip()

    async def _take_over(self, thread_id: str) -> None:
        made = await self._link.call(operations.THREAD_SHOW, ShowThread(thread=thread_id))
        made = await self._starter.carry_over(made)
        self._bench.overview.include(await self._starter.keep_apart(made))
        self._bench.show_item(thread_id)
