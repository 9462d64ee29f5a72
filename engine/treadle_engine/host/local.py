"""The host that runs in the engine's own process."""

import asyncio
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from treadle_engine.contracts.agents import (
    AgentLaunch,
    AgentProbe,
    AgentProfile,
    AgentProgram,
    Installation,
)
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.host import (
    Answer,
    ChangedFile,
    EventBatch,
    OpenSession,
    Patch,
    Prompt,
    Session,
    Shelve,
    Snapshot,
    WorkspaceFacts,
)
from treadle_engine.contracts.hosts import Folders
from treadle_engine.host.agents.carrier import Carrier
from treadle_engine.host.agents.carriers import Carriers
from treadle_engine.host.agents.catalogue import catalogue
from treadle_engine.host.checks.service import Checks
from treadle_engine.host.installs.service import Installs
from treadle_engine.host.login_environment import LoginEnvironment
from treadle_engine.host.parts import Parts
from treadle_engine.host.processes.git_locks import GitLocks
from treadle_engine.host.processes.registry import ProcessRegistry
from treadle_engine.host.shelves import Shelves
from treadle_engine.host.sleep import SleepInhibitor
from treadle_engine.host.terminals.service import Terminals
from treadle_engine.host.tools.service import Tools
from treadle_engine.host.workspaces import Workspaces

if TYPE_CHECKING:
    from treadle_engine.host.foreign.service import ForeignThreads
    from treadle_engine.host.landing.service import Landing
    from treadle_engine.host.review.service import Review
    from treadle_engine.host.worktrees.service import Worktrees


class LocalHost:
    """Implements `contracts.host.Host`, which says what each method does."""

    def __init__(self, folder: Path, data_folder: Path | None = None) -> None:
        """`folder` is for the host's own state. No snapshot takes in it or `data_folder`."""
        folder = folder.absolute()
        own_programs = folder / "agents/bin"
        self._environment = LoginEnvironment(folder, own_programs)
        self._registry = ProcessRegistry(folder / "processes")
        tools = Tools(folder / "tools")
        self.tools = tools.calls
        self._carriers = Carriers(folder / "probe", self._registry, self._environment, tools)
        self._workspaces = Workspaces(folder, self._environment, data_folder=data_folder)
        self._installs = Installs(own_programs, self._registry, self._environment)
        self._shelves = Shelves(folder / "attachments")
        self._sleep = SleepInhibitor()
        self.terminals = Terminals(self._registry, self._environment, folder / "probe")
        locks = GitLocks(folder / "git-locks", self._registry)
        parts = Parts(folder, self._environment, self._registry, self._workspaces, locks)
        self.parts = parts
        self.checks = Checks(parts)

    @cached_property
    def worktrees(self) -> "Worktrees":
        from treadle_engine.host.worktrees.service import Worktrees

        return Worktrees(self.parts)

    @cached_property
    def review(self) -> "Review":
        from treadle_engine.host.review.service import Review

        return Review(self.parts)

    @cached_property
    def landing(self) -> "Landing":
        from treadle_engine.host.landing.service import Landing

        return Landing(self.parts)

    @cached_property
    def foreign(self) -> "ForeignThreads":
        from treadle_engine.host.foreign.service import ForeignThreads

        return ForeignThreads(self.parts)

    async def start(self) -> None:
        self._environment.start()
        await self._registry.end_leftovers()
        await self.parts.locks.clear_leftovers()
        await self._installs.remove_unused()

    async def close(self) -> None:
        await asyncio.gather(
            self._carriers.close(),
            self.terminals.close_all(),
            self._installs.close(),
            self.checks.close(),
            self._close_foreign(),
            self._workspaces.close(),
            self._sleep.set(False),
        )
        await self._environment.close()

    async def _close_foreign(self) -> None:
        if "foreign" in vars(self):
            await self.foreign.close()

    # Agents.

    async def catalogue(self) -> list[AgentProfile]:
        return list(catalogue())

    async def find_program(self, launch: AgentLaunch) -> AgentProgram | None:
        return await self._carriers.find_program(launch)

    async def install(self, profile: str) -> None:
        await self._installs.install(profile)

    async def installation(self, profile: str) -> Installation:
        return await self._installs.installation(profile)

    async def read_variable(self, name: str) -> str | None:
        return (await self._environment.complete()).get(name)

    async def reload_environment(self) -> None:
        await self._environment.reload()

    async def probe(self, launch: AgentLaunch) -> AgentProbe:
        return await self._carriers.probe(launch)

    async def find_message(self, launch: AgentLaunch, session: str, message: str) -> bool:
        return await self._carriers.find_message(launch, session, message)

    # Carriers.

    async def open_session(self, request: OpenSession) -> Session:
        return await self._carriers.open(request, await self._shelves.prepare(request.shelf))

    async def fork_session(self, request: OpenSession) -> str:
        return await self._carriers.fork(request, await self._shelves.prepare(request.shelf))

    async def prompt(self, carrier: str, prompt: Prompt) -> None:
        await self._living(carrier).prompt(prompt)

    async def steer(self, carrier: str, prompt: Prompt) -> None:
        await self._living(carrier).steer(prompt)

    async def answer(self, carrier: str, answer: Answer) -> None:
        if living := self._carriers.get(carrier):
            living.answer(answer)

    async def stop_turn(self, carrier: str) -> None:
        if living := self._carriers.get(carrier):
            living.stop_turn()

    async def close_session(self, carrier: str) -> None:
        await self._carriers.close_one(carrier)

    async def receive(self) -> list[EventBatch]:
        return await self._carriers.receive()

    async def keep_awake(self, wanted: bool) -> None:
        await self._sleep.set(wanted)

    def _living(self, carrier: str) -> Carrier:
        if living := self._carriers.get(carrier):
            return living
        raise TreadleError(Code.NOT_FOUND, "The agent has exited.")

    # Attachments.

    async def shelve(self, request: Shelve) -> str:
        return await self._shelves.shelve(request)

    async def clear_shelf(self, shelf: str) -> None:
        await self._shelves.clear(shelf)

    # Workspaces.

    async def resolve_folder(self, path: str) -> str:
        return await self._workspaces.resolve_folder(path)

    async def list_folders(self, path: str, *, hidden: bool) -> Folders:
        return await self._workspaces.list_folders(path, hidden=hidden)

    async def folders_exist(self, paths: list[str]) -> list[bool]:
        return await self._workspaces.folders_exist(paths)

    async def inspect_workspace(
        self, path: str, profile: AgentProfile, *, ask_git: bool
    ) -> WorkspaceFacts:
        return await self._workspaces.inspect(path, profile, ask_git=ask_git)

    async def find_files(self, workspace: str, query: str, limit: int) -> list[str]:
        return await self._workspaces.find_files(workspace, query, limit)

    async def snapshot(self, workspace: str) -> Snapshot:
        return await self._workspaces.snapshot(workspace)

    async def changes(self, workspace: str, before: str, after: str) -> list[ChangedFile]:
        return await self._workspaces.changes(workspace, before, after)

    async def patch(self, workspace: str, before: str, after: str, change: Change) -> Patch:
        return await self._workspaces.patch(workspace, before, after, change)
