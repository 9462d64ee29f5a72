"""Rows for what Treadle itself does: a card while it runs or when it has failed, else a line."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from treadle.ui.checks.wording import JOB_NAMES, JOB_STATES, OFFER_NAMES, job_sentence
from treadle.ui.kit.inert import without_escapes
from treadle.ui.narrative import intents
from treadle.ui.narrative.cards import section
from treadle.ui.narrative.proof_rows import chips
from treadle.ui.narrative.rows import Button, Line, Row, Span, Text, boxed, muted
from treadle.ui.narrative.text import first_line
from treadle.ui.narrative.text_rows import plain_rows, spaced
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.jobs import UNFINISHED, Job
from treadle_engine.contracts.narrative import Item, JobItem

Reverted = Literal["reverted", "partly reverted"]

_MARK_WIDTH = 20
_PATHS_NAMED = 5
_PREPARATIONS = ("worktree", "setup")
_WITH_OUTPUT = ("setup", "check")
_REFUSALS_BY_FILES = (Code.MERGE_CONFLICT, Code.FILES_IN_THE_WAY)


def reverted_runs(items: Sequence[Item]) -> dict[str, Reverted]:
    """A revert stands for as long as it can be undone."""
    reverted: dict[str, Reverted] = {}
    for job in (item.job for item in items if item.kind == "job"):
        if job.kind == "revert" and job.run and "undo" in job.offers:
            reverted[job.run] = "partly reverted" if job.partial else "reverted"
    return reverted


def job_rows(item: JobItem, tail: str) -> list[Row]:
    job = item.job
    if job.status in ("succeeded", "cancelled"):
        return _ended(item)
    sentence = Span(without_escapes(job_sentence(job)).strip())
    told = plain_rows(f"{item.id}/told", item.position, sentence)
    links = [Button("Output", intents.ShowJob(job.id), "link")] if tail or item.steps else []
    if job.status in UNFINISHED:
        links.append(Button("Cancel", intents.CancelJob(job.id), "link"))
    told[0] = replace(told[0], buttons=tuple(links))
    label = Span(JOB_NAMES[job.kind], "danger" if job.status == "failed" else "accent")
    head = section(label, [*told, *_paths(item, sentence.text), *_steps(item)])
    offers = tuple(_offer_buttons(job))
    choice = Row(f"{item.id}/offers", item.position, above=6, buttons=offers, waits=True)
    return boxed("card", head + _tail(item, tail) + ([choice] if offers else []))


def unreachable_job_rows(item: JobItem, tail: str) -> list[Row]:
    """Each offer needs the host, and is made again when that is back."""
    return job_rows(
        item.model_copy(update={"job": item.job.model_copy(update={"offers": []})}), tail
    )


def _ended(item: JobItem) -> list[Row]:
    job, state = item.job, JOB_STATES[item.job.status]
    sentence = without_escapes(job_sentence(job)).strip()
    if job.status == "cancelled":
        sentence = f"{JOB_NAMES[job.kind]}: {sentence}"
    color = "muted" if job.kind in _PREPARATIONS else "text"
    rows = plain_rows(item.id, item.position, Span(sentence, color))
    links = [replace(button, variant="link") for button in _offer_buttons(job)]
    if job.url:
        links.append(Button("Open in the browser", intents.OpenLink(job.url), "link"))
    if job.kind in _WITH_OUTPUT or item.steps:
        links.append(Button("Output", intents.ShowJob(job.id), "link"))
    rows[0] = replace(rows[0], marker=Span(state.mark, state.tone), buttons=(*links,))
    return spaced([replace(row, gutter=_MARK_WIDTH) for row in rows + _steps(item)], 8, 4)


def _offer_buttons(job: Job) -> list[Button]:
    return [Button(OFFER_NAMES[offer], intents.TakeJobOffer(job.id, offer)) for offer in job.offers]


def _paths(item: JobItem, sentence: str) -> list[Row]:
    """Those of a refusal that its sentence does not name."""
    failed = item.job.status == "failed"
    paths = [path for path in item.job.paths if failed and path not in sentence]
    lines = [first_line(path) for path in paths[:_PATHS_NAMED]]
    if (rest := len(paths) - _PATHS_NAMED) > 0:
        lines.append(f"and {rest:,} more")
    return [
        Row(f"{item.id}/path/{number}", item.position, Line((Span(line, "muted", elides=True),)))
        for number, line in enumerate(lines)
    ]


def _steps(item: JobItem) -> list[Row]:
    if not item.steps:
        return []
    spans = chips((step.name or step.kind, JOB_STATES[step.status]) for step in item.steps)
    text = Text((*spans, muted("on the merged files")))
    return [Row(f"{item.id}/steps", item.position, text, above=4)]


def _tail(item: JobItem, tail: str) -> list[Row]:
    # When files refuse a landing, its output is only that of the commit which went well.
    is_about_files = item.job.error and item.job.error.code in _REFUSALS_BY_FILES
    if not tail or is_about_files or tail in job_sentence(item.job):
        return []
    rows = [
        Row(
            f"{item.id}/tail/{number}",
            item.position,
            Line((Span(line or " ", "muted", mono=True, elides=True),)),
        )
        for number, line in enumerate(tail.split("\n"))
    ]
    return boxed("inset", spaced(rows, 4, 4))
