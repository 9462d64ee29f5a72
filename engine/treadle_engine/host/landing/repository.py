"""The user's repository, as seen from one of its checkouts."""

import asyncio
import os
import posixpath
import shlex
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_landing import Outcome
from treadle_engine.host.checks.command import Command
from treadle_engine.host.parts import Parts
from treadle_engine.host.processes.child import SIGNALLED
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import NO_IDENTITY, Git, GitKilledError

# These would point git at another repository.
_PLACE_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
)
# Housekeeping would be ended along with the command that began it.
_NO_HOUSEKEEPING = ("-c", "gc.auto=0", "-c", "maintenance.auto=false")


@dataclass(frozen=True)
class Repository:
    """Paths are bytes, relative to the top of the checkout."""

    parts: Parts
    git: Git
    """Runs at the top, with no hooks."""
    prefix: bytes
    """From the top to the workspace."""

    @classmethod
    async def find(cls, parts: Parts, folder: str) -> Self | None:
        workspace = Path(await parts.workspaces.resolve_folder(folder))
        git = await parts.workspaces.user_git(workspace)
        top = await git.ask("rev-parse", "--show-toplevel")
        if not top:
            return None
        root = Path(os.fsdecode(top))
        prefix = os.fsencode(os.path.relpath(workspace, root))
        return cls(parts, Git(git.program, root, git.env), prefix)

    @property
    def root(self) -> Path:
        return self.git.folder

    def shown(self, paths: Iterable[bytes]) -> list[str]:
        start = b"/" + self.prefix
        return sorted(names.to_text(posixpath.relpath(b"/" + path, start)) for path in paths)

    def from_shown(self, paths: Iterable[str]) -> list[bytes]:
        return [posixpath.normpath(self.prefix + b"/" + names.to_bytes(path)) for path in paths]

    async def text(self, *arguments: str) -> str | None:
        answer = await self.git.ask(*arguments)
        return os.fsdecode(answer) if answer else None

    async def commit_of(self, name: str) -> str | None:
        return await self.text("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    async def base_commit(self, base: str) -> str | None:
        """A tag of the same name must not stand in for the branch."""
        return await self.commit_of(f"refs/heads/{base}") or await self.commit_of(base)

    async def branch(self) -> str | None:
        ref = await self.text("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    async def contains(self, commit: str, ancestor: str) -> bool:
        return await self.git.ask("merge-base", "--is-ancestor", ancestor, commit) is not None

    async def differences(self, old: str, new: str) -> set[bytes]:
        output = await self.git.run("diff-tree", "-r", "-z", "--name-only", old, new, "--")
        return set(output.records())

    async def status(self) -> dict[bytes, bytes]:
        """Each path with its two letters. A repository inside this one ends in a slash."""
        options = ("--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
        output = await self.git.run("status", "--porcelain", "-z", *options)
        return {record[3:]: record[:2] for record in output.records()}

    async def git_path(self, name: str) -> Path:
        return self.root / os.fsdecode((await self.git.run("rev-parse", "--git-path", name)).line())

    async def checkout_locks(self) -> list[str]:
        """What a commit or a merge here may lock."""
        branch = await self.branch()
        return ["index", "HEAD", "ORIG_HEAD", *([f"refs/heads/{branch}"] if branch else [])]

    async def change_index(self, *arguments: str, feed: bytes) -> None:
        await self.parts.locks.run(self.git, ["index"], *arguments, feed=feed)

    async def as_user(self, *arguments: str, locks: Sequence[str] = ()) -> Outcome:
        """Git as in the user's terminal: with their identity, hooks, signing and credentials."""
        return await self.run(self.git.program, *_NO_HOUSEKEEPING, *arguments, locks=locks)

    async def run(self, *words: str, locks: Sequence[str] = ()) -> Outcome:
        try:
            async with self.parts.locks.taking(self.git, locks) if locks else nullcontext():
                return await self._run(words)
        except GitKilledError as error:
            return Outcome(ok=False, output=error.reason)

    async def _run(self, words: Sequence[str]) -> Outcome:
        login = await self.parts.environment.complete()
        env = {name: value for name, value in login.items() if name not in _PLACE_VARIABLES}
        env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true", "GH_PROMPT_DISABLED": "1"}
        command, output = Command(self.parts.registry), ""
        try:
            async with asyncio.timeout(limits.GIT_SECONDS):
                await command.run(shlex.join(words), str(self.root), env)
                while True:
                    more = await command.read()
                    output = (output + more.text)[-limits.JOB_OUTPUT_CHARS :]
                    if (more.exit_code or 0) > SIGNALLED:
                        raise GitKilledError(output)
                    if more.exit_code is not None:
                        return Outcome(ok=more.exit_code == 0, output=output)
        except TimeoutError:
            ending = f"It was stopped after {limits.GIT_SECONDS} seconds."
            raise GitKilledError(f"{output}\n{ending}\n") from None
        finally:
            await command.end()

    async def require_identity(self) -> None:
        """For when a commit has failed, since git's own words for this cause are many."""
        if not (await self.as_user("var", "GIT_COMMITTER_IDENT")).ok:
            raise TreadleError(Code.GIT_FAILED, NO_IDENTITY)


@asynccontextmanager
async def scratch_folder() -> AsyncIterator[Path]:
    folder = tempfile.mkdtemp(prefix="treadle-")
    try:
        yield Path(folder)
    finally:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


async def written(path: Path, content: bytes) -> str:
    await asyncio.to_thread(path.write_bytes, content)
    return str(path)
