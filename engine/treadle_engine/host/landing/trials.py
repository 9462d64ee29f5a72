"""Trial merges. What they write goes to a scratch index and a scratch store of objects."""

import asyncio
import itertools
import logging
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.host_landing import Candidate, Clash, Trial
from treadle_engine.host.landing.committing import marked, stage_all
from treadle_engine.host.landing.merging import merge_trees
from treadle_engine.host.landing.repository import Repository, scratch_folder
from treadle_engine.host.parts import Parts
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import AS_TREADLE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Side:
    id: str
    repository: Repository
    commit: str
    """All that the worktree holds, committed or not."""
    base: str
    fork: str
    changed: set[bytes]
    marked: set[bytes]


async def run_trial(parts: Parts, candidates: list[Candidate]) -> Trial:
    if len(candidates) == 1 and (base := await _base_held_by(parts, candidates[0])):
        return Trial(clashes=[], bases={candidates[0].id: base})
    async with scratch_folder() as scratch:
        sides = []
        for candidate in candidates:
            try:
                sides.append(await _side(parts, candidate, scratch))
            except TreadleError as error:
                log.info("%s is left out of a trial merge: %s", candidate.folder, error.message)
        found = list(filter(None, sides))
        clashes = [await _with_base(side) for side in found]
        clashes += [await _between(*pair) for pair in itertools.combinations(found, 2)]
    return Trial(clashes=list(filter(None, clashes)), bases={side.id: side.base for side in found})


async def _base_held_by(parts: Parts, candidate: Candidate) -> str | None:
    """The base's commit, if the worktree has it already and so cannot clash with it."""
    with suppress(TreadleError):
        repository = await Repository.find(parts, candidate.folder)
        if repository and not candidate.conflicted:
            base = await repository.base_commit(candidate.base)
            return base if base and await repository.contains("HEAD", base) else None
    return None


async def _side(parts: Parts, candidate: Candidate, scratch: Path) -> _Side | None:
    real = await Repository.find(parts, candidate.folder)
    if real is None or (base := await real.base_commit(candidate.base)) is None:
        return None
    index, objects = scratch / candidate.id, scratch / "objects"
    await asyncio.to_thread(_borrow_objects, await real.git_path("objects"), objects)
    with suppress(FileNotFoundError):
        await asyncio.to_thread(shutil.copy2, await real.git_path("index"), index)
    git = real.git.with_env(
        GIT_INDEX_FILE=str(index),
        GIT_OBJECT_DIRECTORY=str(objects),
        # A split index would write its shared half into the repository.
        GIT_CONFIG_COUNT="1",
        GIT_CONFIG_KEY_0="core.splitIndex",
        GIT_CONFIG_VALUE_0="false",
    )
    repository = replace(real, git=git)
    await stage_all(repository)
    tree = (await git.run("write-tree")).line()
    merging = await real.commit_of("MERGE_HEAD")
    parents = ["-pHEAD", f"-p{merging}"] if merging else ["-pHEAD"]
    commit = (await git.run(*AS_TREADLE, "commit-tree", *parents, "-mTrial", tree)).line().decode()
    fork = (await git.run("merge-base", base, commit)).line().decode()
    changed = await repository.differences(fork, commit)
    markers = await marked(real, candidate.base, real.from_shown(candidate.conflicted))
    return _Side(candidate.id, repository, commit, base, fork, changed, markers)


def _borrow_objects(real: Path, scratch: Path) -> None:
    (scratch / "info").mkdir(parents=True, exist_ok=True)
    with (scratch / "info" / "alternates").open("ab") as alternates:
        alternates.write(bytes(real) + b"\n")


async def _with_base(side: _Side) -> Clash | None:
    shared, conflicts = set[bytes](), side.marked
    if side.changed and side.fork != side.base:
        shared = _overlap(side.changed, await side.repository.differences(side.fork, side.base))
        merged = await merge_trees(side.repository, side.base, side.commit)
        conflicts = conflicts | merged.conflicts
    return _clash(side, None, shared, conflicts)


async def _between(first: _Side, second: _Side) -> Clash | None:
    if not (shared := _overlap(first.changed, second.changed)):
        return None
    conflicts = (await merge_trees(first.repository, first.commit, second.commit)).conflicts
    # One may have started from a later base, whose changes are not its own.
    inherited = await first.repository.differences(first.fork, second.fork) - shared
    return _clash(first, second.id, shared, conflicts - inherited)


def _overlap(ours: set[bytes], theirs: set[bytes]) -> set[bytes]:
    """Also where one has a file in the place of the other's folder."""

    def folders(paths: set[bytes]) -> set[bytes]:
        return {folder for path in paths for folder in names.parents(path)}

    return ours & theirs | ours & folders(theirs) | theirs & folders(ours)


def _clash(
    side: _Side, other: str | None, paths: set[bytes], conflicts: set[bytes]
) -> Clash | None:
    if not paths | conflicts:
        return None
    shown = side.repository.shown
    return Clash(
        first=side.id, second=other, paths=shown(paths | conflicts), conflicts=shown(conflicts)
    )
