"""What the palette offers for a query."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from heapq import nlargest
from typing import TypeVar

from treadle.ui import wording
from treadle.ui.overview import Overview
from treadle.ui.thread_index import last_use
from treadle_engine.contracts.search import SearchHit
from treadle_engine.contracts.threads import Thread

ThingT = TypeVar("ThingT")
Span = tuple[int, int]
ShowItem = Callable[[str, str | None, str], object]
"""Takes a thread, an item of it, and a word in that."""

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
    found = _ranked(query, entries, lambda entry: entry.title)
    return [replace(entry, marks=marks) for entry, marks in found]


def matching_threads(
    query: str,
    threads: Iterable[Thread],
    title_of: Callable[[Thread], str],
    entry: Callable[[Thread], Entry],
    most: int,
) -> list[Entry]:
    """As `matching`, the last used first. Only those that will show get an entry made."""
    found = _ranked(query, sorted(threads, key=last_use, reverse=True), title_of)
    return [replace(entry(thread), marks=marks) for thread, marks in found[:most]]


def thread_entries(query: str, overview: Overview, here: str | None, show: ShowItem) -> list[Entry]:
    """With no query, the threads that were used last, apart from the one that is `here`."""

    def entry(thread: Thread) -> Entry:
        project = overview.projects.get(thread.project)
        status = wording.THREAD_STATUSES[thread.status] or ("Unread" if thread.unread else "")
        facts = [status, project.name if project else "", wording.age(thread.updated_at)]
        aside = " · ".join(filter(None, facts))
        title = overview.title_of(thread)
        return Entry(title, lambda: show(thread.id, None, ""), aside, thread=thread.id)

    threads = overview.threads.values()
    if query:
        return matching_threads(query, threads, overview.title_of, entry, _MATCHING_THREADS)
    others = (each for each in threads if each.id != here)
    return list(map(entry, nlargest(_RECENT_THREADS, others, key=last_use)))


def hit_entry(hit: SearchHit, overview: Overview, show: ShowItem) -> Entry:
    snippet, marks = hit.snippet, hit.marks
    # The longest is the least likely to stand elsewhere in the item too.
    word = max((snippet[start:end] for start, end in marks), key=len, default="")
    if marks and marks[0][0] > _LEAD_CHARS:
        earliest = marks[0][0] - _LEAD_CHARS
        cut = max(snippet.find(" ", earliest, marks[0][0]) + 1, earliest)
        snippet = "…" + snippet[cut:]
        marks = [(start - cut + 1, end - cut + 1) for start, end in marks]
    project = overview.projects.get(hit.project)
    return Entry(
        snippet,
        lambda: show(hit.thread, hit.item, word),
        wording.age(hit.at),
        tuple(marks),
        source=f"{project.name} › {hit.title}" if project else hit.title,
    )


def _ranked(
    query: str, things: Iterable[ThingT], title_of: Callable[[ThingT], str]
) -> list[tuple[ThingT, tuple[Span, ...]]]:
    words = [re.compile(re.escape(word), re.IGNORECASE) for word in query.split()]
    found = []
    for thing in things:
        title = title_of(thing)
        spans = [match.span() for word in words if (match := word.search(title))]
        if len(spans) == len(words):
            inside_words = sum(start > 0 and title[start - 1].isalnum() for start, _ in spans)
            found.append((inside_words, thing, tuple(sorted(spans))))
    found.sort(key=lambda each: each[0])
    return [(thing, marks) for _, thing, marks in found]
