"""Cards made of labelled sections, as for a run's evidence and for a job."""

from collections.abc import Sequence
from dataclasses import replace

from treadle.ui.narrative.rows import Row, Span, boxed
from treadle.ui.narrative.text_rows import spaced

_LABEL_WIDTH = 88


def section(label: Span | None, rows: Sequence[Row]) -> list[Row]:
    return [
        replace(row, gutter=_LABEL_WIDTH, marker=None if index else label)
        for index, row in enumerate(rows)
    ]


def card(sections: Sequence[list[Row]]) -> list[Row]:
    """A divider parts the sections. Empty ones are left out."""
    sections = [each for each in sections if each]
    rows: list[Row] = []
    for each in sections:
        spaced(each, 0 if each is sections[0] else 8, 0 if each is sections[-1] else 8)
        each[0] = replace(each[0], divided=each is not sections[0])
        rows += each
    return boxed("card", rows)
