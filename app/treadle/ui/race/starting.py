"""The sheet that sends the composer's message to several agents or models."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from treadle.ui import wording
from treadle.ui.anyway_button import AnywayButton
from treadle.ui.composer.drafts import Draft
from treadle.ui.hosts.wording import on_host
from treadle.ui.kit.controls import SMALL, Button, label
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.kit.picker import Picker
from treadle.ui.kit.segments import Segments
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.race.entrants import Candidates, EntrantRow, read_candidates
from treadle_engine.contracts import operations
from treadle_engine.contracts.environments import ShowSource
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.races import Race, StartRace
from treadle_engine.contracts.threads import Thread

_FEWEST = 2
_MOST = 4
_ABOUT = "Each works in a worktree of its own, from the same commit. You compare, and land one."


async def ask_to_race(
    link: EngineLink, parent: QWidget, thread: Thread, draft: Draft, begun: Callable[[Race], object]
) -> None:
    candidates = await read_candidates(link, thread.host)
    source = ShowSource(project=thread.project, host=thread.host)
    branches = await link.call(operations.PROJECT_BRANCHES, source)
    RaceSheet(link, parent, thread, draft, candidates, branches.items, begun).open()


class RaceSheet(Sheet):
    def __init__(
        self,
        link: EngineLink,
        parent: QWidget,
        thread: Thread,
        draft: Draft,
        candidates: Candidates,
        branches: list[str],
        begun: Callable[[Race], object],
    ) -> None:
        super().__init__(link, parent, f"Start a race{on_host(thread.host)}", _ABOUT, width=680)
        self._host = thread.host
        self._project = thread.project
        self._draft = draft
        self._candidates = candidates
        self._begun = begun
        outcome = self._add_outcome()
        self.entrants: list[EntrantRow] = []
        self._rows = column(spacing=6)
        self._more = Button("+ Add another", self._add_rival, "link")
        heading = label("Agents and models", "muted", scale=SMALL)
        self.body.addLayout(column(heading, self._rows, row(self._more, STRETCH), spacing=4))
        self._add_entrant(thread.agent, thread.route or "", thread.model or "")
        self._add_rival()
        self._authority = Segments("Authority", wording.AUTHORITY_NAMES, thread.authority)
        self._base = Picker("Base")
        self._base.offer({name: name for name in branches} or {"": "No commit yet"}, "")
        self.body.addLayout(
            row(
                column(label("Authority", "muted", scale=SMALL), self._authority, spacing=4),
                column(label("Start from", "muted", scale=SMALL), self._base, spacing=4),
            )
        )
        start_anyway = partial(self._start, allow_secret=True)
        self._anyway = AnywayButton(self, "Start it anyway", outcome, start_anyway)
        self.add_submit("Start the race", self._start)

    def _add_outcome(self) -> QPlainTextEdit:
        """It is the composer's draft, so closing the sheet loses nothing."""
        text = self.add_text("Outcome", self._draft.text)
        text.setPlaceholderText("Describe the outcome")
        text.setFixedHeight(96)
        text.moveCursor(text.textCursor().MoveOperation.End)

        def keep() -> None:
            self._draft.edit(text.toPlainText())
            text.document().setModified(False)
            self.problem.hide()

        text.textChanged.connect(keep)
        if count := len(self._draft.attachments.slots):
            attached = f"Each also gets {wording.counted(count, 'attachment')}."
            self.body.addWidget(label(attached, "muted", scale=SMALL))
        return text

    def _add_rival(self) -> None:
        last = self.entrants[-1]
        taken = {each.agent.value for each in self.entrants}
        free = [
            name
            for name, agent in self._candidates.agents.items()
            if name not in taken and not agent.runs_commands
        ]
        self._add_entrant(next(iter(free), last.agent.value), last.route.value)

    def _add_entrant(self, agent: str, route: str, model: str = "") -> None:
        added = EntrantRow(self._candidates, agent, route, model)
        added.leave.clicked.connect(lambda: self._leave_out(added))
        self.entrants.append(added)
        self._rows.addWidget(added)
        self._count()

    def _leave_out(self, entrant: EntrantRow) -> None:
        self.entrants.remove(entrant)
        entrant.hide()
        entrant.deleteLater()
        self._count()

    def _count(self) -> None:
        self._more.setEnabled(len(self.entrants) < _MOST)
        for each in self.entrants:
            each.leave.setEnabled(len(self.entrants) > _FEWEST)

    async def _start(self, *, allow_secret: bool = False) -> None:
        if not self._draft.can_send:
            raise TreadleError(Code.INVALID, "Describe the outcome first.")
        request = StartRace(
            project=self._project,
            host=self._host,
            text=self._draft.text,
            entrants=[each.entrant() for each in self.entrants],
            authority=self._authority.value,
            base=self._base.value or None,
            allow_secret=allow_secret,
        )
        try:
            with self._anyway.offered_if_refused():
                race = await self._draft.start_race(request)
        except TreadleError as error:
            if not error.blockers:
                raise
            reasons = dict.fromkeys(blocker["message"] for blocker in error.blockers)
            raise TreadleError(error.code, "\n".join(["Nothing was started.", *reasons])) from None
        self._begun(race)
