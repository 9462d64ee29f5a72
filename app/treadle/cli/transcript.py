"""A thread's narrative as lines on a terminal. Showing an item again prints only what is new."""

import re
from collections.abc import Callable

from treadle.cli import jobs, views, words
from treadle.cli.terminal import Span, bold, cyan, dim, out, red, yellow
from treadle_engine.client.blocking import Json

# How to read items for people, so that a flood costs little: their start and their end.
SHORTENED = {"max_text": 64 * 1024, "max_end": 2 * 1024}

_UNFINISHED = re.compile(r"(?:\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|\()?|\r)\Z")
_UNFINISHED_CHARS = 2048
_STEP_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}
_NOTE_STYLES = {"info": dim, "warning": yellow, "error": red}
_TOOL_ENDINGS = {"failed": red("Failed"), "declined": yellow("Declined"), "stopped": dim("Stopped")}


class Transcript:
    def __init__(self, thread: str, *, live: bool) -> None:
        """While a run is `live`, its follower shows the message, the questions and the ending."""
        self._live = live
        self._thread = thread
        self._shortened: dict[str, Json] = {}
        self._streamed: dict[str, str] = {}
        self._said: dict[tuple[str, str], object] = {}
        self._current: str | None = None
        self._message = ""

    def show(self, item: Json) -> None:
        # The end of a long text is worth showing once the agent has gone on to something new.
        if self._is_news(item, "seen", True):
            self.finish()
        match item["kind"]:
            case "message" if item["role"] == "user":
                self._show_user_message(item)
            case "message":
                self._stream(item, Span)
            case "post":
                self._show_post(item)
            case "relay" if self._is_news(item, "status", item["status"]):
                sent = f"Relay {words.short(item['delivery'])} to “{item['target_title']}” · "
                out.line(cyan(sent), words.state(item["status"]))
            case "reasoning":
                self._stream(item, dim)
            case "tool":
                self._show_tool(item)
            case "plan" if self._is_news(item, "steps", item["steps"]):
                out.line(bold("Plan"))
                for step in item["steps"]:
                    out.line(f"  {_STEP_MARKS[step['status']]} ", step["text"])
            case "action":
                self._show_action(item)
            case "note" if self._is_news(item, "text", item["text"]):
                out.line(_NOTE_STYLES[item["level"]](item["text"]))
            case "unknown" if self._is_news(item, "text", item["text"]):
                out.line(dim(f"{item['name']}: {words.gist(item['text'])}"))
            case "job" if not self._live or item["job"]["ended_at"]:
                self._show_job(item)
            case "run" if not self._live and self._is_news(item, "heading", True):
                out.line()
                out.line(bold(item["agent"]), dim(f" · run {words.short(item['run'])}"))
            case "evidence" if not self._live:
                self._show_evidence(item)

    def finish(self) -> None:
        """Show the ends of the texts that were too long to show whole."""
        for item in self._shortened.values():
            if left_out := item["text_length"] - len(item["text"]) - len(item["text_end"]):
                out.line(views.left_out_mark(left_out, self._thread))
            out.write(words.without_sequences(item["text_end"]))
        self._shortened.clear()

    def _note_length(self, item: Json) -> None:
        length = item["text_length"]
        if length > len(item["text"]) and self._is_news(item, "length", length):
            self._shortened[item["id"]] = item

    def _show_user_message(self, item: Json) -> None:
        self._message = item["text"].strip()
        lost = item["delivery"] == "failed"
        if (self._live and not item["steer"]) or not self._is_news(item, "lost", lost):
            return
        remark = " · queued" if item["queued"] else " · steering" if item["steer"] else ""
        if any(said != item["id"] for said, _ in self._said):
            out.line()
        relayed = item["relayed"]
        sender = bold(words.relayer(relayed) if relayed else item["sender"] or "You")
        out.line(sender, dim(remark), yellow(" · the agent never took this in" * lost))
        if item["text"]:
            out.indented(item["text"], indent="")
        self._note_length(item)
        self.finish()
        views.show_attachments(out, item["attachments"])

    def _show_post(self, item: Json) -> None:
        if self._is_news(item, "text", True):
            out.end_line()
            out.line()
            show_post(item, item["message"])
            self._note_length(item)
            self.finish()
            self._is_news(item, "recipients", item["recipients"])
        elif self._is_news(item, "recipients", item["recipients"]):
            out.line(dim(f"{words.short(item['message'])} to {fates(item)}"))

    def _show_evidence(self, item: Json) -> None:
        is_new = self._is_news(item, "status", item["status"])
        if is_new:
            views.show_changes(item)
        checks = [check for check in item["checks"] if self._is_news(check, "is", check["status"])]
        _show_steps(checks, indent="")
        if is_new:
            out.line(words.state(item["status"]))
            if item["error"]:
                out.indented(item["error"]["message"])

    def _show_tool(self, item: Json) -> None:
        # A message run as a command needs no heading, and its run's ending says how it went.
        if item["command"] and item["command"].strip() == self._message:
            self._stream(item, Span)
            return
        heading = f"$ {item['command']}" if item["command"] else f"• {item['title']}"
        renamed = self._is_news(item, "heading", heading)
        # What a tool read or fetched is the agent's input, and would bury its work.
        shows_output = item["tool"] == "command" or item["status"] == "failed"
        spoke = shows_output and item["text"] and self._is_news(item, "text", item["text_length"])
        ended = item["status"] in _TOOL_ENDINGS and self._is_news(item, "status", item["status"])
        # Tools may run side by side, so one that speaks again is named again.
        resumes = (spoke or ended) and self._current != item["id"]
        if (item["command"] or item["title"]) and (renamed or resumes):
            out.line(cyan(heading))
            self._current = item["id"]
        if spoke:
            self._stream(item, Span)
        if ended:
            self.finish()
            code = f" with exit code {item['exit_code']}" if item["exit_code"] else ""
            out.line(_TOOL_ENDINGS[item["status"]], code)

    def _show_job(self, item: Json) -> None:
        if self._is_news(item, "status", item["job"]["status"]):
            jobs.show_job(item["job"])
            _show_steps(item["steps"], indent="  ")

    def _show_action(self, item: Json) -> None:
        action = item["action"]
        if action["status"] == "open":
            if not self._live and self._is_news(item, "status", "open"):
                views.show_action(out, action)
                views.show_how_to_resolve(out, action)
        elif self._is_news(item, "status", action["status"]):
            out.line(dim(f"{action['title']} · {action['outcome'] or action['status']}"))

    def _stream(self, item: Json, style: Callable[[str], Span]) -> None:
        self._note_length(item)
        text = item["text"]
        # The rest of a sequence, or the newline after a return, may still be on its way.
        if unfinished := _UNFINISHED.search(text, max(0, len(text) - _UNFINISHED_CHARS)):
            text = text[: unfinished.start()]
        before = self._streamed.get(item["id"], "")
        if text == before:
            return
        goes_on = text.startswith(before)
        if self._current != item["id"] or not goes_on:
            out.end_line()
        self._current = item["id"]
        self._streamed[item["id"]] = text
        out.write(style(words.without_sequences(text[len(before) :] if goes_on else text)))

    def _is_news(self, item: Json, aspect: str, value: object) -> bool:
        key = (item["id"], aspect)
        if key in self._said and self._said[key] == value:
            return False
        self._said[key] = value
        return True


def fates(post: Json) -> str:
    """Each recipient, with how far the message has got."""
    return ", ".join(f"{to['address']} ({to['state']})" for to in post["recipients"]) or "nobody"


def show_post(post: Json, message: str) -> None:
    what = f"{post['purpose']} {words.short(message)}"
    if post["reply_to"]:
        what += f", in reply to {words.short(post['reply_to'])}"
    sender = "You" if post["sender"] == "user" else post["sender"]
    if post.get("relayed"):
        sender = words.relayer(post["relayed"])
    out.line(bold(sender), dim(f" · {what} · to {fates(post)}"))
    out.indented(post["text"], indent="")
    for to in post["recipients"]:
        if to["reason"]:
            out.line(yellow(f"{to['address']}: {to['reason']}"))


def _show_steps(steps: list[Json], indent: str) -> None:
    out.columns([(jobs.title(step), jobs.state(step)) for step in steps], indent)
