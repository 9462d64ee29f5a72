"""ACP tool calls. Agents spread what they know of one over many updates, so it is merged here."""

import re
import shlex
from collections.abc import Callable
from typing import Any, Literal

from acp import schema

from treadle_engine.contracts.agents import AgentProfile
from treadle_engine.contracts.events import ApprovalAsked, ToolKind, ToolStatus, ToolUpdated
from treadle_engine.contracts.evidence import ReportedDiff
from treadle_engine.host.agents.adapter import Emit, new_id, readable
from treadle_engine.host.agents.edits import all_inside, diff_of_texts, shown_path
from treadle_engine.host.agents.growing_text import GrowingText
from treadle_engine.host.agents.titles import edit_title, one_line
from treadle_engine.host.agents.wire import Json

_Part = Literal["all", "output"]

_KINDS: dict[str, ToolKind] = {
    "execute": "command",
    "edit": "edit",
    "delete": "edit",
    "move": "edit",
    "read": "read",
    "search": "search",
    "fetch": "fetch",
}
_FINAL: dict[str, ToolStatus] = {"completed": "completed", "failed": "failed"}
_FENCED = re.compile(r"(`{3,})\w*\n(.*\n)\1\s*", re.DOTALL)


class ToolCall:
    def __init__(self, emit: Emit, workspace: str, profile: AgentProfile) -> None:
        # Agents reuse their own ids in later turns.
        self._item = new_id()
        self._emit = emit
        self._workspace = workspace
        self._command_in_title = profile.command_in_title
        self._kind: ToolKind = "other"
        self._title = ""
        self._status: ToolStatus = "running"
        self._input: Json = {}
        self._exit_code: int | None = None
        self._locations: list[str] = []
        self._edits: list[schema.FileEditToolCallContent] = []
        self._diffs: list[ReportedDiff] = []
        self._text = ""
        self._output = GrowingText(emit, self._item, "output")
        self._reported: Json = {}
        self._was_served: Callable[[], bool] | None = None
        self._withheld: _Part | None = None

    @property
    def is_over(self) -> bool:
        return self._status != "running"

    def withhold(self, part: _Part, was_served: Callable[[], bool]) -> None:
        """For what seems to call Treadle's own tools, which are reported where they are served.

        The part is held back until the call ends, and shown after all if none was served.
        """
        if self._withheld is None:
            self._withheld, self._was_served = part, was_served

    def update(self, update: schema.ToolCallUpdate, *, describes: bool) -> None:
        """Text that `describes` a call before it runs is not its output."""
        if update.kind is not None:
            self._kind = _KINDS.get(update.kind, "other")
        self._title = update.title or self._title
        self._status = _FINAL.get(update.status or "", self._status)
        if isinstance(update.raw_input, dict):
            self._input |= update.raw_input
        if (exit_code := _exit_code(update.raw_output)) is not None:
            self._exit_code = exit_code
        if self._status == "completed" and self._exit_code:
            self._status = "failed"
        if update.locations:
            self._locations = [location.path for location in update.locations]
        content = update.content or []
        self._take_edits([c for c in content if isinstance(c, schema.FileEditToolCallContent)])
        text = "\n".join(filter(None, map(_text, content)))
        if self.is_over and self._was_served:
            self._withheld = self._withheld if self._was_served() else None
            self._was_served = None
        if self._withheld != "all":
            self._report()
        if self._withheld:
            return
        if self.is_over:
            self._output.finish(self._unfenced(text))
        elif text and describes:
            self._text = text
        elif text and update.status != "pending":
            self._output.show(self._unfenced(text))

    def approval(self) -> ApprovalAsked:
        command = self._command()
        details = [self._input.get("description") or self._text]
        if self._input and not command and not self._diffs:
            details.append(readable(self._input))
        folders = (self._input.get(key) for key in ("workdir", "directory", "dir_path", "cwd"))
        folder = next((value for value in folders if value and isinstance(value, str)), None)
        return ApprovalAsked(
            request=new_id(),
            item=None if self._withheld == "all" else self._item,
            tool=self._kind,
            title=self._shown_title(),
            reason="\n".join(str(detail) for detail in details if detail),
            command=command,
            folder=folder,
            diffs=self._diffs,
            inside_workspace=all_inside(self._workspace, self._paths()),
        )

    def _report(self) -> None:
        """Only what has changed, since a command or a diff can be long."""
        fields: dict[str, Any] = {
            "tool": self._kind,
            "title": self._shown_title(),
            "status": self._status,
            "command": self._command(),
            "exit_code": self._exit_code,
            "paths": self._shown_paths() or None,
            "diffs": self._diffs or None,
        }
        changed = {key: value for key, value in fields.items() if value != self._reported.get(key)}
        self._reported = fields
        if changed:
            self._emit(ToolUpdated(item=self._item, **changed))

    def _take_edits(self, edits: list[schema.FileEditToolCallContent]) -> None:
        if all(any(_is_part(edit, known) for known in self._edits) for edit in edits):
            return
        self._edits = edits
        self._diffs = [
            diff_of_texts(shown_path(self._workspace, edit.path), edit.old_text, edit.new_text)
            for edit in edits
        ]

    def _command(self) -> str | None:
        if self._kind != "command":
            return None
        command = self._input.get("command")
        if isinstance(command, list):
            return shlex.join(map(str, command))
        if isinstance(command, str):
            return command
        # Another agent's title may be only a label, and a standing rule for that would allow all.
        return self._title if self._command_in_title else None

    def _paths(self) -> list[str]:
        if self._kind == "command":
            return []
        return [*self._locations, *(edit.path for edit in self._edits)]

    def _shown_paths(self) -> list[str]:
        return list(dict.fromkeys(shown_path(self._workspace, path) for path in self._paths()))

    def _shown_title(self) -> str:
        paths = self._shown_paths()
        if self._diffs:
            return edit_title(paths)
        if self._kind == "read" and len(paths) == 1:
            return one_line(f"Read {paths[0]}")
        return one_line(self._command() or self._title or "Use a tool")

    def _unfenced(self, text: str) -> str:
        """Some agents send output as a Markdown code block."""
        fenced = _FENCED.fullmatch(text)
        return fenced[2] if fenced else text


def _text(content: object) -> str:
    if isinstance(content, schema.ContentToolCallContent):
        return getattr(content.content, "text", "")
    return ""


def _is_part(edit: schema.FileEditToolCallContent, known: schema.FileEditToolCallContent) -> bool:
    """An agent that showed the whole file may later repeat only the piece it replaced."""
    return (
        edit.path == known.path
        and edit.new_text in known.new_text
        and (edit.old_text or "") in (known.old_text or "")
    )


def _exit_code(raw_output: object) -> int | None:
    """The protocol has no field for it."""
    if not isinstance(raw_output, dict):
        return None
    codes = (raw_output.get(key) for key in ("exitCode", "exit_code", "exit", "returncode"))
    code = next((code for code in codes if type(code) is int), None)
    return code if code is not None else _exit_code(raw_output.get("metadata"))
