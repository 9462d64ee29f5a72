"""The files and edits that an agent names, in the form that events carry."""

import difflib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from treadle_engine.contracts.evidence import ReportedDiff

_CONTEXT_LINES = 3
# Matching takes quadratic time on the event loop. A longer change is shown as one replacement.
_MATCHED_LINES = 4000
_HUNK_HEADER = re.compile(r"@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@")


def shown_path(workspace: str, path: str) -> str:
    """Relative to the workspace, where it lies inside it."""
    whole = Path(os.path.normpath(Path(workspace, path)))
    return str(whole.relative_to(workspace) if whole.is_relative_to(workspace) else whole)


def all_inside(workspace: str, paths: Iterable[str]) -> bool:
    """Whether there are paths, and all lead into the workspace but not into a `.git`."""
    paths = list(paths)
    try:
        root = Path(workspace).resolve()
        inner = [(root / path).resolve().relative_to(root) for path in paths]
    except (ValueError, OSError, RuntimeError):
        return False
    # An agent may take `~` for the home folder.
    if any(path.startswith("~") for path in paths):
        return False
    return bool(inner) and not any(part.lower() == ".git" for path in inner for part in path.parts)


def diff_of_texts(path: str, old: str | None, new: str | None) -> ReportedDiff:
    """None stands for a file that does not exist."""
    lines = _hunks(_lines(old or ""), _lines(new or ""))
    patch = "".join(line if line.endswith("\n") else f"{line}\n" for line in lines)
    status: Literal["added", "modified", "deleted"] = "modified"
    if old is None or new is None:
        status = "added" if old is None else "deleted"
    return diff_of_hunks(path, patch, status)


def diff_of_hunks(
    path: str, patch: str, status: Literal["added", "modified", "deleted"] = "modified"
) -> ReportedDiff:
    added, removed = patch.count("\n+"), patch.count("\n-")
    return ReportedDiff(path=path, status=status, patch=patch, added=added, removed=removed)


def _lines(text: str) -> list[str]:
    # str.splitlines also breaks at form feeds and the like, which git does not.
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _hunks(old: list[str], new: list[str]) -> list[str]:
    same_start = _shared(old, new)
    same_end = _shared(old[same_start:][::-1], new[same_start:][::-1])
    skipped = max(0, same_start - _CONTEXT_LINES)
    dropped = max(0, same_end - _CONTEXT_LINES)
    old, new = old[skipped : len(old) - dropped], new[skipped : len(new) - dropped]
    if min(len(old), len(new)) > _MATCHED_LINES:
        header = f"@@ -{skipped + 1},{len(old)} +{skipped + 1},{len(new)} @@"
        return [header, *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    _, _, *lines = list(difflib.unified_diff(old, new, n=_CONTEXT_LINES)) or ["", ""]
    return [_shifted(line, skipped) for line in lines]


def _shared(old: list[str], new: list[str]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))


def _shifted(line: str, by: int) -> str:
    if (header := _HUNK_HEADER.match(line)) is None:
        return line
    old_start, old_count, new_start, new_count = header.groups("")
    return f"@@ -{int(old_start) + by}{old_count} +{int(new_start) + by}{new_count} @@"
