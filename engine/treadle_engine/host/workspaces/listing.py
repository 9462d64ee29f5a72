"""Which paths of a workspace belong in a snapshot: what git tracks, and what it does not ignore."""

import asyncio
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from treadle_engine.host.workspaces import folders
from treadle_engine.host.workspaces.git import Git, GitError, Output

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
_PATH = re.compile(rb"\0(?:\? |[^\t]*+\t)([^\0]*+)")
_SUBMODULE = re.compile(rb"\0[^?] 160000 [^\t]*+\t([^\0]*+)")
_SPARSE = re.compile(rb"\0S [^\t]*+\t([^\0]*+)")
_UNREADABLE_FOLDER = re.compile(rb"could not open directory '(.*?)/': Permission denied\n", re.S)


@dataclass
class Listing:
    """Paths relative to the workspace. Some may be gone, or be no files."""

    paths: set[bytes] = field(default_factory=set)
    submodules: set[bytes] = field(default_factory=set)
    unreadable_folders: set[bytes] = field(default_factory=set)
    dependency_folders: set[bytes] = field(default_factory=set)


async def list_paths(user: Git, own_git_dir: Path) -> Listing:
    if await asyncio.to_thread(folders.checkout_around, user.folder) is None:
        return await _list_plain_folder(user, own_git_dir)
    try:
        output = await user.run(*_UNTRACKED, "--stage", "-t")
    except GitError:
        if await user.ask("rev-parse", "--show-toplevel"):
            raise
        return await _list_plain_folder(user, own_git_dir)
    listing = await asyncio.to_thread(_parse, output, user.folder)
    # Such as a project somewhere below a home folder whose repository ignores all but dotfiles.
    if not listing.paths and await _is_ignored_folder(user):
        return await _list_plain_folder(user, own_git_dir)
    return listing


async def _is_ignored_folder(user: Git) -> bool:
    below_root = await user.ask("rev-parse", "--show-prefix")
    return bool(below_root and await user.ask("check-ignore", "."))


async def _list_plain_folder(user: Git, own_git_dir: Path) -> Listing:
    """Our directory stands in for a repository that tracks nothing, so ignore rules still hold."""
    git = user.with_env(GIT_DIR=str(own_git_dir), GIT_WORK_TREE=str(user.folder))
    untracked = [*_UNTRACKED, *(f"--exclude={name}/" for name in _DEPENDENCY_FOLDERS)]
    listing = await asyncio.to_thread(_parse, await git.run(*untracked, "-t"), user.folder)
    ignored = await git.run(*untracked, "--ignored", "--directory")
    endings = tuple(f"/{name}/".encode() for name in _DEPENDENCY_FOLDERS)
    listing.dependency_folders = {
        path.removesuffix(b"/") for path in ignored.records() if (b"/" + path).endswith(endings)
    }
    return listing


def _parse(output: Output, workspace: Path) -> Listing:
    """Records read `? PATH` when untracked, and `TAG MODE OBJECT STAGE<tab>PATH` when tracked."""
    # The slash is that of a nested repository.
    records = b"\0" + output.data.replace(b"/\0", b"\0")
    listing = Listing(
        paths=set(_PATH.findall(records)),
        submodules=set(_SUBMODULE.findall(records)),
        unreadable_folders=set(_UNREADABLE_FOLDER.findall(output.warnings)),
    )
    # What a sparse checkout leaves out must not count towards the limit on files.
    root = bytes(workspace) + b"/"
    listing.paths -= {path for path in _SPARSE.findall(records) if not os.path.lexists(root + path)}
    return listing
