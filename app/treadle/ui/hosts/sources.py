"""A project's folders, one on each host at most."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.hosts.browser import FolderBrowser, choose_folder_on
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.hosts.enrolling import ask_for_host
from treadle.ui.hosts.wording import STATES, host_title, on_host, path_on
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import Button, restyle
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.layouts import Scroller
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.hosts import AddSource, HostInfo, RemoveSource
from treadle_engine.contracts.projects import AddProject, Project, RelocateProject

_ABOUT = (
    "A project has at most one folder on each host, and a thread stays on the host where it "
    "began. Treadle copies nothing between them."
)
_TALLEST = 340


def ask_for_remote_project(
    link: EngineLink, parent: QWidget, opened: Callable[[Project], object]
) -> None:
    async def add(host: str, path: str) -> None:
        opened(await link.call(operations.PROJECT_ADD, AddProject(host=host, path=path)))

    known = enrolled(link)
    hosts = sorted(known.others, key=lambda name: known.hosts[name].state != "online")
    FolderBrowser(link, parent, "Add a project on another host", hosts, add).open()


class _Place(NamedTuple):
    project: Project
    host: HostInfo
    path: str | None


class SourcesSheet(CarefulSheet):
    def __init__(
        self, link: EngineLink, overview: Overview, parent: QWidget, project_id: str
    ) -> None:
        title = f"Sources of “{wording.clipped(overview.projects[project_id].name)}”"
        super().__init__(link, parent, title, _ABOUT, dismiss="Close", width=620, snug=True)
        self._overview = overview
        self._project = project_id
        self._places: Entries[_Place] = Entries("Sources", partial(_PlaceEntry, link), "")
        self.body.addWidget(Scroller(self._places, up_to=_TALLEST))
        self.add_button(Button("Add a host…", lambda: ask_for_host(link, self)))
        overview.changed.connect(self._list)
        enrolled(link).changed.connect(self._list)
        self._list()

    def _list(self) -> None:
        if (project := self._overview.projects.get(self._project)) is None:
            self.reject()
            return
        paths = {source.host: source.path for source in project.sources}
        self._places.present(
            {
                name: _Place(project, host, paths.get(name))
                for name, host in enrolled(self._link).hosts.items()
                if name in paths or host.state != "revoked"
            }
        )


class _PlaceEntry(Entry[_Place]):
    _place: _Place

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self._choose = Button("", self._ask_for_folder)
        self._remove = Button("Remove", lambda: self.attempt("Removing…", self._forget), "quiet")
        self._remove.setToolTip("The folder itself stays.")
        self.buttons.addWidget(self._remove)
        self.buttons.addWidget(self._choose)

    def present(self, thing: _Place) -> None:
        self._place = project, host, path = thing
        name = host_title(host.name)
        state, tone = STATES[host.state]
        self.title.setText(name)
        self.state.setText(state if host.way else "")
        restyle(self.state, "tone", tone)
        self.detail.setText(path_on(host.name, path) if path else "No folder here yet.")
        step = "Relocate" if path else "Add a folder"
        self._choose.setText(f"{step}…")
        self._choose.setAccessibleName(f"{step}: {name}")
        self._choose.setVisible(host.state != "revoked")
        self._remove.setAccessibleName(f"Remove: {name}")
        self._remove.setVisible(path is not None and len(project.sources) > 1)

    def _ask_for_folder(self) -> None:
        project, host, path = self._place
        name = f"“{wording.clipped(project.name)}”{on_host(host.name)}"
        title = f"Where is {name} now?" if path else f"Choose the folder of {name}"
        start = str(PurePosixPath(path).parent) if path else "~"
        take: Callable[[str], Awaitable[None]] = self._relocate if path else self._add
        self.say("")
        chosen = partial(self._take_here, take) if host.name == LOCAL_HOST else take
        choose_folder_on(self.link, self, host.name, title, chosen, start)

    async def _take_here(self, take: Callable[[str], Awaitable[None]], path: str) -> None:
        """The system's dialog has closed, so a refusal shows in this entry."""
        self.attempt("Checking…", lambda: take(path))

    async def _add(self, path: str) -> None:
        request = AddSource(project=self._place.project.id, host=self._place.host.name, path=path)
        await self.link.call(operations.SOURCE_ADD, request)

    async def _relocate(self, path: str) -> None:
        project, host, _ = self._place
        request = RelocateProject(project=project.id, host=host.name, path=path)
        await self.link.call(operations.PROJECT_RELOCATE, request)

    async def _forget(self) -> None:
        request = RemoveSource(project=self._place.project.id, host=self._place.host.name)
        await self.link.call(operations.SOURCE_REMOVE, request)
