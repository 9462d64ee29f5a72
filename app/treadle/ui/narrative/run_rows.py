"""Rows about a run itself: its header, its silence, and the evidence card that closes it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from treadle.ui.kit.inert import without_escapes
from treadle.ui.narrative.cards import card, section
from treadle.ui.narrative.intents import ContinueRun, Fold, RevertRun, Review
from treadle.ui.narrative.job_rows import Reverted
from treadle.ui.narrative.proof_rows import check_rows, collision_rows, work_buttons
from treadle.ui.narrative.rows import Button, Line, Row, Span, Text, boxed, muted
from treadle.ui.narrative.text import first_line
from treadle.ui.narrative.text_rows import plain_rows, spaced
from treadle.ui.narrative.tool_rows import what_was_done
from treadle.ui.narrative.wording import clock, duration, line_counts
from treadle.ui.remote.absence import Absence
from treadle.ui.wording import counted
from treadle.ui.work.standing import Standing
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.narrative import EvidenceItem, Item, RunItem
from treadle_engine.contracts.runs import Offer

_FILES_NAMED = 5
_WHOLE_WORKSPACE = "."
_OFFERS: dict[Offer, str] = {"continue": "Continue", "resend": "Send again", "restart": "Restart"}
_ENDINGS = {
    "failed": (Span("Failed", "danger"), "The agent could not finish."),
    "cancelled": (muted("Stopped"), "The run was stopped before it finished."),
    "interrupted": (Span("Interrupted", "warning"), "The run was cut off before it finished."),
    "uncertain": (Span("Uncertain", "warning"), "The agent may not have received the message."),
}


def header_row(run: RunItem, now: datetime, quiet: float | None, absence: Absence | None) -> Row:
    name = Span(f"Run {run.number}  ", "muted", bold=True)
    agent = Span(f"{first_line(run.agent)} · ", "muted", elides=True)
    is_unseen = absence and run.status == "running"
    state = muted("out of reach") if is_unseen else _state(run, now, quiet)
    line = Line((name, agent, state), end=clock(run.at, now))
    return Row(run.id, run.position, line, above=8)


def _state(run: RunItem, now: datetime, quiet: float | None) -> Span:
    seconds = ((run.ended_at or now) - run.at).total_seconds() - run.waited_seconds
    took = duration(seconds) if seconds >= 1 else "under a second"
    match run.status:
        case "queued" | "starting" | "stopping":
            return Span(run.status, "accent")
        case "waiting":
            return Span("waiting for you", "warning")
        case "running" if quiet is not None:
            return Span(f"quiet for {duration(quiet)}", "warning")
        case "running":
            return Span(f"working {duration(seconds)}" if seconds >= 1 else "working", "accent")
        case "succeeded":
            return muted(f"worked {took}")
        case "uncertain":
            return Span("uncertain", "warning")
    label = _ENDINGS[run.status][0]
    return replace(label, text=label.text.lower() + (f" after {took}" if seconds >= 1 else ""))


def steps_row(run: RunItem, key: str, steps: Sequence[Item], is_open: bool) -> Row:
    done = what_was_done([step for step in steps if step.kind == "tool"])
    line = Line((Span(done or counted(len(steps), "step"), "muted", elides=True),))
    return Row(key, run.position, line, fold=Fold(key, not is_open), decoration=True)


def quiet_rows(run: str, position: int, seconds: float, offers: Sequence[Offer]) -> list[Row]:
    text = Text((Span(f"The agent has been quiet for {duration(seconds)}. It may be stuck."),))
    row = Row(f"{run}/quiet", position, text, buttons=_offer_buttons(run, offers), waits=True)
    return boxed("card", [row])


def evidence_rows(
    item: EvidenceItem,
    offers: Sequence[Offer],
    standing: Standing | None,
    reverted: Reverted | None,
) -> list[Row]:
    """`standing` is given for the thread's latest run, while no other is under way."""
    buttons = _offer_buttons(item.run, offers) if item.run else ()
    can_revert = reverted != "reverted"
    if standing:
        buttons += work_buttons(standing.work) + (_revert_button(item) if can_revert else ())
    choice = Row(f"{item.id}/offers", item.position, buttons=buttons, waits=bool(offers))
    sections = [
        _ending(item),
        _changes(item, reverted, offers_revert=can_revert and standing is None),
        _skipped(item),
        check_rows(item, standing),
        collision_rows(item, standing),
        [choice] if buttons else [],
    ]
    return _card(item, sections)


