"""What Treadle can answer for the user: by the thread's authority, or by a standing rule."""

import posixpath
from pathlib import PurePath
from typing import NamedTuple

from treadle_engine.contracts.base import AUTHORITIES, Authority
from treadle_engine.contracts.events import ApprovalAsked
from treadle_engine.store.tables import RULES, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.work.projects import workspace_of


class Verdict(NamedTuple):
    allow: bool
    by: str
    outcome: str


def lower_of(first: Authority, second: Authority) -> Authority:
    return min(first, second, key=AUTHORITIES.index)


def judge(
    db: Reader, thread: ThreadRow, authority: Authority, asked: ApprovalAsked
) -> Verdict | None:
    """None means that the user must be asked."""
    if authority == "read-only":
        if asked.tool in ("edit", "command"):
            return Verdict(False, "authority", "Refused, because the thread is read-only.")
        return None
    if authority == "full":
        return Verdict(True, "authority", "Allowed by the authority Full.")
    if authority == "edit" and asked.tool == "edit" and asked.inside_workspace:
        return Verdict(True, "authority", "Allowed by the authority Edit.")
    if can_be_a_rule(db, thread, asked) and _has_rule(db, thread, asked.command):
        return Verdict(True, "rule", "Allowed by your standing approval.")
    return None


def can_be_a_rule(db: Reader, thread: ThreadRow, asked: ApprovalAsked) -> bool:
    """The same words mean something else in a folder outside the workspace."""
    if asked.tool != "command" or not asked.command:
        return False
    workspace = workspace_of(db, thread)
    folder = posixpath.normpath(posixpath.join(workspace, asked.folder or "."))
    return PurePath(folder).is_relative_to(workspace)


def add_rule(tx: Transaction, thread: ThreadRow, command: str, *, whole_project: bool) -> None:
    scope = None if whole_project else thread.id
    tx.insert(
        RULES, id=new_id(), project=thread.project, thread=scope, command=command, created_at=tx.now
    )
    tx.publish("rules")


def _has_rule(db: Reader, thread: ThreadRow, command: str | None) -> bool:
    rules = db.all(RULES, RULES.c.project == thread.project, RULES.c.command == command)
    return any(rule.thread in (None, thread.id) for rule in rules)
