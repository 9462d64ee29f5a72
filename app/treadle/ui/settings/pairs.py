"""The pairs of projects whose threads may reach each other."""

from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.failures import explain
from treadle.ui.kit.controls import Button, label, paragraph
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.layouts import column, row
from treadle.ui.kit.picker import Picker
from treadle.ui.link import EngineLink, Follower
from treadle.ui.overview import Overview
from treadle.ui.settings.page import page
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.relay import ChangePair, ProjectPair

_ABOUT = (
    "An agent sees only the threads of its own project. In a pair, the agents of each project "
    "can also list and read the other’s threads without asking, and propose messages to them. "
    "You still approve each message."
)


def pairs_page(link: EngineLink, overview: Overview, project: str) -> QWidget:
    return page("Project pairs", _ABOUT, NewPair(link, overview, project), PairList(link))


class NewPair(QWidget):
    def __init__(self, link: EngineLink, overview: Overview, project: str) -> None:
        super().__init__()
        self._link = link
        self._overview = overview
        self._first, self._second = Picker("First project"), Picker("Second project")
        self._first.value = project
        self._choice = QWidget()
        allow = Button("Allow this pair", lambda: link.spawn(self._allow(), self), "primary")
        line = row(self._first, label("and", "muted"), self._second, allow, on=self._choice)
        line.setStretch(0, 1)
        line.setStretch(2, 1)
        self._alone = paragraph("Add a second project to make a pair.", "muted")
        self._problem = paragraph(tone="danger")
        self._problem.hide()
        column(self._choice, self._alone, self._problem, on=self)
        self._first.chosen.connect(self._offer)
        overview.changed.connect(self._offer)
        self._offer()

    def _offer(self) -> None:
        names = {key: each.name for key, each in self._overview.projects.items()}
        self._first.offer(names, self._first.value)
        others = {key: name for key, name in names.items() if key != self._first.value}
        self._second.offer(others, self._second.value)
        self._choice.setVisible(bool(others))
        self._alone.setVisible(not others)

    async def _allow(self) -> None:
        self._problem.hide()
        request = ChangePair(projects=[self._first.value, self._second.value])
        try:
            await self._link.call(operations.PAIR_ALLOW, request)
        except Exception as error:
            self._problem.setText(explain(error))
            self._problem.show()


class PairList(Entries[ProjectPair]):
    def __init__(self, link: EngineLink) -> None:
        empty = "None yet. Every project is kept apart."
        super().__init__("Project pairs", partial(PairEntry, link), empty)
        self._link = link
        Follower(link, self, self._read, "pairs", "project")

    async def _read(self) -> None:
        pairs = await self._link.read_all(operations.PAIR_LIST, PageRequest())
        self.present({" ".join(pair.projects): pair for pair in pairs})


class PairEntry(Entry[ProjectPair]):
    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self._revoke = Button("Revoke", lambda: self.attempt("Revoking…", self._revoke_pair))
        self.buttons.addWidget(self._revoke)

    def present(self, thing: ProjectPair) -> None:
        self._pair = thing
        self.title.setText(" and ".join(thing.names))
        since = wording.ago(thing.allowed_at)
        self.detail.setText(f"Each can read and address the other’s threads. Allowed {since}.")
        self._revoke.setAccessibleDescription(self.title.text())

    async def _revoke_pair(self) -> None:
        await self.link.call(operations.PAIR_REVOKE, ChangePair(projects=self._pair.projects))
