"""What is known of the threads that were started elsewhere. It is kept in memory only."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from PySide6.QtCore import QObject, Signal

from treadle.ui.failures import explain
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.kit.controls import one_line
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.remote.absence import absence_of
from treadle.ui.wording import clipped
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.agents import Agent, ChangeAgent, ListAgents
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.relay import (
    ListRelayThreads,
    ReadRelayThread,
    RelayThread,
    SourceProblem,
)
from treadle_engine.contracts.threads import UNTITLED

_TITLE_CHARS = 80


@dataclass
class Listing:
    """One project's."""

    threads: list[RelayThread] = field(default_factory=list)
    problems: list[SourceProblem] = field(default_factory=list)
    loading: bool = False
    failure: str = ""


class Listings(QObject):
    """Listing starts agents, so nothing here lists unless the user asks."""

    changed = Signal()

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self.listings: dict[str, Listing] = {}
        """By project."""
        self.titles: dict[str, str] = {}
        """By locator."""
        self._by_host: dict[str, list[Agent]] = {}
        self._link = link
        self._agent_reader = Refresher(link, self, self._read_all_agents)
        link.changed.connect(self._note_change)
        link.resumed.connect(self._agent_reader.request)
        enrolled(link).changed.connect(self._follow_hosts)

    @property
    def _agents(self) -> Iterator[Agent]:
        return chain.from_iterable(self._by_host.values())

    @property
    def can_list(self) -> bool:
        return any(each.enabled and "list" in each.abilities for each in self._agents)

    def agent_title(self, name: str) -> str:
        return next((each.title for each in self._agents if each.name == name), name)

    def find(self, locator: str | None) -> RelayThread | None:
        listed = (each for listing in self.listings.values() for each in listing.threads)
        return next((each for each in listed if each.locator == locator), None)

    async def look_up(self, locator: str) -> RelayThread | None:
        """For one that was named before its project was listed, as by a proposal."""
        page = await self._link.call(
            operations.RELAY_READ, ReadRelayThread(locator=locator, limit=1)
        )
        project = page.locator.project
        await self._load(project, self.listings.setdefault(project, Listing()), None)
        return self.find(locator)

    def note_title(self, locator: str, title: str) -> None:
        if self.titles.get(locator) != _short(title):
            self.titles[locator] = _short(title)
            self.changed.emit()

    def load(self, project: str, *, revalidating: ChangeAgent | None = None) -> None:
        listing = self.listings.setdefault(project, Listing())
        if not listing.loading:
            listing.loading, listing.failure = True, ""
            self._link.spawn(self._load(project, listing, revalidating), self)
            self.changed.emit()

    async def read_agents(self, host: str = LOCAL_HOST) -> None:
        request = ListAgents(host=host)
        self._by_host[host] = await self._link.read_all(operations.AGENT_LIST, request)
        self.changed.emit()

    async def _read_all_agents(self) -> None:
        for host in enrolled(self._link).usable:
            await self.read_agents(host)

    def _follow_hosts(self) -> None:
        """A listing that lacks a host's threads is finished when that host is back."""
        if enrolled(self._link).others:
            self._agent_reader.request()
        for project, listing in self.listings.items():
            missed = [each.host for each in listing.problems if not each.agent]
            if any(not absence_of(self._link, host) for host in missed):
                self.load(project)

    async def _load(self, project: str, listing: Listing, revalidating: ChangeAgent | None) -> None:
        try:
            if revalidating:
                await self._link.call(operations.AGENT_REVALIDATE, revalidating)
            listing.threads, listing.problems = await self._list(project)
            self.titles |= {each.locator: _short(each.title) for each in listing.threads}
        except Exception as error:
            listing.failure = explain(error)
        listing.loading = False
        self.changed.emit()

    async def _list(self, project: str) -> tuple[list[RelayThread], list[SourceProblem]]:
        request = ListRelayThreads(project=project, origin="foreign", limit=limits.PAGE_ITEMS)
        threads: dict[str, RelayThread] = {}
        while True:
            page = await self._link.call(operations.RELAY_LIST, request)
            threads |= {each.locator: each for each in page.items}
            if page.next_cursor is None:
                return list(threads.values()), page.problems
            request = request.model_copy(update={"cursor": page.next_cursor})

    def _note_change(self, topic: str, _: str) -> None:
        if topic == "agents":
            self._agent_reader.request()


def _short(title: str) -> str:
    """An agent often gives the whole first message as the title."""
    return clipped(one_line(title) or UNTITLED, _TITLE_CHARS)
