"""One row of the sidebar, and the order of a family of threads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from treadle.ui import wording
from treadle.ui.hosts.wording import place_on
from treadle.ui.remote.absence import Absence
from treadle.ui.thread_index import above
from treadle_engine.contracts.projects import Project
from treadle_engine.contracts.relay import RelayThread, SourceProblem
from treadle_engine.contracts.threads import Thread

Mark = Literal[
    "needs_you", "working", "out_of_reach", "failed", "collides", "unread", "queued", "pinned"
]

RECENT_THREADS = 10
"""How many quiet threads a list shows at first, so that none buries the others."""

_MOST_URGENT_FIRST: tuple[Mark, ...] = ("needs_you", "working", "failed", "collides", "unread")


@dataclass(frozen=True)
class Row:
    kind: Literal["project", "thread", "more", "elsewhere", "remark"]
    project: Project
    title: str
    thread: Thread | None = None
    depth: int = 0
    mark: Mark | None = None
    collapsed: bool = False
    foreign: RelayThread | None = None
    aside: str = ""
    caption: str = ""
    """A second line, so that the title has the first to itself."""
    detail: str = ""
    name: str = ""
    """Tells a row from the others of its kind in the project, when it shows no thread."""
    revalidates: SourceProblem | None = None
    """Names the agent that a press on it revalidates."""
    host: str = ""
    """The machine that its thread is on, or that alone holds its project, unless it is this one."""
    absence: Absence | None = None

    @property
    def id(self) -> str:
        if self.thread:
            return self.thread.id
        if self.foreign:
            return self.foreign.locator
        if self.kind == "project":
            return self.project.id
        return "/".join(filter(None, [self.project.id, self.kind, self.name]))

    @property
    def whereabouts(self) -> str:
        if self.absence:
            return f"{self.host} · {self.absence.state}"
        return f"on {self.host}" if self.host else ""

    @property
    def description(self) -> str:
        state = "Collapsed" if self.collapsed else "Expanded"
        if self.kind == "project":
            places = [place_on(each.host, each.path) for each in self.project.sources]
            away = [self.absence.headline] if self.absence else []
            return "\n".join([*places, *away, f"{state}. + starts a thread."])
        if self.kind == "elsewhere":
            return f"Threads that other clients began in this folder.\n{state}. F5 refreshes."
        if self.thread is None:
            return self.caption or self.detail
        counts = wording.line_counts(self.thread.added, self.thread.removed)
        facts = [
            self.caption or self.whereabouts,
            "Manager" if self.thread.manager else "",
            wording.THREAD_STATUSES[self.thread.status],
            "In conflict" if self.thread.collides else "",
            "Unread" if self.thread.unread else "",
            "Pinned" if self.thread.pinned else "",
            " ".join(text for text, _ in counts),
        ]
        return " · ".join(filter(None, facts))


def most_urgent(threads: Iterable[Thread]) -> Mark | None:
    marks = {mark_of(each) for each in threads}
    return next((each for each in _MOST_URGENT_FIRST if each in marks), None)


def matters_now(thread: Thread, open_thread: str | None) -> bool:
    busy = thread.status not in ("idle", "failed")
    is_marked = thread.unread or thread.pinned or thread.collides
    return busy or is_marked or thread.id == open_thread


def mark_of(thread: Thread) -> Mark | None:
    if thread.status != "idle":
        return thread.status
    if thread.collides:
        return "collides"
    if thread.unread:
        return "unread"
    return "pinned" if thread.pinned else None


def thread_row(project: Project, thread: Thread, depth: int) -> Row:
    return Row("thread", project, thread.title, thread, depth, mark_of(thread))


def tree(project: Project, threads: list[Thread]) -> Iterator[Row]:
    """Pinned threads come first, then the newest. Activity moves nothing under the pointer."""
    shown = {thread.id for thread in threads}
    under: dict[str | None, list[Thread]] = defaultdict(list)
    for thread in sorted(threads, key=_rank):
        under[above(thread) if above(thread) in shown else None].append(thread)
    stack = [(thread, 0) for thread in under[None]]
    while stack:
        thread, depth = stack.pop()
        yield thread_row(project, thread, depth)
        stack += [(child, depth + 1) for child in under.get(thread.id, ())]


def _rank(thread: Thread) -> tuple[bool, float, str]:
    return thread.pinned, thread.created_at.timestamp(), thread.id
