"""The save of a retired worktree.

A private ref holds its commits and index. Its uncommitted files go, byte for byte, into an archive
in the host's own folder, where no push can publish them.
"""

import asyncio
import json
import os
import tarfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from treadle_engine.host.workspaces.git import AS_TREADLE, Git
from treadle_engine.host.worktrees.folders import is_behind_link, remove_path

_COMMIT = (*AS_TREADLE, "commit-tree", "--no-gpg-sign")


@dataclass(frozen=True)
class Save:
    folder: Path

    @property
    def ref(self) -> str:
        """Of a commit of the index, whose parent is the worktree's HEAD."""
        return f"refs/treadle/saved/{self.folder.name}"

    @property
    def included(self) -> Path:
        return self.folder / "included.json"

    @property
    def _archive(self) -> Path:
        return self.folder / "files.tar"

    async def write(self, git: Git, head: str, names: list[str]) -> None:
        """It locks the index and `ref`."""
        tree = f"{head}^{{tree}}"
        # An index with conflicts has no tree.
        if not (await git.run("ls-files", "--unmerged")).data:
            tree = (await git.run("write-tree")).line().decode()
        made = await git.run(*_COMMIT, "-p", head, "-m", "Staged work", tree)
        await git.run("update-ref", self.ref, made.line())
        await asyncio.to_thread(self._pack, git.folder, sorted(set(names)))

    async def apply(self, git: Git) -> None:
        if await git.ask("rev-parse", "--verify", "--quiet", self.ref):
            await git.run("read-tree", "--reset", "-u", self.ref)
        await asyncio.to_thread(self._unpack, git.folder)

    def names(self) -> list[str]:
        """Those of deleted files too."""
        if not self._archive.exists():
            return []
        with tarfile.open(self._archive) as archive:
            return list(json.loads(archive.pax_headers["names"]))

    def clear(self) -> None:
        self._archive.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()

    def _pack(self, root: Path, names: list[str]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        unfinished = self._archive.with_suffix(".part")
        with unfinished.open("wb") as file:
            headers = {"names": json.dumps(names)}
            with tarfile.open(fileobj=file, mode="w", pax_headers=headers) as archive:
                # A header with no member after it could not be read back.
                archive.add(root, ".", recursive=False)
                for name in names:
                    if os.path.lexists(root / name) and not is_behind_link(root, name):
                        archive.add(root / name, name, recursive=False)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(self._archive)

    def _unpack(self, root: Path) -> None:
        for name in self.names():
            if not is_behind_link(root, name):
                remove_path(root / name)
        with tarfile.open(self._archive) as archive:
            # The archive is Treadle's own, and its modes and links must come back as they were.
            archive.extraction_filter = lambda member, _: member
            archive.extractall(root)
