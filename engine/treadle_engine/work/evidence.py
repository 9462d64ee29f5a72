"""A run's changes, from the snapshots before and after it."""

import logging

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.evidence import Change, Skipped
from treadle_engine.contracts.host import Host, Snapshot
from treadle_engine.store.tables import RunRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.records import RunEnded
from treadle_engine.work.attribution import attribute
from treadle_engine.work.ending import Ending

log = logging.getLogger(__name__)


async def with_changes(
    host: Host, db: Reader, run: RunRow, workspace: str, before: Snapshot, ending: Ending
) -> RunEnded:
    if before.tree is None:
        return ending.receipt.model_copy(update={"skipped": before.skipped})
    after = await host.snapshot(workspace)
    skipped = list({entry.path: entry for entry in before.skipped + after.skipped}.values())
    changes: list[Change] = []
    if after.tree and after.tree != before.tree:
        try:
            files = await host.changes(workspace, before.tree, after.tree)
        except TreadleError as error:
            log.warning("The changes of run %s could not be read: %s", run.id, error.message)
            skipped.append(Skipped(path=".", reason=error.message))
        else:
            changes = attribute(db, run, files, ending)
    return ending.receipt.model_copy(
        update={
            "tree_before": before.tree,
            "tree_after": after.tree,
            "changes": changes,
            "skipped": skipped,
        }
    )
