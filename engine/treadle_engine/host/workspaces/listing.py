"""Which paths of a workspace belong in a snapshot: what git tracks, and what it does not ignore."""

import asyncio
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from treadle_engine.host.workspaces import folders
from treadle_engine.host.workspaces.git import Git, GitError, Output
from treadle_engine.host.workspaces.objects import SUBMODULE_MODE

_DEPENDENCY_FOLDERS = (
    "node_modules",
    "bower_components",
    ".pnpm-store",
    ".next",
    ".nuxt",
    ".turbo",
    ".venv",
    "venv",
    ".tox",
    ".nox",
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".gradle",
    ".terraform",
    ".cache",
    ".hg",
    ".svn",
    ".jj",
)
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
# Git gives the untracked paths first, each as `? PATH`.
_UNTRACKED_RECORDS = re.compile(rb"(?:\? [^\0]*+\0)*+")
_UNREADABLE_FOLDER = re.compile(rb"could not open directory '(.*?)/': Permission denied\n", re.S)


@dataclass
class Listing:
    """Paths relative to the workspace. Some may be gone, or be no files."""

    untracked: set[bytes]
    staged: bytes
    """Git's records of what it tracks, as they came. See `parse_tracked`."""
    unreadable_folders: set[bytes] = field(default_factory=set)
    dependency_folders: set[bytes] = field(default_factory=set)


@dataclass
class Tracked:
    paths: set[bytes] = field(default_factory=set)
    submodules: set[bytes] = field(default_factory=set)
    is_sparse: bool = False


async def list_paths(user: Git, own_git_dir: Path) -> Listing:
    if await asyncio.to_thread(folders.checkout_around, user.folder) is None:
        return await _list_plain_folder(user, own_git_dir)
    try:
        output = await user.run(*_UNTRACKED, "--stage", "-t")
    except GitError:
        if await user.ask("rev-parse", "--show-toplevel"):
            raise
        return await _list_plain_folder(user, own_git_dir)
    listing = _parse(output)
    # Such as a project somewhere below a home folder whose repository ignores all but dotfiles.
    if not (listing.staged or listing.untracked) and await _is_ignored_folder(user):
        return await _list_plain_folder(user, own_git_dir)
    return listing


async def _is_ignored_folder(user: Git) -> bool:
    below_root = await user.ask("rev-parse", "--show-prefix")
    return bool(below_root and await user.ask("check-ignore", "."))


async def _list_plain_folder(user: Git, own_git_dir: Path) -> Listing:
    """Our directory stands in for a repository that tracks nothing, so ignore rules still hold."""
    git = user.with_env(GIT_DIR=str(own_git_dir), GIT_WORK_TREE=str(user.folder))
    untracked = [*_UNTRACKED, *(f"--exclude={name}/" for name in _DEPENDENCY_FOLDERS)]
    listing = _parse(await git.run(*untracked, "-t"))
    ignored = await git.run(*untracked, "--ignored", "--directory")
    endings = tuple(f"/{name}/".encode() for name in _DEPENDENCY_FOLDERS)
    listing.dependency_folders = {
        path.removesuffix(b"/") for path in ignored.records() if (b"/" + path).endswith(endings)
    }
    return listing


def _parse(output: Output) -> Listing:
    untracked = _UNTRACKED_RECORDS.match(output.data)
    assert untracked, "the pattern also matches nothing"
    return Listing(
        # The slash is that of a nested repository.
        untracked={record[2:].removesuffix(b"/") for record in untracked[0].split(b"\0")[:-1]},
        staged=output.data[untracked.end() :],
        unreadable_folders=set(_UNREADABLE_FOLDER.findall(output.warnings)),
    )


def parse_tracked(listing: Listing, workspace: Path) -> Tracked:
    """Records read `TAG MODE OBJECT STAGE<tab>PATH`. This blocks."""
    tracked, root = Tracked(), bytes(workspace) + b"/"
    for record in listing.staged.split(b"\0")[:-1]:
        facts, _, path = record.partition(b"\t")
        if facts.startswith(b"S"):
            tracked.is_sparse = True
            # What a sparse checkout leaves out must not count towards the limit on files.
            if not os.path.lexists(root + path):
                continue
        tracked.paths.add(path)
        if facts.startswith(SUBMODULE_MODE, 2):
            tracked.submodules.add(path)
    return tracked
