"""The line above the first unread item, and what has happened below it."""

from treadle.ui.narrative.rows import Line, Row, Span, Text, muted
from treadle.ui.narrative.text import first_line
from treadle.ui.narrative.wording import line_counts
from treadle_engine.contracts.attention import News

RECAP = "recap"
_FILES_NAMED = 6


def recap_rows(news: News, position: int) -> list[Row]:
    title = Line((Span("Since you last looked", "accent", bold=True),), end="New", rule="accent")
    bodies: list[Text | Line] = []
    if news.runs or news.open_actions:
        bodies.append(Text((Span(news.text), *line_counts(news.added, news.removed))))
    if files := news.changed_files:
        names = Span(", ".join(map(first_line, files[:_FILES_NAMED])), "muted", elides=True)
        rest = len(files) - _FILES_NAMED
        bodies.append(Line((names, muted(f" and {rest:,} more" if rest > 0 else ""))))
    rows = [Row(RECAP, position, title, above=16, decoration=True)]
    for number, body in enumerate(bodies):
        below = 8 if body is bodies[-1] else 0
        rows.append(Row(f"{RECAP}/{number}", position, body, below=below, decoration=True))
    return rows
