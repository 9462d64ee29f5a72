"""A run's changes, and which of them were its own doing."""

import logging
from dataclasses import dataclass, field

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.events import ToolKind, ToolStatus, ToolUpdated
from treadle_engine.contracts.evidence import Change, Skipped
from treadle_engine.contracts.host import ChangedFile, Host, Snapshot
from treadle_engine.store.tables import RECORDS, RunRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import journal
from treadle_engine.threads.records import ActionClosed, ActionOpened, RunEnded

log = logging.getLogger(__name__)

# An agent may announce a quick command only once it has run.
_SLACK_SECONDS = 1.0


@dataclass
class _Call:
    began: float
    ended: float = float("inf")
    tool: ToolKind = "other"
    status: ToolStatus = "running"
    paths: set[str] = field(default_factory=set)


async def with_changes(
    host: Host, db: Reader, run: RunRow, workspace: str, before: Snapshot, ending: RunEnded
) -> RunEnded:
    if before.tree is None:
        return ending.model_copy(update={"skipped": before.skipped})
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
            changes = _attribute(files, _calls_of(db, run))
    return ending.model_copy(
        update={
            "tree_before": before.tree,
            "tree_after": after.tree,
            "changes": changes,
            "skipped": skipped,
        }
    )


def _calls_of(db: Reader, run: RunRow) -> list[_Call]:
    calls: dict[str, _Call] = {}
    asked_about: dict[str, str] = {}
    relevant = RECORDS.c.type.in_(["tool_updated", "action_opened", "action_closed"])
    for record in journal.scan(db, run.thread, relevant, after=run.start_record or 0):
        match record.body:
            case ToolUpdated() as update:
                call = calls.setdefault(update.item, _Call(began=update.at))
                call.tool = update.tool or call.tool
                call.status = update.status or call.status
                call.paths.update(update.paths or (), (diff.path for diff in update.diffs or ()))
                if update.status not in (None, "running"):
                    call.ended = update.at
            case ActionOpened(action=action, item=str(item)):
                asked_about[action.id] = item
            case ActionClosed(action=closed) if asked_about.get(closed) in calls:
                # Nothing ran while the approval waited, and that is when people edit files.
                calls[asked_about[closed]].began = record.at
    return [call for call in calls.values() if call.status != "declined"]


def _attribute(files: list[ChangedFile], calls: list[_Call]) -> list[Change]:
    reported = {path for call in calls if call.tool == "edit" for path in call.paths}
    commands = [call for call in calls if call.tool in ("command", "other")]
    changes = []
    for file in files:
        is_reported = file.change.path in reported or file.change.old_path in reported
        by_command = file.modified_at is not None and any(
            call.began - _SLACK_SECONDS <= file.modified_at <= call.ended for call in commands
        )
        marks = {"reported": is_reported, "meanwhile": not (is_reported or by_command)}
        changes.append(file.change.model_copy(update=marks))
    return changes