def unreachable_evidence_rows(
    item: EvidenceItem, reverted: Reverted | None, absence: Absence, is_latest: bool
) -> list[Row]:
    """What is on record, with no offer that needs the host."""
    waits = f"{absence.headline}. Checks, reverting and landing will be here again {absence.when}."
    sections = [
        _ending(item),
        _changes(item, reverted, offers_revert=False),
        _skipped(item),
        check_rows(item, None),
        [_text_row(item, "offers", muted(waits))] if is_latest and item.changes else [],
    ]
    return _card(item, sections)


def _card(item: EvidenceItem, sections: list[list[Row]]) -> list[Row]:
    if sum(map(len, sections)) == 1 and not (item.changes or item.skipped):
        return [Row(f"{item.id}/changes", item.position, Text((muted("No changes"),)), below=4)]
    return card(sections)


def _revert_button(item: EvidenceItem) -> tuple[Button, ...]:
    return (Button("Revert run", RevertRun(item.run)),) if item.run and item.changes else ()


def _offer_buttons(run: str, offers: Sequence[Offer]) -> tuple[Button, ...]:
    return tuple(Button(_OFFERS[offer], ContinueRun(run)) for offer in offers)


def _text_row(item: EvidenceItem, name: str, *spans: Span) -> Row:
    return Row(f"{item.id}/{name}", item.position, Text(spans))


def _ending(item: EvidenceItem) -> list[Row]:
    if item.status not in _ENDINGS:
        return []
    label, sentence = _ENDINGS[item.status]
    told = without_escapes(item.error.message).strip() if item.error else ""
    cause, _, detail = (told or sentence).partition("\n")
    rows = plain_rows(f"{item.id}/cause", item.position, Span(cause))
    if detail := detail.strip("\n"):
        stderr = plain_rows(f"{item.id}/detail", item.position, Span(detail, "muted", mono=True))
        rows += spaced(stderr, 4, 0)
    return section(label, rows)


def _changes(item: EvidenceItem, reverted: Reverted | None, *, offers_revert: bool) -> list[Row]:
    own = [change for change in item.changes if not change.meanwhile]
    summary: tuple[Span, ...]
    unseen = next((each for each in item.skipped if each.path == _WHOLE_WORKSPACE), None)
    if unseen:
        summary = (Span("Unknown", "warning"), muted(f"  {first_line(unseen.reason)}"))
    elif own:
        added, removed = sum(each.added for each in own), sum(each.removed for each in own)
        summary = (Span(counted(len(own), "file")), *line_counts(added, removed))
    elif item.changes:
        summary = (muted("None by this run"),)
    else:
        summary = (muted("No changes seen" if item.skipped else "No changes"),)
    if reverted:
        summary += (Span(f"  {reverted}", "warning"),)
    head = _text_row(item, "changes", *summary)
    if item.changes and item.run:
        revert = (Button("Revert", RevertRun(item.run), "quiet"),) if offers_revert else ()
        head = replace(head, buttons=(*revert, Button("Review", Review(item.run), "link")))
    return section(muted("Changes"), [head, *_files(item, "file", own), *_meanwhile(item)])


def _meanwhile(item: EvidenceItem) -> list[Row]:
    others = [change for change in item.changes if change.meanwhile]
    if not others:
        return []
    summary = Span(f"{counted(len(others), 'file')} also changed meanwhile", "warning")
    head = replace(_text_row(item, "meanwhile", summary), above=4)
    return [head, *_files(item, "other", others)]


def _files(item: EvidenceItem, name: str, changes: Sequence[Change]) -> list[Row]:
    rows = []
    for number, change in enumerate(changes[:_FILES_NAMED]):
        path = f"{change.old_path} → {change.path}" if change.old_path else change.path
        remarks = {"added": "  new", "deleted": "  deleted"}.get(change.status, "")
        remarks += "  binary" if change.binary else ""
        is_summed_above = len(changes) == 1 and not change.meanwhile
        counts = () if is_summed_above else line_counts(change.added, change.removed)
        line = Line((Span(first_line(path), "muted", elides=True), muted(remarks), *counts))
        rows.append(Row(f"{item.id}/{name}/{number}", item.position, line))
    return rows + _the_rest(item, name, len(changes))


def _skipped(item: EvidenceItem) -> list[Row]:
    skipped = [each for each in item.skipped if each.path != _WHOLE_WORKSPACE]
    rows = [
        _text_row(item, f"skipped/{number}", Span(first_line(each.path)), muted(f"  {each.reason}"))
        for number, each in enumerate(skipped[:_FILES_NAMED])
    ]
    return section(muted("Skipped"), rows + _the_rest(item, "skipped", len(skipped)))


def _the_rest(item: EvidenceItem, name: str, count: int) -> list[Row]:
    rest = count - _FILES_NAMED
    return [_text_row(item, f"{name}/rest", muted(f"and {rest:,} more"))] if rest > 0 else []
