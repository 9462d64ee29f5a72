"""What a worktree holds beyond its last commit."""

import asyncio
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.host.workspaces.git import Git
from treadle_engine.host.workspaces.objects import SUBMODULE_MODE
from treadle_engine.host.worktrees.included import copies_in

_UNDER_WAY = {
    "MERGE_HEAD": "an unfinished merge",
    "CHERRY_PICK_HEAD": "an unfinished cherry-pick",
    "rebase-merge": "an unfinished rebase",
    "rebase-apply": "an unfinished rebase",
}


@dataclass
class Survey:
    changed: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    """Files that git was told not to look at. They may have changed."""
    ignored: list[str] = field(default_factory=list)
    unsaveable: list[str] = field(default_factory=list)


async def take_survey(git: Git, included: Path) -> Survey:
    survey, submodules = Survey(), []
    status = await git.run(
        *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
        *("--ignored=matching", "--ignore-submodules=none"),
    )
    for entry in status.records():
        (survey.ignored if entry[:2] == b"!!" else survey.changed).append(os.fsdecode(entry[3:]))
    for entry in (await git.run("ls-files", "-z", "-v", "--stage")).records():
        facts, _, name = os.fsdecode(entry).partition("\t")
        flag, mode, *_ = facts.split()
        if mode == SUBMODULE_MODE.decode():
            submodules.append(name)
        elif flag.islower() or flag == "S":
            survey.hidden.append(name)
    admin = Path(os.fsdecode((await git.run("rev-parse", "--absolute-git-dir")).line()))
    await asyncio.to_thread(_look_at_files, survey, git.folder, admin, included)
    for name in submodules:
        if name not in survey.unsaveable and await _has_own_work(git, git.folder / name):
            survey.unsaveable.append(name)
    return survey


def _look_at_files(survey: Survey, root: Path, admin: Path, included: Path) -> None:
    copies = copies_in(root, included)
    survey.hidden = [name for name in survey.hidden if os.path.lexists(root / name)]
    survey.unsaveable = [
        *(name for name in survey.changed + survey.hidden if _cannot_be_saved(root / name)),
        *(found for name in survey.ignored for found in _repositories_in(root, name)),
        *(name for name, is_changed in copies.items() if is_changed),
        *(words for marker, words in _UNDER_WAY.items() if (admin / marker).exists()),
    ]
    survey.ignored = [name for name in survey.ignored if name not in copies]


def _is_repository(path: Path) -> bool:
    return not path.is_symlink() and os.path.lexists(path / ".git")


def _repositories_in(root: Path, name: str) -> Iterator[str]:
    """At any depth, since an editable install keeps its checkout below an ignored folder."""
    if (root / name).is_symlink():
        return
    for folder, inner, files in os.walk(root / name):
        if ".git" in inner or ".git" in files:
            inner.clear()
            yield f"{Path(folder).relative_to(root)}/"


def _cannot_be_saved(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return _is_repository(path)
    return path.stat().st_size > limits.SNAPSHOT_FILE_BYTES or not os.access(path, os.R_OK)


async def _has_own_work(git: Git, submodule: Path) -> bool:
    """A submodule's repository goes with the worktree, and so would its unpushed commits."""
    if not await asyncio.to_thread(_is_repository, submodule):
        return await asyncio.to_thread(lambda: any(submodule.glob("*")))
    inside = replace(git, folder=submodule)
    return await inside.ask("rev-list", "-1", "--all", "--not", "--remotes", "--tags") != b""
