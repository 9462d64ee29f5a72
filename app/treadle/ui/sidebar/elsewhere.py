"""The rows of a project's “Started elsewhere” group."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from treadle.ui import wording
from treadle.ui.foreign.listings import Listing
from treadle.ui.hosts.wording import on_host
from treadle.ui.overview import Overview
from treadle.ui.sidebar.row import RECENT_THREADS, Row, matters_now, most_urgent, tree
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.projects import Project
from treadle_engine.contracts.relay import RelayThread, SourceProblem
from treadle_engine.contracts.threads import Thread

_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_PROBLEMS: dict[str, str] = {
    Code.UNSUPPORTED: "{} cannot list threads",
    Code.CAPABILITY_CHANGED: "{} changed",
    Code.SIGN_IN_REQUIRED: "{} is not signed in",
    Code.LIMIT: "Older ones are not listed",
    Code.AGENT_DISABLED: "{} is not enabled",
}


@dataclass
class _Entry:
    """One foreign thread: as it was listed, its stand-in, or both."""

    rows: list[Row]
    used_at: datetime
    matters: bool


class Elsewhere:
    def __init__(self, overview: Overview, project: Project, open_thread: str | None) -> None:
        self._overview = overview
        self._project = project
        self._open_thread = open_thread
        self._listing = overview.foreign.listings.get(project.id)
        self._families = {
            stand_in.foreign or "": list(self._family_of(stand_in))
            for stand_in in overview.threads.stand_ins(project.id)
        }
        """Each stand-in with the threads that are listed under it, by its locator."""
        self.thread_ids = {each.id for family in self._families.values() for each in family}

    @property
    def is_empty(self) -> bool:
        return not (self._families or (self._listing and self._listing.threads))

    def closed_rows(self) -> Iterator[Row]:
        entries = self._entries()
        shown = [each for each in entries if each.matters]
        if self._overview.foreign.can_list or self._families or shown:
            hidden = (row for each in entries if not each.matters for row in each.rows)
            mark = most_urgent(row.thread for row in hidden if row.thread)
            count = f"{len(entries):,}" if self._listing and entries else ""
            yield replace(self._heading, collapsed=True, mark=mark, aside=count)
            yield from (row for each in shown for row in each.rows)

    def open_rows(self, shown_in_full: set[str]) -> Iterator[Row]:
        more = Row("more", self._project, "Show fewer", depth=1, name="elsewhere")
        in_full = more.id in shown_in_full
        entries, listing = self._entries(), self._listing or Listing()
        yield replace(self._heading, mark="working" if listing.loading else None)
        current = [each for at, each in enumerate(entries) if at < RECENT_THREADS or each.matters]
        yield from (row for each in (entries if in_full else current) for row in each.rows)
        if older := len(entries) - len(current):
            yield more if in_full else replace(more, title=f"Show {older:,} older")
        if listing.failure:
            yield self._remark("Could not be listed", listing.failure)
        elif listing.loading and not entries:
            yield self._remark("Asking the agents…")
        elif not entries and all(each.code == Code.UNSUPPORTED for each in listing.problems):
            yield self._remark("None in this folder")
        yield from map(self._problem_row, listing.problems)

    @property
    def _heading(self) -> Row:
        return Row("elsewhere", self._project, "Started elsewhere")

    def _family_of(self, thread: Thread) -> Iterator[Thread]:
        yield thread
        for child in self._overview.threads.under(thread.id):
            if child.project == thread.project and not child.foreign:
                yield from self._family_of(child)

    def _entries(self) -> list[_Entry]:
        listed = {each.locator: each for each in self._listing.threads} if self._listing else {}
        entries = [self._entry(each, listed.get(each)) for each in {**listed, **self._families}]
        return sorted(entries, key=lambda each: each.used_at, reverse=True)

    def _entry(self, locator: str, listed: RelayThread | None) -> _Entry:
        family = self._families.get(locator, [])
        rows = [replace(row, depth=row.depth + 1) for row in tree(self._project, family)]
        head = rows[0] if rows else Row("thread", self._project, "", depth=1)
        titles = self._overview.foreign.titles
        known = [each for each in (listed, head.thread) if each]
        used_at = max(filter(None, (each.updated_at for each in known)), default=None)
        agent = self._overview.foreign.agent_title(known[0].agent)
        head = replace(
            head,
            title=self._overview.title_of(head.thread) if head.thread else titles[locator],
            foreign=listed,
            caption=f"{agent} · {wording.ago(used_at)}" if used_at else agent,
        )
        is_open = locator == self._open_thread
        matters = is_open or any(matters_now(each, self._open_thread) for each in family)
        # By the listed time, so that a run moves nothing under the pointer.
        place = (listed.updated_at if listed else used_at) or _LONG_AGO
        return _Entry([head, *rows[1:]], place, matters)

    def _remark(self, title: str, detail: str = "") -> Row:
        return Row("remark", self._project, title, depth=1, detail=detail)

    def _problem_row(self, problem: SourceProblem) -> Row:
        if not problem.agent and (absence := self._overview.absence_of(problem.host)):
            detail = absence.puts_off("Its threads will be listed")
            return replace(self._remark(absence.headline, detail), name=on_host(problem.host))
        agent = self._overview.foreign.agent_title(problem.agent)
        who = agent + on_host(problem.host) if agent else problem.host
        title = _PROBLEMS.get(problem.code, "{} did not answer").format(who)
        name = problem.agent + on_host(problem.host)
        row = replace(self._remark(title, problem.message), name=name)
        if problem.code == Code.CAPABILITY_CHANGED:
            return replace(row, aside="Revalidate", revalidates=problem)
        return row
