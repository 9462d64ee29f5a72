"""The evidence card's checks, its collisions, and what can be done with the work.

Only the thread's latest card has a `Standing`. An earlier one says nothing about the files now.
"""

from collections.abc import Iterable

from treadle.ui.checks.wording import (
    JOB_STATES,
    NOT_RUN,
    OFFER_NAMES,
    State,
    check_state,
    is_stale,
    is_under_way,
    obstacle,
    verdict,
)
from treadle.ui.narrative import intents
from treadle.ui.narrative.cards import section
from treadle.ui.narrative.rows import Button, Line, Row, Span, Text, muted
from treadle.ui.narrative.text import first_line
from treadle.ui.work.standing import Standing
from treadle.ui.work.wording import collision_message, describe_collision, other_thread
from treadle_engine.contracts.checks import ThreadChecks
from treadle_engine.contracts.jobs import UNFINISHED
from treadle_engine.contracts.landing import WorkOffer, WorkState
from treadle_engine.contracts.narrative import EvidenceItem

_NAMED = 3
_LONGEST_BRANCH = 32
_WORK_NAMES: dict[WorkOffer, str] = {
    "land": "Land",
    "commit": "Commit",
    "push": "Push",
    "pull_request": "Pull request",
}
_DETAILS = Button("Details", intents.ShowChecks(), "link")


def chips(states: Iterable[tuple[str, State]]) -> list[Span]:
    """Each name with its mark. What a mark alone does not tell is also said in words."""
    spans = []
    for name, state in states:
        word = "" if state.tone == "success" else f" {state.word.partition(',')[0]}"
        spans.append(Span(f"{state.mark} {first_line(name)}{word}   ", state.tone))
    return spans


def check_rows(item: EvidenceItem, standing: Standing | None) -> list[Row]:
    if standing is None or standing.checks is None:
        return section(muted("Checks"), _earlier_checks(item))
    checks = standing.checks
    has_work = item.changes or (standing.work and standing.work.unlanded)
    if not (checks.items or checks.reported or has_work):
        return []
    rows = [*_results(item, checks), *_why_none_run(item, checks), *_reported(item, checks)]
    failed = [c for c in checks.items if c.job in standing.returnable and not is_stale(c)]
    buttons = tuple(
        Button(
            OFFER_NAMES["send_back"] if len(failed) == 1 else f"Send back {first_line(check.name)}",
            intents.TakeJobOffer(check.job, "send_back"),
        )
        for check in failed[:_NAMED]
    )
    if buttons:
        rows.append(Row(f"{item.id}/send-back", item.position, above=6, buttons=buttons))
    return section(muted("Checks"), rows)


def _earlier_checks(item: EvidenceItem) -> list[Row]:
    if not item.checks:
        return []
    spans = chips((job.name, JOB_STATES[job.status]) for job in item.checks)
    if not any(job.status in UNFINISHED for job in item.checks):
        spans.append(muted("on the files as they were then"))
    failed = [job for job in item.checks if job.status == "failed"]
    buttons = tuple(Button("Output", intents.ShowJob(job.id), "link") for job in failed[:1])
    return [Row(f"{item.id}/checks", item.position, Text(tuple(spans)), buttons=buttons)]


def _results(item: EvidenceItem, checks: ThreadChecks) -> list[Row]:
    key, config = f"{item.id}/checks", checks.config
    states = [(check.name, check_state(check)) for check in checks.items]
    if not obstacle(config):
        states += [(name, NOT_RUN) for name in checks.not_run]
    if not states:
        if obstacle(config):
            return []
        set_up = Button("Suggest checks", intents.ShowChecks(), "link")
        return [Row(key, item.position, Text((muted("None set up"),)), buttons=(set_up,))]
    buttons: tuple[Button, ...] = (_DETAILS,)
    unproven = checks.not_run or any(is_stale(c) or c.status == "skipped" for c in checks.items)
    can_run = config.is_trusted and not config.problem and not any(map(is_under_way, checks.items))
    if unproven and can_run:
        buttons = (Button("Run checks", intents.RunChecks(), "link"), _DETAILS)
    text = Text((*chips(states), Span(*verdict(checks.items))))
    return [Row(key, item.position, text, buttons=buttons)]


def _why_none_run(item: EvidenceItem, checks: ThreadChecks) -> list[Row]:
    if not (why_not := obstacle(checks.config)):
        return []
    button = _DETAILS if checks.config.problem else Button("Read it", intents.Trust(), "link")
    text = Text((Span(first_line(why_not), "warning"),))
    return [Row(f"{item.id}/untrusted", item.position, text, buttons=(button,))]


def _reported(item: EvidenceItem, checks: ThreadChecks) -> list[Row]:
    """The last time that the agent ran each command."""
    rows = []
    exits = {each.command: each.exit_code for each in checks.reported}
    for number, (command, code) in enumerate(list(exits.items())[-_NAMED:]):
        spans = (
            muted("Only reported by the agent  "),
            Span(first_line(command), "muted", mono=True, elides=True),
            muted("" if code is None else f"  exit {code}"),
        )
        rows.append(Row(f"{item.id}/reported/{number}", item.position, Line(spans)))
    return rows


def collision_rows(item: EvidenceItem, standing: Standing | None) -> list[Row]:
    if standing is None or standing.work is None:
        return []
    collisions = sorted(standing.work.collisions, key=lambda each: not each.conflict)
    rows = []
    for number, collision in enumerate(collisions[:_NAMED]):
        text = Text((Span(*describe_collision(collision, standing.titles)),))
        thread = other_thread(collision, standing.titles)
        buttons: tuple[Button, ...] = ()
        if thread:
            buttons = (
                Button("Tell it", intents.TellThread(thread, collision_message(collision)), "link"),
                Button("Open it", intents.OpenThread(thread), "link"),
            )
        if collision.conflict and not thread and "land" in standing.work.offers:
            buttons = (Button("Land to resolve…", intents.Act("land"), "link"),)
        key, above = f"{item.id}/collision/{number}", 8 if number else 0
        rows.append(Row(key, item.position, text, above=above, buttons=buttons))
    if (rest := len(collisions) - _NAMED) > 0:
        more = Text((muted(f"and {rest:,} more"),))
        rows.append(Row(f"{item.id}/collision/rest", item.position, more, above=4))
    return section(muted("Collision"), rows)


def work_buttons(work: WorkState | None) -> tuple[Button, ...]:
    if work is None:
        return ()
    if work.landing:
        return (Button("Landing…", intents.ShowJob(work.landing)),)
    base = first_line(work.base or "")
    names = dict(_WORK_NAMES)
    if 0 < len(base) <= _LONGEST_BRANCH:
        names["land"] = f"Land on {base}"
    return tuple(
        Button(name, intents.Act(act)) for act, name in names.items() if act in work.offers
    )
