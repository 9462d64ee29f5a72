"""Rows for messages, thoughts, plans, notes and unknown events."""

from dataclasses import replace
from itertools import islice

from treadle.ui.kit.inert import without_controls, without_escapes
from treadle.ui.narrative.intents import Fold, SendAgain
from treadle.ui.narrative.rows import Button, Line, Row, Span, boxed, indented, muted
from treadle.ui.narrative.senders import sent_from
from treadle.ui.narrative.text import first_line, pieces
from treadle.ui.narrative.text_rows import (
    cut_notice,
    markdown_rows,
    output_rows,
    plain_rows,
    spaced,
)
from treadle_engine.contracts.mail import name_of
from treadle_engine.contracts.narrative import (
    MessageItem,
    NoteItem,
    PlanItem,
    ReasoningItem,
    UnknownItem,
)

_NOTE_COLORS = {"info": "muted", "warning": "warning", "error": "danger"}
_STEP_MARKS = {
    "completed": Span("✓", "success"),
    "in_progress": Span("●", "accent"),
    "pending": muted("○"),
}
_NOT_TAKEN = Span("the agent did not take it in", "danger")
_LOST_STEERS = {
    "failed": _NOT_TAKEN,
    "cancelled": _NOT_TAKEN,
    "expired": _NOT_TAKEN,
    "uncertain": Span("the agent may not have taken it in", "warning"),
}


def message_rows(item: MessageItem, plain_output: bool, unabridged: bool) -> list[Row]:
    if item.role == "user":
        return _bubble(item, plain_output, unabridged)
    if not plain_output:
        return markdown_rows(item) + cut_notice(item)
    return output_rows(item, "text", brief=False)


def _bubble(item: MessageItem, is_command: bool, unabridged: bool) -> list[Row]:
    # A pasted log should not bury the answer to it.
    start = list(islice(pieces(item.text), 3))
    shown = start[0].text if len(start) > 2 and not unabridged else item.text
    text = Span((shown if is_command else without_controls(shown)).strip("\n"), mono=is_command)
    rows = plain_rows(item.id, item.position, text, reveal=is_command)
    rows = rows + cut_notice(item, len(shown)) if item.text.strip() else []
    if sender := _sender(item):
        # The bubble is for the user's own words to this thread.
        head = Row(f"{item.id}/sender", item.position, Line(sender), below=2)
        rows = boxed("card", [head, *rows])
    else:
        rows = boxed("bubble", rows)
    rows += _attachment_rows(item)
    return [*rows, _steer_caption(item)] if item.steer else rows


def _sender(item: MessageItem) -> tuple[Span, ...]:
    if item.relayed:
        return sent_from("From", item.relayed) if item.relayed.title or item.relayed.source else ()
    if item.sender:
        return muted("Sent by "), Span(first_line(name_of(item.sender)), bold=True, elides=True)
    return ()


def _attachment_rows(item: MessageItem) -> list[Row]:
    pictures = tuple(each for each in item.attachments if each.kind == "image")
    others = tuple(each for each in item.attachments if each.kind != "image")
    rows = [
        Row(f"{item.id}/{name}", item.position, attachments=attachments, above=4, below=4)
        for name, attachments in (("pictures", pictures), ("files", others))
        if attachments
    ]
    return spaced(rows, 4 if item.text.strip() else 16, 4)


def _steer_caption(item: MessageItem) -> Row:
    lost = _LOST_STEERS.get(item.delivery or "")
    line = Line((muted("Steer · "), lost) if lost else (muted("Steer"),), at_right=True)
    again = (Button("Send again", SendAgain(item.id), "link"),) if lost else ()
    return Row(f"{item.id}/steer", item.position, line, below=4, buttons=again, decoration=True)


def reasoning_rows(item: ReasoningItem, is_open: bool) -> list[Row]:
    gist = first_line(without_controls(item.text[:400]).strip().partition("\n")[0].strip("*#_ "))
    if not gist:
        return []
    spans = (muted("Thought  "), Span("" if is_open else gist, "muted", italic=True, elides=True))
    head = Row(item.id, item.position, Line(spans), fold=Fold(item.id, not is_open))
    if not is_open:
        return [head]
    thought = boxed("quote", markdown_rows(item) + cut_notice(item))
    return [head, *indented(thought)]


def plan_rows(item: PlanItem) -> list[Row]:
    if not item.steps:
        return []
    done = sum(step.status == "completed" for step in item.steps)
    title = Line((Span("Plan", bold=True), muted(f"  {done} of {len(item.steps)} done")))
    rows = [Row(item.id, item.position, title)]
    for number, step in enumerate(item.steps):
        text = Span(without_controls(step.text), "muted" if step.status == "completed" else "text")
        lines = spaced(plain_rows(f"{item.id}/{number}", item.position, text), 2, 2)
        lines[0] = replace(lines[0], marker=_STEP_MARKS[step.status])
        rows += [replace(line, gutter=20) for line in lines]
    return spaced(rows, 4, 6)


def note_rows(item: NoteItem) -> list[Row]:
    text = Span(without_escapes(item.text).strip(), _NOTE_COLORS[item.level])
    return spaced(plain_rows(item.id, item.position, text), 4, 4) + cut_notice(item)


def unknown_rows(item: UnknownItem, is_open: bool) -> list[Row]:
    name = Span(first_line(item.name), "muted", mono=True, elides=True)
    line = Line((muted("Unrecognised event  "), name))
    head = Row(item.id, item.position, line, fold=Fold(item.id, not is_open))
    if not is_open:
        return [head]
    body = plain_rows(item.id, item.position, Span(item.text, "muted", mono=True), reveal=True)
    return [head, *indented(boxed("panel", spaced(body, 4, 4) + cut_notice(item)))]
