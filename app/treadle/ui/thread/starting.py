"""Finding or making the thread in which the user's next piece of work begins."""

import asyncio

from treadle.ui.failures import is_out_of_reach
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.thread_index import latest
from treadle_engine.contracts import operations
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.environments import SetWorkspace, ShowSource
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.threads import (
    ListThreads,
    NewThread,
    ShowThread,
    Thread,
    UpdateThread,
)


class ThreadStarter:
    def __init__(self, link: EngineLink, overview: Overview) -> None:
        self._link = link
        self._overview = overview
        # Two quick presses of "+" must find the same unused thread.
        self._starting = asyncio.Lock()

    async def unused_thread(
        self, project: str, *, manager: bool = False, host: str | None = None
    ) -> Thread:
        async with self._starting:
            newest = await self._link.call(operations.THREAD_LIST, ListThreads(project=project))
            of_its_kind = (
                each
                for each in newest.items
                if each.manager == manager and host in (None, each.host)
            )
            thread = next(filter(_is_unused, of_its_kind), None)
            if thread is None or await self._is_shared(thread):
                request = NewThread(project=project, host=host, manager=manager)
                made = await self._link.call(operations.THREAD_NEW, request)
                thread = await self.carry_over(made)
            thread = await self.keep_apart(thread)
        self._overview.include(thread)
        return thread

    async def _is_shared(self, thread: Thread) -> bool:
        members = await self._link.call(operations.MEMBER_LIST, ShowThread(thread=thread.id))
        return any(each.member != USER.id for each in members.items)

    async def keep_apart(self, new: Thread) -> Thread:
        """Beside another thread at work it gets a worktree, where the project has a commit."""
        others = [each for each in self._overview.threads_of(new.project) if each.host == new.host]
        if new.worktree or all(each.status in ("idle", "failed") for each in others):
            return new
        try:
            project = ShowSource(project=new.project, host=new.host)
            branches = await self._link.call(operations.PROJECT_BRANCHES, project)
        except TreadleError as error:
            if error.code != Code.WORKSPACE_MISSING and not is_out_of_reach(error):
                raise
            return new
        if not branches.items:
            return new
        request = SetWorkspace(thread=new.id, worktree=True, on_send=True)
        return await self._link.call(operations.THREAD_SET_WORKSPACE, request)

    async def carry_over(self, new: Thread) -> Thread:
        """Take the settings of the last thread with this agent. Full is chosen anew each time."""
        threads = self._overview.threads.values()
        last = latest(
            each
            for each in threads
            if each.agent == new.agent and each.runs and _stands_alone(each)
        )
        if last is None:
            return new
        routes = (
            await self._link.read_all(operations.ROUTE_LIST, PageRequest()) if last.route else []
        )
        # A model belongs to its route, so both stay behind when the route has been removed.
        usable = last.route is None or any(route.name == last.route for route in routes)
        request = UpdateThread(
            thread=new.id,
            authority=None if last.authority == "full" else last.authority,
            route=last.route if usable else None,
            model=last.model if usable else None,
        )
        return await self._link.call(operations.THREAD_UPDATE, request)


def _is_unused(thread: Thread) -> bool:
    return (
        thread.runs == 0 and thread.status == "idle" and _stands_alone(thread) and not thread.race
    )


def _stands_alone(thread: Thread) -> bool:
    return not (
        thread.parent or thread.source or thread.owner or thread.carried_by or thread.foreign
    )
