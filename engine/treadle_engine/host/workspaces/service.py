"""The workspace commands of the host contract."""

import asyncio
import re
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import AgentProfile
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Change, Skipped
from treadle_engine.contracts.host import ChangedFile, Patch, Snapshot, WorkspaceFacts
from treadle_engine.contracts.hosts import Folders
from treadle_engine.contracts.preflight import Instruction
from treadle_engine.host.login_environment import LoginEnvironment
from treadle_engine.host.workspaces import checkout, diffs, folders
from treadle_engine.host.workspaces.file_index import FileIndex
from treadle_engine.host.workspaces.git import Git, GitError
from treadle_engine.host.workspaces.instructions import find_instructions
from treadle_engine.host.workspaces.listing import list_paths, parse_tracked
from treadle_engine.host.workspaces.snapshot_store import SnapshotStore
from treadle_engine.host.workspaces.snapshots import Snapshotter

_TREE_ID = re.compile(r"[0-9a-f]{40}")
# Long enough for the keys of one search, and short enough for a new file to be found.
_INDEX_SECONDS = 5
_NO_GIT = "git is not installed. Install it to see what runs change."


class Workspaces:
    def __init__(
        self, folder: Path, environment: LoginEnvironment, data_folder: Path | None = None
    ) -> None:
        """Snapshots are kept under `folder`. Neither it nor `data_folder` is ever part of one."""
        self.store = SnapshotStore(folder / "snapshots.git")
        self._snapshotter = Snapshotter(self.store)
        self._own_folders = [self.store.folder, folder, data_folder or folder]
        self._environment = environment
        self._prepared = False
        self._preparing = asyncio.Lock()
        self._turns: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._under_way: dict[asyncio.Timeout, asyncio.Event] = {}
        self._indexes: dict[Path, FileIndex] = {}
        self._indexing: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._closed = False

    async def close(self) -> None:
        """End the snapshots and diffs that are under way, with their git processes."""
        self._closed = True
        under_way = dict(self._under_way)
        for deadline in under_way:
            if not deadline.expired():
                deadline.reschedule(0)
        for ended in under_way.values():
            await ended.wait()
        await self._snapshotter.close()

    async def resolve_folder(self, path: str) -> str:
        return await asyncio.to_thread(folders.resolve_folder, path)

    async def list_folders(self, path: str, *, hidden: bool) -> Folders:
        return await asyncio.to_thread(folders.list_folders, path, hidden=hidden)

    async def folders_exist(self, paths: list[str]) -> list[bool]:
        return await asyncio.to_thread(lambda: [folders.is_folder(path) for path in paths])

    async def inspect(
        self, path: str, profile: AgentProfile, *, ask_git: bool = True
    ) -> WorkspaceFacts:
        home = Path((await self._environment.get()).get("HOME") or Path.home())

        def look() -> tuple[Path, Path | None, list[Instruction]]:
            workspace = Path(folders.resolve_folder(path))
            root = folders.checkout_around(workspace)
            return workspace, root, find_instructions(profile, home, root or workspace, workspace)

        try:
            workspace, root, instructions = await asyncio.to_thread(look)
        except TreadleError:
            return WorkspaceFacts(exists=False)
        branch, dirty = None, False
        if root and ask_git:
            # Without git it is a plain folder, where agents work all the same.
            with suppress(TreadleError, OSError):
                user = await self.user_git(workspace)
                own = await self._own_folders_in(workspace)
                branch, dirty = await asyncio.gather(
                    checkout.read_branch(user), checkout.is_dirty(user, own)
                )
        return WorkspaceFacts(exists=True, branch=branch, dirty=dirty, instructions=instructions)

    async def find_files(self, workspace: str, query: str, limit: int) -> list[str]:
        folder = Path(await self.resolve_folder(workspace))
        async with self._bounded("Listing the files", limits.SNAPSHOT_SECONDS):
            async with self._indexing[folder]:
                index = self._indexes.get(folder) or await self._index(folder)
            return await asyncio.to_thread(index.find, query, limit)

    async def _index(self, folder: Path) -> FileIndex:
        user = await self.user_git(folder)
        await self._prepare_store()
        listing = await list_paths(user, self.store.folder)
        deleted = (await user.ask("ls-files", "-z", "--deleted") or b"").split(b"\0")
        own = tuple(path + b"/" for path in await self._own_folders_in(folder))
        tracked = await asyncio.to_thread(parse_tracked, listing, folder)
        present = (tracked.paths | listing.untracked).difference(deleted)
        paths = (path for path in present if not path.startswith(own))
        index = self._indexes[folder] = await asyncio.to_thread(FileIndex, paths)
        asyncio.get_running_loop().call_later(_INDEX_SECONDS, self._indexes.pop, folder)
        return index

    async def snapshot(self, workspace: str) -> Snapshot:
        def locate() -> tuple[Path, list[bytes]]:
            folder = Path(folders.resolve_folder(workspace))
            return folder, folders.folders_inside(folder, self._own_folders)

        try:
            async with self._bounded("The snapshot", limits.SNAPSHOT_SECONDS):
                folder, own = await asyncio.to_thread(locate)
                user = await self.user_git(folder)
                await self._prepare_store()
                async with self._turns[folder]:
                    return await self._snapshotter.take(user, own)
        except TreadleError as error:
            return Snapshot(tree=None, skipped=[Skipped(path=".", reason=error.message)])

    async def changes(self, workspace: str, before: str, after: str) -> list[ChangedFile]:
        async with self.comparing(before, after) as git:
            return await diffs.list_changes(git, Path(workspace), before, after)

    async def patch(self, workspace: str, before: str, after: str, change: Change) -> Patch:
        async with self.comparing(before, after) as git:
            return await diffs.read_patch(git, before, after, change)

    @asynccontextmanager
    async def comparing(
        self, *trees: str, seconds: float = limits.DIFF_SECONDS
    ) -> AsyncIterator[Git]:
        """Git in the directory that holds these snapshots, for a limited time."""
        for tree in trees:
            if not _TREE_ID.fullmatch(tree):
                raise TreadleError(Code.INVALID, f"“{tree}” is not the id of a snapshot.")
        async with self._bounded("Comparing the snapshots", seconds):
            await self._prepare_store()
            git = self.store.git(await self._find_git())
            try:
                yield git
            except GitError:
                for tree in trees:
                    if await git.ask("cat-file", "-t", tree) != b"tree":
                        message = f"The snapshot {tree} is no longer in {self.store.folder}."
                        raise TreadleError(Code.NOT_FOUND, message) from None
                raise

    @asynccontextmanager
    async def _bounded(self, work: str, seconds: float) -> AsyncIterator[None]:
        """Ends the work at its time limit or on `close`, and puts any failure into words."""
        deadline, ended = asyncio.timeout(0 if self._closed else seconds), asyncio.Event()
        self._under_way[deadline] = ended
        try:
            async with deadline:
                yield
        except TimeoutError:
            if self._closed:
                raise TreadleError(Code.ENGINE_STOPPED, f"{work} ended as Treadle quit.") from None
            raise TreadleError(Code.TIMEOUT, f"{work} took over {seconds} seconds.") from None
        except OSError as error:
            raise TreadleError(Code.INTERNAL, f"{work} failed: {error}") from error
        finally:
            del self._under_way[deadline]
            ended.set()

    async def _prepare_store(self) -> None:
        async with self._preparing:
            if not self._prepared or not self.store.folder.exists():
                await asyncio.to_thread(self.store.prepare)
                self._prepared = True

    async def _own_folders_in(self, workspace: Path) -> list[bytes]:
        return await asyncio.to_thread(folders.folders_inside, workspace, self._own_folders)

    async def user_git(self, workspace: Path) -> Git:
        return Git.as_user(await self._find_git(), workspace, await self._environment.get())

    async def _find_git(self) -> str:
        search_path = (await self._environment.get())["PATH"]
        program = await asyncio.to_thread(shutil.which, "git", path=search_path)
        if program is None:
            raise TreadleError(Code.UNSUPPORTED, _NO_GIT)
        return program
