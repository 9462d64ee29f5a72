"""Rows for actions: a card while one waits, and a quiet line afterwards."""

from collections.abc import Mapping

from treadle.ui.hosts.wording import path_on, place_on
from treadle.ui.narrative.intents import Decide, Fold
from treadle.ui.narrative.rows import Button, Form, Line, Row, Span, boxed, indented, muted
from treadle.ui.narrative.text import first_line
from treadle.ui.narrative.text_rows import diff_rows, length_notice, plain_rows, spaced
from treadle_engine.contracts.actions import Action
from treadle_engine.contracts.narrative import ActionItem


def card_rows(item: ActionItem, answers: Mapping[str, str], host: str) -> list[Row]:
    action, key, position = item.action, item.id, item.position
    rows = plain_rows(f"{key}/title", position, Span(action.title, bold=True), reveal=True)
    rows += _subject(item, host)
    for number, question in enumerate(action.questions):
        if question.text != action.title:
            text = plain_rows(f"{key}/ask/{number}", position, Span(question.text), reveal=True)
            rows += spaced(text, 8, 0)
        form = Form(action.id, question)
        rows.append(Row(f"{key}/form/{number}", position, form=form, above=6, waits=True))
    answered = all(answers.get(question.id) for question in action.questions)
    buttons = tuple(
        Button(
            action.labels.get(option, option),
            Decide(action.id, option),
            enabled=answered or option != "answer",
        )
        for option in action.options
    )
    rows.append(Row(f"{key}/buttons", position, above=8, buttons=buttons, waits=True))
    return boxed("attention", rows)


def decided_rows(item: ActionItem, is_open: bool, host: str) -> list[Row]:
    action = item.action
    decision = action.labels.get(action.decision or "", "No longer waiting")
    outcome = first_line(action.outcome or decision)
    paths = [path_on(host, diff.path) for diff in action.diffs]
    subject = first_line(action.command or ", ".join(_answers(action) or paths) or action.title)
    spans = (
        Span(f"{outcome}  ", "warning" if action.status == "lapsed" else "muted", elides=True),
        Span(subject, "muted", mono=bool(action.command), elides=True),
    )
    head = Row(item.id, item.position, Line(spans), fold=Fold(item.id, not is_open))
    if not is_open:
        return [head]
    told = [action.title, action.outcome or decision]
    for question, answer in zip(action.questions, _answers(action), strict=False):
        told.append(f"{question.text} {answer}")
    story = plain_rows(f"{item.id}/told", item.position, muted("\n".join(told)), reveal=True)
    return [head, *indented(boxed("card", story + _subject(item, host)))]


def _answers(action: Action) -> list[str]:
    names = []
    for question in action.questions if action.answers else ():
        answer = action.answers.get(question.id, "")
        names.append(next((each.name for each in question.choices if each.id == answer), answer))
    return names


def _subject(item: ActionItem, host: str) -> list[Row]:
    """All that the decision is about, uncut, with nothing left invisible."""
    action, key, position = item.action, item.id, item.position
    rows: list[Row] = []
    if action.detail:
        detail = plain_rows(f"{key}/detail", position, Span(action.detail), reveal=True)
        rows += spaced(detail, 4, 0)
    facts = []
    if action.command:
        command = Span(action.command, mono=True)
        text = plain_rows(f"{key}/command", position, command, reveal=True)
        rows += boxed("inset", spaced(text, 4, 4))
        if length := length_notice(action.command):
            facts.append(length)
    for file in diff_rows(f"{key}/diff", position, action.diffs, host):
        rows += boxed("inset", file)
    if action.folder:
        facts.append(f"In {place_on(host, action.folder)}")
    if facts:
        rows += plain_rows(f"{key}/facts", position, muted(" · ".join(facts)), reveal=True)
    return rows
