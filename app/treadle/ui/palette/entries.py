"""What the palette offers for a query."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from treadle.ui import wording
from treadle.ui.overview import Overview
from treadle_engine.contracts.search import SearchHit
from treadle_engine.contracts.threads import Thread

Span = tuple[int, int]
ShowItem = Callable[[str, str | None], object]

_RECENT_THREADS = 5
_MATCHING_THREADS = 12
# A snippet starts this close to its first match, which would otherwise be cut off on the right.
_LEAD_CHARS = 32


@dataclass(frozen=True)
class Entry:
    title: str
    choose: Callable[[], object] | None = None
    """None for a heading."""
    aside: str = ""
    marks: tuple[Span, ...] = ()
    """What matched in the title."""
    source: str = ""
    """A second line, which says where the title's words are from."""
    thread: str | None = None
    stays_open: bool = False


def section(heading: str, entries: list[Entry]) -> list[Entry]:
    return [Entry(heading), *entries] if entries else []


def matching(query: str, entries: Iterable[Entry]) -> list[Entry]:
    """Those whose titles hold every word. Matches at the start of a word come first."""
    words = [re.compile(re.escape(word), re.IGNORECASE) for word in query.split()]
    found = []
    for entry in entries:
        spans = [match.span() for word in words if (match := word.search(entry.title))]
        if len(spans) == len(words):
            found.append(replace(entry, marks=tuple(sorted(spans))))
    return sorted(found, key=_matches_inside_words)


def thread_entries(query: str, overview: Overview, here: str | None, show: ShowItem) -> list[Entry]:
    """With no query, the threads that were used last, apart from the one that is `here`."""

    def entry(thread: Thread) -> Entry:
        project = overview.projects.get(thread.project)
        status = wording.THREAD_STATUSES[thread.status] or ("Unread" if thread.unread else "")
        facts = [status, project.name if project else "", wording.age(thread.updated_at)]
        aside = " · ".join(filter(None, facts))
        return Entry(thread.title, lambda: show(thread.id, None), aside, thread=thread.id)

    threads = sorted(overview.threads.values(), key=lambda each: each.updated_at, reverse=True)
    if not query:
        return [entry(each) for each in threads[: _RECENT_THREADS + 1] if each.id != here]
    return matching(query, map(entry, threads))[:_MATCHING_THREADS]


def hit_entry(hit: SearchHit, overview: Overview, show: ShowItem) -> Entry:
    snippet, marks = hit.snippet, hit.marks
    if marks and marks[0][0] > _LEAD_CHARS:
        earliest = marks[0][0] - _LEAD_CHARS
        cut = max(snippet.find(" ", earliest, marks[0][0]) + 1, earliest)
        snippet = "…" + snippet[cut:]
        marks = [(start - cut + 1, end - cut + 1) for start, end in marks]
    project = overview.projects.get(hit.project)
    return Entry(
        snippet,
        lambda: show(hit.thread, hit.item),
        wording.age(hit.at),
        tuple(marks),
        source=f"{project.name} › {hit.title}" if project else hit.title,
    )


def _matches_inside_words(entry: Entry) -> int:
    return sum(start > 0 and entry.title[start - 1].isalnum() for start, _ in entry.marks)
