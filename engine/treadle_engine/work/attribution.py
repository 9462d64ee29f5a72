"""Which of a run's changes were its own doing, in a folder where others may write too.

Revert undoes only those, so a doubtful change counts as "also changed meanwhile". A file's time is
only ever compared with a time from the same host's clock.
"""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.events import ToolKind, ToolStatus, ToolUpdated, TurnSpan
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.host import ChangedFile
from treadle_engine.contracts.runs import STARTED
from treadle_engine.store.table import one_of
from treadle_engine.store.tables import ENVIRONMENTS, RECORDS, RUNS, THREADS, RunRow, ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import journal, runs
from treadle_engine.threads.records import ActionClosed, ActionOpened
from treadle_engine.work.ending import Ending
from treadle_engine.work.placement import host_of

# An agent may announce a quick command only once it has run.
_SLACK_SECONDS = 1.0
# Nobody is likely to save a file just while so short a command runs.
_BRIEF_SECONDS = 2.0
# Nor for this long, which is all that a command gets once it has named the files that it writes.
_INSTANT_SECONDS = 0.5
# A file system's clock lags by up to one tick of the kernel.
_TICK_SECONDS = 0.02
_FOR_EVER = float("inf")
# The end of a run moves its thread's time on, so the older threads are passed over.
_OVERLAPPING = f"""
    start_record IS NOT NULL AND thread IN (
        SELECT id FROM threads WHERE environment = ?1 AND id != ?2 AND (
            updated_at >= ?3 OR id IN (SELECT thread FROM runs WHERE status {one_of(STARTED)})
        )
    ) AND NOT EXISTS (
        SELECT 1 FROM records WHERE records.thread = runs.thread
            AND records.number = runs.receipt_record AND json_extract(envelope, '$.at') < ?3
    )
"""


class _Claim(IntEnum):
    """How strongly a tool call accounts for a change."""

    NONE = 0
    TIMED = 1
    NAMED = 2
    REPORTED = 3


@dataclass
class _Call:
    began: float
    ended: float = _FOR_EVER
    tool: ToolKind = "other"
    status: ToolStatus = "running"
    command: str = ""
    paths: set[str] = field(default_factory=set)
    names_files: bool = False

    def claim_on(self, file: ChangedFile) -> _Claim:
        """Of a call that is no edit."""
        if not self.began - _SLACK_SECONDS <= (file.modified_at or -_FOR_EVER) <= self.ended:
            return _Claim.NONE
        if any(_names(self.command, _name_of(path)) for path in _paths_of(file)):
            return _Claim.NAMED
        folders = file.change.path.split("/")[:-1]
        is_left_out = self.names_files and not any(_names(self.command, each) for each in folders)
        longest = _INSTANT_SECONDS if is_left_out else _BRIEF_SECONDS
        return _Claim.TIMED if self.ended - self.began <= longest else _Claim.NONE


class _Claims:
    """What some tool calls account for among the changed files."""

    def __init__(self, calls: list[_Call], files: list[ChangedFile]) -> None:
        self._edited = {path for call in calls if call.tool == "edit" for path in call.paths}
        self._commands = [call for call in calls if call.tool in ("command", "other")]
        names = {_name_of(file.change.path) for file in files}
        for call in self._commands:
            call.names_files = any(_names(call.command, name) for name in names)

    def on(self, file: ChangedFile) -> _Claim:
        if not self._edited.isdisjoint(_paths_of(file)):
            return _Claim.REPORTED
        return max((call.claim_on(file) for call in self._commands), default=_Claim.NONE)


