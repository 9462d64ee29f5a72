"""What a command acts on."""

from collections.abc import Coroutine
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from treadle.ui import on_demand
from treadle.ui.composer.box import Composer
from treadle.ui.composer.type_ahead import TypeAhead
from treadle.ui.kit.sheet import ask_for_name
from treadle.ui.link import EngineLink
from treadle.ui.thread.desk import Desk
from treadle_engine.contracts import operations
from treadle_engine.contracts.attention import MarkRead
from treadle_engine.contracts.lineage import ForkThread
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
        return self.bench.overview.find(self.thread_id) is not None

    @property
    def has_project(self) -> bool:
        return self.project_id in self.bench.overview.projects

    @property
    def has_other_hosts(self) -> bool:
        return bool(self.bench.overview.hosts.others)

    @property
    def thread(self) -> Thread:
        thread = self.bench.overview.find(self.thread_id)
        assert thread
        return thread

    @property
    def project(self) -> Project:
        return self.bench.overview.projects[self.project_id]

    def do(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> None:
        self.spawn(self.link.call(operation, request))

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        self.link.spawn(work, self.bench)

    def archive(self) -> None:
        is_open = self.thread_id == self.desk.thread_id
        self.spawn(self.bench.archiver.archive(self.thread, self.desk, is_open=is_open))

    def take_up(self, made: Thread) -> None:
        self.bench.take_up(made, self.desk)

    def start_side_chat(self) -> None:
        def show(chat: Thread) -> Composer | None:
            self.take_up(chat)
            desk = self.desk if self.desk.side_chat_id == chat.id else self.bench.desk
            return desk.page_of(chat.id).composer

        request = ForkThread(thread=self.thread_id, side_chat=True)
        keys = TypeAhead(self.desk.window(), self.bench.drafts.of(self.thread_id).put_last)
        keys.wait_for(self.link, self.link.call(operations.THREAD_FORK, request), show)

    def send_to_thread(self) -> None:
        """With the selection or the message in view, where this thread is on the desk."""
        page = self.desk.page_in_use
        if self.thread_id == self.desk.thread_id or self.thread_id == page.thread_id:
            page.send_to_thread(page.narrative.text_to_send())
        else:
            on_demand.ask_to_send(self.link, self.bench.overview, self.desk, self.thread_id)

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

    def open_settings(self, page: str | None = None) -> None:
        overview = self.bench.overview
        on_demand.SettingsSheet(self.link, overview, self.desk, page, self.project_id).open()

    def list_archived(self) -> None:
        overview = self.bench.overview
        on_demand.ArchivedSheet(self.link, overview, self.desk, self.bench.show_item).open()

    def list_worktrees(self) -> None:
        overview = self.bench.overview
        on_demand.WorktreesSheet(self.link, overview, self.desk, self.bench.show_item).open()

    def resize_text(self, by_percent: int) -> None:
        percent = max(80, min(self.link.settings.text_percent + by_percent, 200))
        self.do(operations.SETTINGS_UPDATE, UpdateSettings(text_percent=percent))
