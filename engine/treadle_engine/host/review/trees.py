"""Making new snapshots out of old ones."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from treadle_engine.contracts.host_review import Layer
from treadle_engine.host.workspaces import names, objects
from treadle_engine.host.workspaces.git import Git
from treadle_engine.host.workspaces.objects import Entry
from treadle_engine.host.workspaces.snapshot_store import SnapshotStore

_ABSENT = Entry(b"0", b"0" * 40)


@asynccontextmanager
async def draft_folder(store: SnapshotStore) -> AsyncIterator[Path]:
    folder = store.new_draft()
    await asyncio.to_thread(folder.mkdir)
    try:
        yield folder
    finally:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


def index_info(entries: Mapping[bytes, Entry | None]) -> bytes:
    """Removals come first, so that a file can take the place of a folder."""
    ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
    return b"".join(b"%b %b\t%b\0" % (*(entry or _ABSENT), path) for path, entry in ordered)


class Trees:
    def __init__(self, git: Git, store: SnapshotStore) -> None:
        self.git = git
        self.store = store

    async def with_entries(self, tree: str, entries: Mapping[bytes, Entry | None]) -> str:
        if not entries:
            return tree
        async with draft_folder(self.store) as scratch:
            git = self.git.with_env(GIT_INDEX_FILE=str(scratch / "index"))
            await git.run("read-tree", tree)
            await git.run("update-index", "-z", "--index-info", feed=index_info(entries))
            return (await git.run("write-tree")).line().decode()

    async def compose(self, tree: str, layers: list[Layer]) -> str:
        entries: dict[bytes, Entry | None] = {}
        for layer in layers:
            if layer.tree != tree:
                wanted = set(map(names.to_bytes, layer.paths))
                differences = await objects.differences(self.git, tree, layer.tree)
                entries |= {each.path: each.new for each in differences if each.path in wanted}
        return await self.with_entries(tree, entries)
