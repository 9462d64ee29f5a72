"""What a command acts on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from treadle.ui.kit.sheet import ask_for_name
from treadle.ui.link import EngineLink
from treadle.ui.thread.desk import Desk
from treadle_engine.contracts import operations
from treadle_engine.contracts.attention import MarkRead
from treadle_engine.contracts.operation import Operation, ReplyT, RequestT
from treadle_engine.contracts.projects import Project, UpdateProject
from treadle_engine.contracts.system import UpdateSettings
from treadle_engine.contracts.threads import ChangeThread, Thread, UpdateThread

if TYPE_CHECKING:
    from treadle.ui.workbench import Workbench


@dataclass(frozen=True)
class Target:
    """The open thread of the window that a command came from, or the sidebar row of its menu."""

    bench: "Workbench"
    desk: Desk
    thread_id: str = ""
    project_id: str = ""

    @property
    def link(self) -> EngineLink:
        return self.bench.link

    @property
    def has_thread(self) -> bool:
        return self.thread_id in self.bench.overview.threads

    @property
    def has_project(self) -> bool:
        return self.project_id in self.bench.overview.projects

    @property
    def thread(self) -> Thread:
        return self.bench.overview.threads[self.thread_id]

    @property
    def project(self) -> Project:
        return self.bench.overview.projects[self.project_id]

    def do(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> None:
        self.link.spawn(self.link.call(operation, request), self.bench)

    def pin(self, pinned: bool) -> None:
        self.do(operations.THREAD_UPDATE, UpdateThread(thread=self.thread_id, pinned=pinned))

    def mark_read(self) -> None:
        self.do(operations.THREAD_MARK_READ, MarkRead(thread=self.thread_id))

    def mark_unread(self) -> None:
        self.do(operations.THREAD_MARK_UNREAD, ChangeThread(thread=self.thread_id))

    def rename_thread(self) -> None:
        async def rename(title: str) -> None:
            request = UpdateThread(thread=self.thread_id, title=title)
            await self.link.call(operations.THREAD_UPDATE, request)

        ask_for_name(self.link, self.desk, "Rename the thread", self.thread.title, rename)

    def rename_project(self) -> None:
        async def rename(name: str) -> None:
            request = UpdateProject(project=self.project_id, name=name)
            await self.link.call(operations.PROJECT_UPDATE, request)

        ask_for_name(self.link, self.desk, "Rename the project", self.project.name, rename)

    def resize_text(self, by_percent: int) -> None:
        percent = max(80, min(self.link.settings.text_percent + by_percent, 200))
        self.do(operations.SETTINGS_UPDATE, UpdateSettings(text_percent=percent))
