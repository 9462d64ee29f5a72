"""Decide what a snapshot reads, drops and skips. Only paths that may have changed are looked at."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.survey import Survey

UNREADABLE = "It could not be read."


@dataclass
class Plan:
    read: dict[bytes, int] = field(default_factory=dict)
    """With each file's size."""
    drop: set[bytes] = field(default_factory=set)
    skip: set[bytes] = field(default_factory=set)
    """To be marked in the tree."""
    reasons: dict[bytes, str] = field(default_factory=dict)
    """To be told to the user."""

    def leave_out(self, path: bytes, reason: str) -> None:
        self.read.pop(path, None)
        self.skip.add(path)
        self.reasons[path] = reason


def make_plan(workspace: Path, survey: Survey, own: list[bytes]) -> Plan:
    """`own` names Treadle's folders inside the workspace."""
    plan, disk, listing = Plan(), _Disk(workspace), survey.listing
    for folder in listing.dependency_folders:
        plan.reasons[folder] = "A dependency or cache folder, outside a git repository."
    for folder in own:
        plan.reasons[folder] = "Treadle keeps its own data here."
    for folder in _outside(listing.unreadable_folders, own):
        plan.leave_out(folder, UNREADABLE)

    closed = [*own, *listing.unreadable_folders]
    wanted = _outside(survey.tracked.paths | listing.untracked, closed)
    if (count := len(wanted) + survey.settled) > limits.SNAPSHOT_FILES:
        raise TreadleError(
            Code.LIMIT,
            f"The workspace has {count:,} files, and a snapshot holds at most "
            f"{limits.SNAPSHOT_FILES:,}. Name generated folders in a .gitignore file.",
        )
    for path in (wanted - survey.files) | (wanted & survey.stale):
        _look_at(path, disk, survey.tracked.submodules, plan)
    _keep_within_budget(plan, survey)

    # A file that has come under an ignore rule is still there, and must not read as deleted.
    in_doubt = (survey.files - wanted) | survey.stale | survey.skipped
    for path in _outside(in_doubt - wanted, closed):
        if disk.has_file(path) and plan.skip.isdisjoint(names.parents(path)):
            plan.skip.add(path)
            if path in survey.files:
                plan.reasons[path] = "It is now ignored."
    plan.drop = in_doubt - plan.read.keys() - plan.skip
    return plan


def _outside(paths: set[bytes], folders: list[bytes]) -> set[bytes]:
    if not folders:
        return paths
    prefixes = tuple(folder + b"/" for folder in folders)
    return {path for path in paths if not (path + b"/").startswith(prefixes)}


class _Disk:
    def __init__(self, workspace: Path) -> None:
        self._root = bytes(workspace) + b"/"
        self._real_folders = {b"": True}

    def status(self, path: bytes) -> os.stat_result | None:
        """None for what is gone, also where a link has taken the place of a folder above it."""
        try:
            return os.lstat(self._root + path) if self._is_real(path.rpartition(b"/")[0]) else None
        except OSError:
            return None

    def has_file(self, path: bytes) -> bool:
        status = self.status(path)
        return status is not None and stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK)

    def allows(self, path: bytes, mode: int) -> bool:
        return os.access(self._root + path, mode)

    def is_shut_in(self, path: bytes) -> bool:
        """Whether a folder above it may be listed, but not entered."""
        return any(
            self._is_real(folder) and not self.allows(folder, os.X_OK)
            for folder in names.parents(path)
        )

    def _is_real(self, folder: bytes) -> bool:
        if folder not in self._real_folders:
            status = self.status(folder)
            self._real_folders[folder] = status is not None and stat.S_ISDIR(status.st_mode)
        return self._real_folders[folder]


def _look_at(path: bytes, disk: _Disk, submodules: set[bytes], plan: Plan) -> None:
    status = disk.status(path)
    if status is None:
        if disk.is_shut_in(path):
            plan.leave_out(path, UNREADABLE)
    elif stat.S_ISDIR(status.st_mode):
        if path in submodules:
            plan.leave_out(path, "It is a submodule.")
        elif disk.status(path + b"/.git"):
            plan.leave_out(path, "It is a git repository of its own.")
    elif b".git" in path.lower().split(b"/"):
        plan.reasons[path] = "Git cannot store a file under this name."
    elif stat.S_ISLNK(status.st_mode):
        plan.read[path] = status.st_size
    elif not stat.S_ISREG(status.st_mode):
        plan.leave_out(path, "It is a socket, a pipe or a device.")
    elif status.st_size > limits.SNAPSHOT_FILE_BYTES:
        plan.leave_out(path, f"It is larger than {_mebibytes(limits.SNAPSHOT_FILE_BYTES)}.")
    elif not disk.allows(path, os.R_OK):
        plan.leave_out(path, UNREADABLE)
    else:
        plan.read[path] = status.st_size


def _keep_within_budget(plan: Plan, survey: Survey) -> None:
    """Read the smallest files first, which are the likeliest to be source code."""
    room = limits.SNAPSHOT_NEW_BYTES
    if sum(plan.read.values()) <= room:
        return
    reason = f"A snapshot reads at most {_mebibytes(room)} of new content."
    for path, size in sorted(plan.read.items(), key=lambda file: (file[1], file[0])):
        # What was skipped stays so, or each snapshot would copy one more slice of a large data set.
        if size > room or path in survey.skipped:
            plan.leave_out(path, reason)
        else:
            room -= size


def _mebibytes(size: int) -> str:
    return f"{size / 2**20:,.4g} MiB"
