"""Rows for tool calls: a line each, which opens to the command, its output or the diff."""

from collections import Counter
from collections.abc import Sequence

from treadle.ui.hosts.wording import path_on
from treadle.ui.narrative.intents import Fold
from treadle.ui.narrative.rows import Line, Row, Span, boxed, indented, muted
from treadle.ui.narrative.text import first_line
from treadle.ui.narrative.text_rows import diff_rows, output_rows, plain_rows, spaced
from treadle.ui.narrative.wording import line_counts, times
from treadle.ui.wording import counted
from treadle_engine.contracts.actions import Action
from treadle_engine.contracts.narrative import ToolItem

_VERBS = {
    # While it runs, once it has, and when it never did.
    "command": ("Running", "Ran", "Run"),
    "read": ("Reading", "Read", "Read"),
    "modified": ("Editing", "Edited", "Edit"),
    "added": ("Creating", "Created", "Create"),
    "deleted": ("Deleting", "Deleted", "Delete"),
}


def merges(call: ToolItem) -> bool:
    """Edits, failures and whatever still runs keep a line of their own."""
    return call.status == "completed" and not has_failed(call) and not _is_edit(call)


def has_failed(call: ToolItem) -> bool:
    return call.status == "failed" or (call.status == "completed" and bool(call.exit_code))


def awaits(call: ToolItem, approval: Action) -> bool:
    """Agents report a call as running while they still ask leave for it."""
    if call.status != "running" or call.run != approval.run:
        return False
    if approval.command:
        return call.command == approval.command
    edited = {*call.paths, *(diff.path for diff in call.diffs)}
    return any(diff.path in edited for diff in approval.diffs)


def tool_rows(call: ToolItem, is_open: bool, unabridged: bool, remark: str, host: str) -> list[Row]:
    line = Line((*_summary(call, host), *_ending(call), muted(remark and f"  {remark}")))
    has_detail = call.command or call.text or call.diffs or call.paths
    fold = Fold(call.id, not is_open) if has_detail else None
    marker = None if fold else muted("·")
    head = Row(call.id, call.position, line, fold=fold, marker=marker, gutter=0 if fold else 16)
    return [head, *indented(_detail(call, unabridged, host))] if is_open else [head]


def group_row(key: str, calls: Sequence[ToolItem], is_open: bool) -> Row:
    line = Line((Span(what_was_done(calls), "muted", elides=True),))
    return Row(key, calls[0].position, line, fold=Fold(key, not is_open))


def what_was_done(calls: Sequence[ToolItem]) -> str:
    """Calls that were declined or stopped did nothing, and are left out."""
    calls = [call for call in calls if call.status == "completed"]
    kinds = Counter("edit" if _is_edit(call) else call.tool for call in calls)
    read = {path for call in calls if call.tool == "read" for path in call.paths or [call.id]}
    edited = {path for call in calls if _is_edit(call) for path in _paths(call) or [call.id]}
    phrases = {
        "read": f"read {counted(len(read), 'file')}",
        "edit": f"edited {counted(len(edited), 'file')}",
        "search": f"searched {times(kinds['search'])}",
        "fetch": f"fetched {counted(kinds['fetch'], 'page')}",
        "command": f"ran {counted(kinds['command'], 'command')}",
        "proposal": f"made {counted(kinds['proposal'], 'proposal')}",
        "other": f"used {counted(kinds['other'], 'tool')}",
    }
    return ", ".join(phrases[kind] for kind in kinds).capitalize()


def _paths(call: ToolItem) -> list[str]:
    return [diff.path for diff in call.diffs] or call.paths


def _is_edit(call: ToolItem) -> bool:
    return call.tool == "edit" or bool(call.diffs)


def _summary(call: ToolItem, host: str) -> tuple[Span, ...]:
    paths = _paths(call)
    files = first_line(path_on(host, paths[0])) if len(paths) == 1 else counted(len(paths), "file")
    if _is_edit(call) and paths:
        statuses = {diff.status for diff in call.diffs}
        verb = _verb(call, statuses.pop() if len(statuses) == 1 else "modified")
        added = sum(diff.added for diff in call.diffs)
        removed = sum(diff.removed for diff in call.diffs)
        return (verb, Span(files, bold=True, elides=True), *line_counts(added, removed))
    if call.tool == "read" and paths:
        return _verb(call, "read"), Span(files, elides=True)
    if call.command and (call.tool == "command" or not call.title):
        return _verb(call, "command"), Span(first_line(call.command), mono=True, elides=True)
    return (Span(first_line(call.title) or "Used a tool", "muted", elides=True),)


def _verb(call: ToolItem, deed: str) -> Span:
    running, done, undone = _VERBS[deed]
    if call.status == "running":
        return muted(f"{running}  ")
    happened = call.status == "completed" or (deed == "command" and call.status != "declined")
    return muted(f"{done if happened else undone}  ")


def _ending(call: ToolItem) -> tuple[Span, ...]:
    if has_failed(call):
        return (Span(f"  exit {call.exit_code}" if call.exit_code else "  failed", "danger"),)
    if call.status in ("declined", "stopped"):
        return (Span(f"  {call.status}", "warning"),)
    return ()


def _detail(call: ToolItem, unabridged: bool, host: str) -> list[Row]:
    key, position = call.id, call.position
    parts: list[Row] = []
    if call.command:
        command = Span(f"$ {call.command}", mono=True)
        parts += spaced(plain_rows(f"{key}/command", position, command, reveal=True), 4, 4)
    elif call.paths and not call.diffs:
        paths = Span("\n".join(path_on(host, path) for path in call.paths), mono=True)
        parts += spaced(plain_rows(f"{key}/paths", position, paths, reveal=True), 4, 4)
    parts += output_rows(call, "muted", brief=not unabridged)
    panels = [parts, *diff_rows(f"{key}/diff", position, call.diffs, host)]
    return [row for panel in panels for row in boxed("panel", panel)]
