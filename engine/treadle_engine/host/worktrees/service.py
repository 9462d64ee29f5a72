"""Implements `contracts.host_worktrees`, which says what each method does."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_worktrees import Checkout, Holdings, Repository, Saved
from treadle_engine.host.parts import Parts
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import NO_IDENTITY, Git, GitError
from treadle_engine.host.worktrees import branches, included
from treadle_engine.host.worktrees.folders import remove_path, size_on_disk, unregister
from treadle_engine.host.worktrees.saves import Save
from treadle_engine.host.worktrees.survey import take_survey


class Worktrees:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._locks = parts.locks
        self._folder = parts.folder.resolve() / "worktrees"
        # git trips over a worktree that another git is just adding or removing.
        self._registering = asyncio.Lock()

    async def repository(self, source: str) -> Repository:
        async with self._git(source) as git:
            prefix = await git.ask("rev-parse", "--show-prefix")
            if prefix is None or (prefix and await git.ask("check-ignore", ".")):
                return Repository(exists=False)
            return Repository(
                exists=True,
                prefix=names.to_text(prefix),
                current=await branches.current_branch(git),
                branches=list(await branches.branch_tips(git)),
            )

    async def start_of(self, source: str, branch: str | None) -> str | None:
        async with self._git(source) as git:
            ref = os.fsdecode(branches.ref_of(branch)) if branch else "HEAD"
            commit = await _resolve(git, ref)
            return commit if commit and await _resolve(git, f"{commit}:./") else None

    async def commit_all(self, source: str) -> None:
        repository = await self.repository(source)
        async with self._git(source) as git:
            if not repository.exists:
                await git.run("init", "--quiet")
            # Fails where git does not know the user, before anything is staged.
            if not await git.ask("var", "GIT_COMMITTER_IDENT"):
                raise TreadleError(Code.GIT_FAILED, NO_IDENTITY)
            # The runner turns hooks off. A real commit gets the user's own back.
            own = await git.run("config", "-z", "--get-all", "core.hooksPath")
            common = await git.run("rev-parse", "--path-format=absolute", "--git-common-dir")
            hooks = [common.line() + b"/hooks", *own.records()[:-1]][-1]
            only = ["--", "."] if repository.prefix else ["--allow-empty"]
            commit = ("commit", "-m", "First commit", *only)
            branch = branches.ref_of(await branches.current_branch(git) or "")
            async with self._locks.taking(git, ["index", "HEAD", branch]) as locking:
                await locking.run("add", "--all", "--", ".")
                await locking.run("-c", b"core.hooksPath=" + hooks, *commit)

    async def place(self, name: str) -> str:
        return str(self._own(str(self._folder / name)))

    async def create(self, checkout: Checkout, commit: str) -> str:
        root = self._own(checkout.root)
        await self.remove(checkout)
        async with self._git(checkout.source) as git, self._registering:
            add = ("worktree", "add", "--detach", "--no-checkout", str(root), commit)
            await self._locks.run(git, [], *add)
            folder = root / await _prefix(git)
        async with self._checking_out(checkout) as git:
            await git.run("reset", "--hard", "--quiet", "--no-recurse-submodules")
            await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
        return str(folder)

    async def check_include_file(self, source: str) -> None:
        async with self._git(source):
            await asyncio.to_thread(included.read_patterns, Path(source))

    async def copy_included(self, checkout: Checkout) -> list[str]:
        root, record = self._own(checkout.root), self._save(checkout).included
        async with self._git(checkout.source) as git:
            prefix = await _prefix(git)
            top = [git.folder, *git.folder.parents][prefix.count("/")]
            found = await included.find_included(git, prefix)
            return _shown(await asyncio.to_thread(included.copy_files, top, root, found, record))

    async def attach(self, checkout: Checkout, branch: str, taken: list[str]) -> str:
        async with self._inside(checkout) as git, self._registering:
            return await branches.attach(git, self._locks, branch, taken)

    async def repair(self, checkout: Checkout) -> None:
        async with self._git(checkout.source) as git:
            await git.run("worktree", "repair", checkout.root)

    async def holdings(self, checkout: Checkout, base: str | None, branch: str | None) -> Holdings:
        save = self._save(checkout)
        if await asyncio.to_thread(Path(checkout.root).is_dir):
            async with self._inside(checkout) as git:
                survey, head = await take_survey(git, save.included), await _resolve(git, "HEAD")
                branch = await branches.current_branch(git) or branch
            found = Holdings(
                uncommitted=_shown(survey.changed),
                ignored=_shown(survey.ignored),
                unsaveable=_shown(survey.unsaveable),
            )
        else:
            head, found = None, Holdings(uncommitted=_shown(await asyncio.to_thread(save.names)))
        async with self._git(checkout.source) as git:
            tips = await branches.branch_tips(git)
            head = head or await _resolve(git, f"{save.ref}^") or tips.get(branch or "")
            if head is None:
                return found
            count = await git.ask(
                "rev-list", "--count", head, "--not", tips.get(base or "", "HEAD")
            )
            holders = await branches.branch_tips(git, f"--contains={head}")
        holder = branch if branch in holders else next(iter(holders), None)
        return found.model_copy(update={"unlanded_commits": int(count or 0), "branch": holder})

    async def save(self, checkout: Checkout) -> Saved:
        save = self._save(checkout)
        async with self._inside(checkout) as git:
            survey = await take_survey(git, save.included)
            head = (await git.run("rev-parse", "HEAD")).line().decode()
            branch = await branches.current_branch(git)
            saveable = set(survey.changed + survey.hidden).difference(survey.unsaveable)
            async with self._locks.taking(git, ["index", "HEAD", save.ref]) as locking:
                await save.write(locking, head, list(saveable))
                await locking.run("update-ref", "--no-deref", "HEAD", head)
        return Saved(head=head, branch=branch, unsaveable=_shown(survey.unsaveable))

    async def restore(self, checkout: Checkout) -> None:
        async with self._checking_out(checkout) as git:
            await self._save(checkout).apply(git)

    async def remove(self, checkout: Checkout) -> None:
        await _remove(self._own(checkout.root))
        await _remove(self._save(checkout).included)
        with suppress(OSError):
            self._save(checkout).folder.rmdir()
        # `prune` would also drop the user's own worktrees on a disk that is not mounted.
        with suppress(TreadleError):
            async with self._git(checkout.source) as git, self._registering:
                common = await git.run("rev-parse", "--path-format=absolute", "--git-common-dir")
                repository = Path(os.fsdecode(common.line()))
                await asyncio.to_thread(unregister, repository, Path(checkout.root))

    async def forget(self, checkout: Checkout, branch: str | None, base: str | None) -> None:
        save = self._save(checkout)
        await asyncio.to_thread(save.clear)
        with suppress(TreadleError):
            async with self._git(checkout.source) as git:
                await self._locks.run(git, [save.ref, "packed-refs"], "update-ref", "-d", save.ref)
                if branch and base and branch != base:
                    ours, theirs = branches.ref_of(branch), branches.ref_of(base)
                    await git.run("merge-base", "--is-ancestor", ours, theirs)
                    delete = ("branch", "-D", "--", names.to_bytes(branch))
                    await self._locks.run(git, [ours, "packed-refs", "config"], *delete)

    async def size(self, root: str) -> int:
        return await asyncio.to_thread(size_on_disk, self._own(root))

    def _own(self, root: str) -> Path:
        if Path(root).parent != self._folder or Path(root).name == "..":
            raise TreadleError(Code.DENIED, f"Treadle did not make {root}, and leaves it alone.")
        return Path(root)

    def _save(self, checkout: Checkout) -> Save:
        return Save(self._folder.with_name("saves") / Path(checkout.root).name)

    @asynccontextmanager
    async def _checking_out(self, checkout: Checkout) -> AsyncIterator[Git]:
        async with (
            self._inside(checkout) as git,
            self._locks.taking(git, ["index", "HEAD", "ORIG_HEAD"]) as locking,
        ):
            yield locking

    @asynccontextmanager
    async def _inside(self, checkout: Checkout) -> AsyncIterator[Git]:
        """With its `.git` gone, git must not go on to a repository above the worktree."""
        root = self._own(checkout.root)
        async with self._git(str(root)) as git:
            yield git.with_env(GIT_CEILING_DIRECTORIES=str(root.parent))

    @asynccontextmanager
    async def _git(self, folder: str) -> AsyncIterator[Git]:
        """Bounds the work in time, and puts any failure into words."""
        workspaces = self._parts.workspaces
        if await workspaces.folders_exist([folder]) != [True]:
            raise TreadleError(Code.WORKSPACE_MISSING, f"The folder {folder} is gone.")
        try:
            async with asyncio.timeout(limits.GIT_SECONDS):
                yield await workspaces.user_git(Path(folder))
        except TimeoutError:
            message = f"git took over {limits.GIT_SECONDS} seconds in {folder}."
            raise TreadleError(Code.TIMEOUT, message) from None
        except GitError as error:
            raise TreadleError(Code.GIT_FAILED, error.message) from error
        except OSError as error:
            raise TreadleError(Code.GIT_FAILED, f"A file could not be used: {error}.") from error


async def _resolve(git: Git, revision: str) -> str | None:
    found = await git.ask("rev-parse", "--verify", "--quiet", revision)
    return found.decode() if found else None


async def _prefix(git: Git) -> str:
    return os.fsdecode((await git.run("rev-parse", "--show-prefix")).line())


async def _remove(path: Path) -> None:
    try:
        await asyncio.to_thread(remove_path, path)
    except OSError as error:
        raise TreadleError(Code.GIT_FAILED, f"{path} could not be removed: {error}.") from error


def _shown(paths: Iterable[str]) -> list[str]:
    return [names.to_text(os.fsencode(path)) for path in paths]
