"""Treadle's own git directory: the objects of all snapshots, and an index for each workspace.

Nothing here takes a lock on disk, so a kill leaves nothing to be unlocked. Git works on a draft of
the index under a name of its own, where one that outlives its engine can do no harm.
"""

import hashlib
import os
import secrets
import shutil
import time
import zlib
from contextlib import suppress
from pathlib import Path

from treadle_engine.host.workspaces.git import Git
from treadle_engine.host.workspaces.objects import SUBMODULE_MODE

# A tree marks each path that was skipped with a submodule entry, which needs no object. So two
# trees alone tell a file that was deleted from one that was not looked at.
SKIPPED_MODE = SUBMODULE_MODE

_LAYOUT = {
    "HEAD": "ref: refs/heads/unused\n",
    "info/attributes": "* -text -filter -ident -working-tree-encoding !diff\n",
    "config": """\
[core]
repositoryformatversion = 0
bare = true
compression = 1
fsync = objects
fsyncMethod = batch
protectHFS = false
protectNTFS = false
[index]
version = 4
skipHash = true
[gc]
auto = 0
""",
}
_ABANDONED_SECONDS = 3600


class SnapshotStore:
    """Methods that touch the disk block, and belong on a worker thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._drafts = self.folder / "drafts"
        self._indexes = self.folder / "indexes"
        self._refs = self.folder / "refs" / "snapshots"

    def git(self, program: str, workspace: Path | None = None) -> Git:
        """Git in this directory, with none of the user's settings."""
        env = {
            "GIT_DIR": str(self.folder),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            "LC_ALL": "C",
            # `program` may be a wrapper script.
            "PATH": os.environ.get("PATH", os.defpath),
        }
        if workspace is None:
            return Git(program, self.folder, env)
        return Git(program, workspace, {**env, "GIT_WORK_TREE": str(workspace)})

    def prepare(self) -> None:
        """Lay the directory out, and clear away what an earlier engine left half done."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.rmtree(self._drafts, ignore_errors=True)
        objects = self.folder / "objects"
        for folder in (self._drafts, self._indexes, self._refs, objects, self.folder / "info"):
            folder.mkdir(parents=True, exist_ok=True)
        for name, text in _LAYOUT.items():
            self._write(self.folder / name, text)
        for leftover in [*objects.glob("tmp_*"), *objects.glob("pack/tmp_*")]:
            with suppress(OSError):
                _remove_if_abandoned(leftover)

    def new_draft(self) -> Path:
        """An unused name. Whatever is left under it goes at the next start."""
        return self._drafts / secrets.token_hex(8)

    def index_of(self, workspace: Path) -> Path:
        return self._indexes / hashlib.sha256(bytes(workspace)).hexdigest()[:32]

    def draft_index(self, workspace: Path) -> Path:
        draft = self.new_draft()
        # The copy keeps the index's time, by which git knows the files whose own times it cannot
        # trust: those written in the second that it last looked at them.
        with suppress(FileNotFoundError):
            shutil.copy2(self.index_of(workspace), draft)
        return draft

    def keep_index(self, workspace: Path, draft: Path) -> None:
        draft.with_suffix(".lock").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            draft.replace(self.index_of(workspace))

    def forget_index(self, workspace: Path) -> None:
        self.index_of(workspace).unlink(missing_ok=True)

    def keep_tree(self, tree: str) -> None:
        if not (self._refs / tree).exists():
            self._write(self._refs / tree, f"{tree}\n")

    def has_object(self, name: str) -> bool:
        """False too for one that is packed, which is then only written again."""
        return self._loose(name).exists()

    def read_object(self, name: str) -> bytes | None:
        """With its header. None for one that is packed, lost or damaged."""
        try:
            return zlib.decompress(self._loose(name).read_bytes())
        except (FileNotFoundError, zlib.error):
            return None

    def write_object(self, name: str, stored: bytes) -> None:
        draft, path = self.new_draft(), self._loose(name)
        with draft.open("wb") as file:
            file.write(zlib.compress(stored, level=1))
            file.flush()
            os.fsync(file.fileno())
        path.parent.mkdir(exist_ok=True)
        draft.replace(path)

    def _loose(self, name: str) -> Path:
        return self.folder / "objects" / name[:2] / name[2:]

    def _write(self, path: Path, text: str) -> None:
        draft = self.new_draft()
        draft.write_text(text)
        draft.replace(path)


def _remove_if_abandoned(path: Path) -> None:
    if path.stat().st_mtime > time.time() - _ABANDONED_SECONDS:
        return
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
