"""Rows for what a thread sent to others, for a manager's children, and for what comes back.

Each text is shown in one place. The row of a delivery opens to what was sent, and its answer
stands where it arrived, except that a child's result stands with the child.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from treadle.ui.checks.wording import check_state, verdict
from treadle.ui.kit.controls import Tone
from treadle.ui.kit.inert import without_escapes
from treadle.ui.narrative import intents
from treadle.ui.narrative.cards import card
from treadle.ui.narrative.documents import plain_text
from treadle.ui.narrative.proof_rows import chips
from treadle.ui.narrative.rows import Button, Line, Row, Span, Text, boxed, indented, muted
from treadle.ui.narrative.senders import thread_name
from treadle.ui.narrative.text import first_line
from treadle.ui.narrative.text_rows import cut_notice, markdown_text_rows, plain_rows, spaced
from treadle.ui.narrative.wording import clock, line_counts
from treadle.ui.relay.wording import INTENT_NAMES, delivery_state
from treadle.ui.wording import counted
from treadle_engine.contracts.narrative import PostItem, RelayItem
from treadle_engine.contracts.relay import RelayProgress
from treadle_engine.contracts.runs import LIVE, Relayed

_MARKS: dict[Tone, str] = {"muted": "○", "text": "●", "warning": "●", "success": "✓", "danger": "✗"}
_OFFERS = {"cancel": "Cancel", "resend": "Send again"}


def has_ended(progress: RelayProgress) -> bool:
    return progress.receipt.settled_at is not None


def sent_rows(item: RelayItem, progress: RelayProgress | None, is_open: bool) -> list[Row]:
    kind = muted(f"{INTENT_NAMES[item.intent]} to ")
    gist = Span("" if is_open else f"   {first_line(item.text)}", "muted", elides=True)
    line = Line((kind, *_name_and_state(item, progress), gist))
    head = replace(_head(item, progress, is_open, line), above=4, below=2)
    detail = boxed("panel", spaced(_sent_text(item), 4, 4) + _details(item)) if is_open else []
    return [head, *indented(_why(item, progress) + detail)]


def children_rows(
    items: Sequence[RelayItem],
    progress: Sequence[RelayProgress | None],
    opened: Sequence[bool],
    sequels: Sequence[str],
) -> list[Row]:
    return card([_child(*child) for child in zip(items, progress, opened, sequels, strict=True)])


def answer_rows(
    item: PostItem, relayed: Relayed, progress: RelayProgress | None, is_open: bool | None
) -> list[Row]:
    """The note's own text is worded for the agent, so the answer comes from `progress`.

    `is_open` is None unless the answer also stands with a child, and so folds to a line.
    """
    ending = (_state(progress),) if progress and progress.run_status != "succeeded" else ()
    when = muted(f"  {clock(item.at, datetime.now(UTC))}")
    name = thread_name(relayed.title, relayed.source if is_open is None else None)
    head = Row(item.id, item.position, Line((muted("Answer from "), name, *ending, when)))
    result = _result(item.id, item.position, progress) if progress else []
    if is_open is None:
        evidence = _evidence(item.id, item.position, progress) if progress else []
        return boxed("card", [replace(head, below=2), *result, *evidence])
    head = replace(head, fold=intents.Fold(item.id, not is_open))
    return [head, *indented(result)] if is_open else [head]


def report_rows(position: int) -> list[Row]:
    text = Text((muted("All the children have ended."),))
    ask = Button("Ask for a report", intents.AskForReport(), "link")
    return [Row("report", position, text, above=8, below=4, buttons=(ask,), decoration=True)]


def _state(progress: RelayProgress) -> Span:
    word, tone = delivery_state(progress)
    if progress.child and progress.run_status == "succeeded":
        word = "done"
    if progress.run_status == "succeeded" and _checks_failed(progress):
        word, tone = "checks failed", "danger"
    return Span(f"  {_MARKS[tone]} {word.lower()}", "accent" if tone == "text" else tone)


def _checks_failed(progress: RelayProgress) -> bool:
    return any(check_state(each).tone == "danger" for each in progress.checks)


def _name_and_state(item: RelayItem, progress: RelayProgress | None) -> tuple[Span, ...]:
    if progress is None:
        return (thread_name(item.target_title, None),)
    return thread_name(progress.target_title, None), _state(progress)


def _head(item: RelayItem, progress: RelayProgress | None, is_open: bool, line: Line) -> Row:
    target = progress.target_thread if progress else item.target_thread
    about = first_line(progress.target_title if progress else item.target_title)
    buttons = [
        Button(_OFFERS[offer], intents.TakeRelayOffer(item.delivery, offer), "link", about=about)
        for offer in (progress.offers if progress else ())
    ]
    if target:
        buttons.append(Button("Open", intents.OpenThread(target), "link", about=about))
    fold = intents.Fold(item.id, not is_open)
    return Row(item.id, item.position, line, fold=fold, buttons=tuple(buttons))


def _child(
    item: RelayItem, progress: RelayProgress | None, is_open: bool, sequel: str
) -> list[Row]:
    key, position = item.id, item.position
    rows = _why(item, progress)
    if progress:
        rows += _evidence(key, position, progress)
    if is_open:
        rows += boxed("inset", spaced(_sent_text(item), 4, 4))
        rows += _result(key, position, progress) if progress and has_ended(progress) else []
        rows += _details(item)
    elif progress:
        rows += _gist(key, position, progress)
    since = (Span(f" · {sequel}", elides=True),) if sequel else ()
    line = Line((*_name_and_state(item, progress), *since))
    return [_head(item, progress, is_open, line), *indented(rows)]


def _why(item: RelayItem, progress: RelayProgress | None) -> list[Row]:
    """For one that is held, or was never delivered."""
    if progress is None:
        return []
    is_held = progress.blockers or (progress.after_run and progress.run_status is None)
    if not is_held and not (progress.receipt.reason and progress.run_status is None):
        return []
    return plain_rows(f"{item.id}/why", item.position, muted(without_escapes(progress.progress)))


def _sent_text(item: RelayItem) -> list[Row]:
    text = plain_rows(f"{item.id}/text", item.position, Span(item.text), reveal=True)
    return text + cut_notice(item)


def _details(item: RelayItem) -> list[Row]:
    button = Button("Show in the Relay tab", intents.ShowDelivery(item.delivery), "link")
    return [Row(f"{item.id}/details", item.position, Line(()), buttons=(button,), decoration=True)]


def _evidence(key: str, position: int, progress: RelayProgress) -> list[Row]:
    is_unfinished = progress.run_status is None or progress.run_status in LIVE
    if is_unfinished or not (progress.child or progress.files):
        return []
    changes = Span(counted(progress.files, "file")) if progress.files else muted("No changes")
    spans = [changes, *line_counts(progress.added, progress.removed), muted("   ")]
    if checks := progress.checks:
        spans += [*chips((each.name, check_state(each)) for each in checks), Span(*verdict(checks))]
    elif progress.files:
        spans.append(muted("no checks ran"))
    return [Row(f"{key}/evidence", position, Text(tuple(spans)), above=2)]


def _gist(key: str, position: int, progress: RelayProgress) -> list[Row]:
    if progress.error:
        gist = Span(first_line(without_escapes(progress.error.message)), "danger", elides=True)
    elif answer := without_escapes(progress.answer or "").strip():
        said = _said(key, position, answer, progress.plain_output)
        words = " ".join(plain_text(row.body) for row in said if not row.decoration).split()
        gist = Span(f"“{first_line(' '.join(words))}”", elides=True)
    else:
        return []
    return [Row(f"{key}/gist", position, Line((gist,)))]


def _result(key: str, position: int, progress: RelayProgress) -> list[Row]:
    """The other thread's words are set as a quotation."""
    rows = []
    if answer := without_escapes(progress.answer or "").strip():
        said = _said(f"{key}/answer", position, answer, progress.plain_output)
        rows += boxed("quote", spaced(said, 2, 2))
    if progress.error:
        cause = Span(without_escapes(progress.error.message).strip(), "danger")
        rows += spaced(plain_rows(f"{key}/error", position, cause), 2, 2)
    silence = (
        "It ended without a word." if progress.run_status == "succeeded" else progress.progress
    )
    return rows or [Row(f"{key}/silent", position, Text((muted(silence),)))]


def _said(key: str, position: int, answer: str, plain_output: bool) -> list[Row]:
    if plain_output:
        return plain_rows(key, position, Span(answer, mono=True))
    # The button that copies a block of code reads it from an item, and this text is in none.
    return [replace(row, buttons=()) for row in markdown_text_rows(key, position, answer)]
