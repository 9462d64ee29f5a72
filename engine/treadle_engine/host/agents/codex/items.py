"""Codex's items (messages, reasoning and tool calls) as events."""

import shlex
from pathlib import PurePath

from treadle_engine.contracts.events import (
    NoteAdded,
    ToolKind,
    ToolStatus,
    ToolUpdated,
)
from treadle_engine.contracts.evidence import ReportedDiff
from treadle_engine.contracts.tools import TOOLS
from treadle_engine.host.agents.adapter import Emit, unknown_event
from treadle_engine.host.agents.edits import diff_of_hunks, diff_of_texts, shown_path
from treadle_engine.host.agents.growing_text import Channel, GrowingText
from treadle_engine.host.agents.titles import edit_title, one_line
from treadle_engine.host.agents.wire import Json

_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish"}
_SYSTEM_FOLDERS = ("/bin/", "/usr/", "/opt/homebrew/", "/nix/store/", "/run/current-system/")
_STATUSES: dict[str, ToolStatus] = {"failed": "failed", "declined": "declined"}
# For each other kind of tool call: its kind, and its title as a template over the item.
_OTHER_TOOLS: dict[str, tuple[ToolKind, str]] = {
    "mcpToolCall": ("other", "{server}: {tool}"),
    "dynamicToolCall": ("other", "{tool}"),
    "collabAgentToolCall": ("other", "Subagent: {tool}"),
    "webSearch": ("fetch", "Search the web: {query}"),
    "imageView": ("read", "View {path}"),
    "imageGeneration": ("other", "Generate an image"),
    "sleep": ("other", "Wait"),
}
_NOTES = {
    "contextCompaction": "Codex compacted the conversation to free context.",
    "enteredReviewMode": "Codex began a review.",
    "exitedReviewMode": "Codex finished its review.",
}
_UNSHOWN = {"hookPrompt", "functionCallOutput", "subAgentActivity"}


class Items:
    def __init__(self, emit: Emit, workspace: str) -> None:
        self._emit = emit
        self._workspace = workspace
        self._texts: dict[str, GrowingText] = {}
        self._mcp_servers: dict[str, str] = {}
        self._changes: dict[str, list[Json]] = {}

    def add_text(self, item: str, channel: Channel, text: str) -> None:
        self._text(item, channel).add(text)

    def begin_paragraph(self, item: str) -> None:
        if (text := self._text(item, "reasoning")).length:
            text.add("\n\n")

    def started(self, item: Json) -> None:
        if not _is_ours(item):
            self._tool(item, "running")
        if item["type"] == "mcpToolCall":
            self._mcp_servers[item["id"]] = item["server"]

    def completed(self, item: Json) -> None:
        match item["type"]:
            case "agentMessage" | "plan":
                self._text(item["id"], "message").finish(_with_questions(item))
            case "reasoning":
                parts = item.get("summary") or item.get("content") or ()
                self._text(item["id"], "reasoning").finish("\n\n".join(parts))
            case kind if kind in _NOTES:
                self._emit(NoteAdded(level="info", text=_NOTES[kind]))
            case kind if kind not in _UNSHOWN and not _is_ours(item):
                self._finish_tool(item)
        self._texts.pop(item["id"], None)
        self._changes.pop(item["id"], None)
        self._mcp_servers.pop(item["id"], None)

    def mcp_call(self, server: str) -> str | None:
        """The call that a server's request is about, where only one of its calls is open."""
        calls = [item for item, name in self._mcp_servers.items() if name == server]
        return calls[0] if len(calls) == 1 else None

    def begin_turn(self) -> None:
        """An interrupted call may never complete."""
        self._mcp_servers.clear()

    def change_files(self, item: str, changes: list[Json], status: ToolStatus | None) -> None:
        self._changes[item] = changes
        paths = [shown_path(self._workspace, path) for path in self.paths(item)]
        self._emit(
            ToolUpdated(
                item=item,
                tool="edit",
                title=edit_title(paths),
                status=status,
                paths=paths,
                diffs=self.diffs(item),
            )
        )

    def paths(self, item: str) -> list[str]:
        """Each file that an edit touches, with both ends of a move."""
        changes = self._changes.get(item, ())
        ends = ((change["path"], change["kind"].get("move_path")) for change in changes)
        return [path for pair in ends for path in pair if path]

    def diffs(self, item: str) -> list[ReportedDiff]:
        return [self._diff(change) for change in self._changes.get(item, ())]

    def _finish_tool(self, item: Json) -> None:
        if not self._tool(item, _STATUSES.get(item.get("status", ""), "completed")):
            self._emit(unknown_event(item["type"], item))
            return
        output, text = _output(item), self._text(item["id"], "output")
        # Codex cuts a long output here, after it has streamed all of it.
        if len(output) >= text.length:
            text.finish(output)

    def _tool(self, item: Json, status: ToolStatus) -> bool:
        """Report the item if it is a tool call."""
        if item["type"] == "commandExecution":
            command = without_shell(item["command"])
            self._emit(
                ToolUpdated(
                    item=item["id"],
                    tool="command",
                    title=one_line(command),
                    status=status,
                    command=command,
                    exit_code=item.get("exitCode"),
                )
            )
        elif item["type"] == "fileChange":
            self.change_files(item["id"], item["changes"], status)
        elif item["type"] in _OTHER_TOOLS:
            tool, template = _OTHER_TOOLS[item["type"]]
            title = template.format_map(item)
            self._emit(ToolUpdated(item=item["id"], tool=tool, title=title, status=status))
        else:
            return False
        return True

    def _text(self, item: str, channel: Channel) -> GrowingText:
        if item not in self._texts:
            self._texts[item] = GrowingText(self._emit, item, channel)
        return self._texts[item]

    def _diff(self, change: Json) -> ReportedDiff:
        """`diff` holds hunks for an update, and otherwise the file's text."""
        path = shown_path(self._workspace, change["kind"].get("move_path") or change["path"])
        match change["kind"]["type"]:
            case "add":
                return diff_of_texts(path, None, change["diff"])
            case "delete":
                return diff_of_texts(path, change["diff"], None)
        return diff_of_hunks(path, change["diff"].partition("\n\nMoved to: ")[0])


def without_shell(command: str) -> str:
    """`/bin/bash -lc 'ls -l'` as `ls -l`.

    Only a system shell is left out. A `./sh` could be anything, so the user has to see it.
    """
    try:
        # Given None, `split` would wait for the engine's own standard input.
        words = shlex.split(command or "")
    except ValueError:
        return command
    match words:
        case [shell, "-c" | "-lc", script] if _is_system_shell(shell):
            return script
    return command


def _is_system_shell(program: str) -> bool:
    path = PurePath(program)
    return path.name in _SHELLS and program.startswith(_SYSTEM_FOLDERS) and ".." not in path.parts


def _with_questions(message: Json) -> str:
    """A question that does not block the turn is answered by an ordinary message."""
    text: str = message["text"]
    for question in message.get("questions") or ():
        if question["title"] not in text:
            options = "".join(f"\n- {option}" for option in question.get("options") or ())
            text += f"\n\n{question['title']}{options}"
    return text


def _is_ours(item: Json) -> bool:
    """A call of one of the four tools is reported where it is served."""
    return item["type"] == "dynamicToolCall" and item["tool"] in TOOLS


def _output(item: Json) -> str:
    if error := item.get("error"):
        return str(error["message"])
    if item["type"] == "mcpToolCall":
        blocks = (item.get("result") or {}).get("content") or ()
        return "\n".join(block["text"] for block in blocks if "text" in block)
    return item.get("aggregatedOutput") or ""
