"""Worktrees are on record by their full paths, which a data folder that has moved leaves behind."""

from pathlib import PurePath

from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.host import Host
from treadle_engine.store.store import Store
from treadle_engine.store.tables import ENVIRONMENTS
from treadle_engine.work.worktrees import rows
from treadle_engine.work.worktrees.tables import WORKTREES


async def follow_data_folder(store: Store, local: Host) -> None:
    """A copy of a data folder thus never works in the worktrees of the original."""
    db = store.db
    is_local_worktree = (ENVIRONMENTS.c.managed == 1) & (ENVIRONMENTS.c.host == LOCAL_HOST)
    for place in db.all(ENVIRONMENTS, is_local_worktree):
        if (row := db.find(WORKTREES, place.id)) is None:
            continue
        root = await local.worktrees.place(PurePath(row.root).name)
        if root != row.root:
            path = PurePath(root) / PurePath(place.path).relative_to(row.root)
            with store.transaction() as tx:
                rows.change(tx, place.id, root=root, path=str(path), source="")
