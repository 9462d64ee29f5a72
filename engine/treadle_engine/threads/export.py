"""A whole thread as Markdown or JSON, a piece at a time."""

import re
from collections.abc import Iterator

from treadle_engine.contracts import limits, narrative
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.actions import Action
from treadle_engine.contracts.agents import SHELL_AGENT
from treadle_engine.contracts.evidence import ReportedDiff
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.narrative import Item
from treadle_engine.contracts.threads import Thread
from treadle_engine.store.tables import ITEMS
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.narrative import to_item
from treadle_engine.threads.wording import one_line

_FORMAT_VERSION = 1
_MARKUP = re.compile(r"([\\`*_\[\]<>#|&])")


def as_json(db: Reader, thread: Thread) -> Iterator[str]:
    yield f'{{"version":{_FORMAT_VERSION},"thread":{thread.model_dump_json()},"items":['
    for number, item in enumerate(_items(db, thread.id)):
        yield ("," if number else "") + "\n" + item.model_dump_json(exclude={"text_end"})
    yield "\n]}\n"


def as_markdown(db: Reader, thread: Thread) -> Iterator[str]:
    yield f"# {_plain(thread.title)}\n"
    for item in _items(db, thread.id):
        for block in filter(None, _blocks(item, is_output=thread.agent == SHELL_AGENT)):
            yield f"\n{block}\n"


def _items(db: Reader, thread: str) -> Iterator[Item]:
    after = 0
    while rows := db.all(
        ITEMS,
        ITEMS.c.thread == thread,
        ITEMS.c.position > after,
        order=ITEMS.c.position,
        limit=limits.PAGE_ITEMS,
    ):
        yield from (to_item(db, row) for row in rows)
        after = rows[-1].position


def _blocks(item: Item, *, is_output: bool) -> list[str]:
    match item:
        case narrative.MessageItem(role="user"):
            how = " (queued)" if item.queued else " (steer)" if item.steer else ""
            attached = [f"- Attached: {_plain(each.name)}" for each in item.attachments]
            heading = f"## {_sender(item)}{how}"
            return [heading, _quoted(item.text), "\n".join(attached)]
        case narrative.PostItem():
            what = "Reply" if item.reply_to else item.purpose.capitalize()
            fates = [f"- To {_plain(to.address)}: {to.state}" for to in item.recipients]
            return [f"## {what} from {_sender(item)}", _quoted(item.text), "\n".join(fates)]
        case narrative.RelayItem():
            return [f"## Sent to {_plain(item.target_title)}: {item.status}", _quoted(item.text)]
        case narrative.MessageItem():
            return [_fenced(item.text) if is_output else _closed(item.text.strip())]
        case narrative.RunItem():
            return [f"## Run {item.number}: {_plain(item.agent)}, {item.at:%Y-%m-%d %H:%M} UTC"]
        case narrative.ReasoningItem():
            return ["*Reasoning*", _quoted(item.text)]
        case narrative.ToolItem():
            ending = f"exit {item.exit_code}" if item.exit_code else item.status
            command = f"$ {item.command}\n" if item.command else ""
            heading = "Command" if command else _plain(item.title or item.tool)
            return [f"*{heading} ({ending})*", _fenced(command + item.text), *_diffs(item.diffs)]
        case narrative.PlanItem():
            marks = {"completed": "x", "in_progress": " ", "pending": " "}
            return ["\n".join(f"- [{marks[s.status]}] {_plain(s.text)}" for s in item.steps)]
        case narrative.ActionItem():
            return _action(item.action)
        case narrative.JobItem():
            return [f"*{_plain(item.job.summary)}*", _checks(item.steps)]
        case narrative.EvidenceItem():
            return _evidence(item)
        case narrative.UnknownItem():
            return [f"*{_plain(item.name)}*", _fenced(item.text)]
        case _:
            return [f"*{_plain(item.text)}*"]


def _sender(item: narrative.MessageItem | narrative.PostItem) -> str:
    title = item.relayed and item.relayed.title
    if title and item.sender not in (None, USER.id):
        return f"“{_plain(title)}”"
    return _plain(item.sender or "You") + (f", from “{_plain(title)}”" if title else "")


def _action(action: Action) -> list[str]:
    asked = [
        f"- {_plain(question.text)} {_plain(action.answers.get(question.id, ''))}".rstrip()
        for question in action.questions
    ]
    heading = f"**{_plain(action.title)}** {_plain(action.outcome or 'It is still open.')}"
    if (action.decision or "").startswith("allow"):
        # What was allowed stands in its tool call, just above.
        return [heading]
    if action.proposal:
        return [heading, _quoted(action.proposal.text)]
    return [heading, _fenced(action.command or ""), *_diffs(action.diffs), "\n".join(asked)]


def _evidence(item: narrative.EvidenceItem) -> list[str]:
    changes = [
        f"- {_plain(change.path)}: {change.status}, +{change.added} −{change.removed}"
        + (" (also changed meanwhile)" if change.meanwhile else "")
        for change in item.changes
    ]
    error = item.error.message if item.error else ""
    return [f"**Outcome: {item.status}**", _fenced(error), "\n".join(changes), _checks(item.checks)]


def _checks(jobs: list[Job]) -> str:
    return "\n".join(
        f"- Run by Treadle, {_plain(job.name or job.kind)}: {job.status}" for job in jobs
    )


def _diffs(diffs: list[ReportedDiff]) -> list[str]:
    return [_fenced(f"--- {diff.path}\n+++ {diff.path}\n{diff.patch}", "diff") for diff in diffs]


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\1", one_line(text, 2000))


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.strip().splitlines())


def _fenced(text: str, language: str = "") -> str:
    if not text.strip():
        return ""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _closed(markdown: str) -> str:
    """A reply that was cut off inside a code block must not swallow the rest of the file."""
    opened = ""
    for fence, rest in re.findall(r"^ {0,3}(`{3,}|~{3,})(.*)$", markdown, re.MULTILINE):
        if not opened:
            opened = "" if fence[0] == "`" and "`" in rest else fence
        elif fence.startswith(opened) and not rest.strip():
            opened = ""
    return f"{markdown}\n{opened}" if opened else markdown