def attribute(db: Reader, run: RunRow, files: list[ChangedFile], ending: Ending) -> list[Change]:
    calls = _calls_of(db, run)
    span = ending.span or _estimated_span(db, run, ending, calls)
    rivals = [call for other in _overlapping(db, run) for call in _calls_of(db, other)]
    own_claims, rival_claims = _Claims(calls, files), _Claims(rivals, files)
    is_alone = has_own_worktree(db, db.get(THREADS, run.thread))
    uncovered = _uncovered(files, span.began - _TICK_SECONDS)
    changes = []
    for file in files:
        claim, rival = own_claims.on(file), rival_claims.on(file)
        is_late = (file.modified_at or 0) > span.ended + _SLACK_SECONDS
        reported = claim == _Claim.REPORTED
        is_own = not is_late and (reported or claim > rival or is_alone)
        is_own &= reported or file.change.path not in uncovered
        changes.append(
            file.change.model_copy(update={"reported": reported, "meanwhile": not is_own})
        )
    return changes


def has_own_worktree(db: Reader, thread: ThreadRow) -> bool:
    if not db.get(ENVIRONMENTS, thread.environment).managed:
        return False
    others = "environment = ? AND id != ? AND deleted_at IS NULL"
    return not db.plain_first(THREADS, others, thread.environment, thread.id)


def _estimated_span(db: Reader, run: RunRow, ending: Ending, calls: list[_Call]) -> TurnSpan:
    """For a turn whose end no host saw."""
    if host_of(db, run.thread) == LOCAL_HOST:
        start, ended = runs.start_of(db, run), ending.receipt.turn_ended_at
        return TurnSpan(began=start.at if start else 0, ended=ended or _FOR_EVER)
    # Only its tool calls bear that host's time.
    times = [at for call in calls for at in (call.began, call.ended) if at != _FOR_EVER]
    return TurnSpan(began=min(times, default=_FOR_EVER), ended=max(times, default=0))


def _uncovered(files: list[ChangedFile], began: float) -> set[str]:
    """Files that were there all along, and only read as new since an ignore rule went."""
    if all(_name_of(file.change.path) != ".gitignore" for file in files):
        return set()
    added = [file for file in files if file.change.status == "added"]
    return {file.change.path for file in added if (file.modified_at or _FOR_EVER) < began}


def _paths_of(file: ChangedFile) -> tuple[str, str]:
    return file.change.path, file.change.old_path or file.change.path


def _name_of(path: str) -> str:
    return path.rpartition("/")[2]


def _names(command: str, name: str) -> bool:
    return name in command and bool(
        re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", command)
    )


def _overlapping(db: Reader, run: RunRow) -> list[RunRow]:
    """The runs of other threads that were at work in the same folder."""
    start, thread = runs.start_of(db, run), db.get(THREADS, run.thread)
    began = start.at if start else 0
    return db.plain_all(RUNS, _OVERLAPPING, thread.environment, thread.id, began)


def _calls_of(db: Reader, run: RunRow) -> list[_Call]:
    calls: dict[str, _Call] = {}
    asked_about: dict[str, str] = {}
    shares_our_clock = host_of(db, run.thread) == LOCAL_HOST
    relevant = RECORDS.c.type.in_(["tool_updated", "action_opened", "action_closed"])
    of_run = RECORDS.c.run == run.id
    for record in journal.scan(db, run.thread, relevant, of_run, after=run.start_record or 0):
        match record.body:
            case ToolUpdated() as update:
                call = calls.setdefault(update.item, _Call(began=update.at))
                call.began = update.allowed_at or call.began
                call.tool = update.tool or call.tool
                call.status = update.status or call.status
                call.command = update.command or call.command
                call.paths.update(update.paths or (), (diff.path for diff in update.diffs or ()))
                if update.status not in (None, "running"):
                    call.ended = update.at
            case ActionOpened(action=action, item=str(item)):
                asked_about[action.id] = item
            case ActionClosed(action=closed) if asked_about.get(closed) in calls:
                # Nothing ran while the approval waited, and that is when people edit files.
                calls[asked_about[closed]].began = record.at if shares_our_clock else _FOR_EVER
    return [call for call in calls.values() if call.status != "declined"]
