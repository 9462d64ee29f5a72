"""The Checks tab of the evidence pane."""

from collections.abc import Awaitable, Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui.checks.entries import CheckEntry, Listed, SuggestionEntry
from treadle.ui.checks.trust import ask_to_trust
from treadle.ui.checks.wording import (
    OUTSIDE_THE_SANDBOX,
    is_stale,
    is_under_way,
    obstacle,
    verdict,
)
from treadle.ui.failures import explain, is_out_of_reach
from treadle.ui.kit.controls import SMALL, Button, frame, label, paragraph, restyle
from treadle.ui.kit.entries import Entries
from treadle.ui.kit.layouts import STRETCH, Scroller, column, row
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.narrative.text import first_line
from treadle.ui.work.standing import Standing, StandingWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.checks import (
    AddChecks,
    ProjectConfig,
    RunChecks,
    SuggestedCheck,
    ThreadChecks,
)
from treadle_engine.contracts.environments import ShowSource
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.threads import ShowThread

_NONE_YET = (
    "This project has no checks yet. With some, Treadle runs them itself after each run that "
    "changes files, and again before anything lands."
)
_WHEN = {
    "automatic": "They run after each run that changes files.",
    "on_demand": "They run when you ask, and before landing.",
}


class ChecksTab(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self.setAccessibleName("Checks")
        self._link = link
        self._project: str | None = None
        self._config: ProjectConfig | None = None
        self._watch = StandingWatch(link, self, with_work=False)
        self._watch.changed.connect(self._present)
        self._suggester = Refresher(link, self, self._read_suggestions)
        self._verdict = paragraph(tone="muted")
        self._run_all = Button("Run all", partial(self._attempt, self._run_checks))
        top = row(self._verdict, self._run_all)
        top.setStretch(0, 1)
        self._problem = paragraph(tone="danger")
        self._obstacle = paragraph()
        self._notice = frame("notice")
        self._read_and_trust = Button("Read and trust…", self._ask_to_trust)
        way_on = row(self._read_and_trust, STRETCH)
        column(self._obstacle, way_on, on=self._notice, margins=(12, 12, 12, 12))
        self._checks: Entries[Listed] = Entries("Checks", lambda: CheckEntry(link), "")
        self._reported = paragraph(tone="muted")
        self._reported_part = _part("Only reported by the agent", self._reported)
        self._suggestions: Entries[SuggestedCheck] = Entries(
            "Suggested checks", lambda: SuggestionEntry(link, self._add), ""
        )
        caution = paragraph(OUTSIDE_THE_SANDBOX, "muted", scale=SMALL)
        self._suggested_part = _part("Suggested by its files", self._suggestions, caution)
        self._when = paragraph(tone="muted", scale=SMALL)
        self._change_trust = Button("Change trust…", self._ask_to_trust, "link")
        add = Button("Add a check…", self._ask_for_check, "link")
        self._content = QWidget()
        column(
            top,
            self._notice,
            self._checks,
            self._reported_part,
            self._suggested_part,
            column(self._when, row(add, self._change_trust, STRETCH, spacing=4), spacing=4),
            on=self._content,
            spacing=12,
        )
        page = QWidget()
        column(self._problem, self._content, STRETCH, on=page, spacing=12, margins=(14, 12, 14, 12))
        column(Scroller(page), on=self)
        self._present()

    def show_thread(self, thread_id: str | None) -> None:
        if thread_id != self._watch.thread_id:
            self._project = self._config = None
            self._checks.present({})
            self._suggested_part.hide()
            self._watch.follow(thread_id)
            self._present()

    def _present(self) -> None:
        standing = self._watch.standing or Standing()
        self._say(standing.problem)
        self._content.setVisible(standing.checks is not None)
        if standing.checks is None or self._watch.thread_id is None:
            return
        checks, config = standing.checks, standing.checks.config
        if config != self._config:
            self._config = config
            self._suggester.request()
        can_run = config.is_trusted and not config.problem
        listed = _listed(self._watch.thread_id, checks, standing.returnable, can_run)
        self._checks.present(listed)
        self._checks.setVisible(bool(listed))
        text, tone = verdict(checks.items)
        if not listed:
            text = "" if config.problem else _NONE_YET
        elif not text:
            text = "Not run on these files yet"
        self._verdict.setText(text[:1].upper() + text[1:])
        restyle(self._verdict, "tone", tone)
        self._run_all.setVisible(can_run and bool(config.checks))
        self._run_all.setEnabled(not any(map(is_under_way, checks.items)))
        self._obstacle.setText(obstacle(config))
        self._notice.setVisible(bool(obstacle(config)))
        self._read_and_trust.setVisible(not config.problem)
        self._reported.setText(_reported(checks))
        self._reported_part.setVisible(bool(checks.reported))
        self._when.setText(_WHEN.get(config.trust, ""))
        self._when.setVisible(can_run and bool(config.checks))
        self._change_trust.setVisible(can_run)

    def _say(self, problem: str) -> None:
        self._problem.setText(problem)
        self._problem.setVisible(bool(problem))

    async def _read_suggestions(self) -> None:
        if (thread := self._watch.thread_id) is None:
            return
        try:
            shown = await self._link.call(operations.THREAD_SHOW, ShowThread(thread=thread))
            self._project = shown.project if thread == self._watch.thread_id else None
            request = ShowSource(project=shown.project, host=shown.host)
            found = (await self._link.call(operations.CHECK_SUGGEST, request)).items
        except TreadleError as error:
            if not is_out_of_reach(error):
                self._say(error.message)
            return
        if thread == self._watch.thread_id and (config := self._config):
            self._suggestions.present({each.name: each for each in found})
            self._suggested_part.setVisible(bool(found) and not config.problem)

    def _attempt(self, work: Callable[[], Awaitable[object]]) -> None:
        async def run() -> None:
            try:
                await work()
            except TreadleError as error:
                self._say(explain(error))

        self._say("")
        self._link.spawn(run(), self)

    async def _run_checks(self) -> None:
        if thread := self._watch.thread_id:
            await self._link.call(operations.CHECK_RUN, RunChecks(thread=thread))

    def _ask_to_trust(self) -> None:
        if self._project and self._config:
            ask_to_trust(self._link, self, self._project, self._config.host)

    def _ask_for_check(self) -> None:
        about = f"It goes into the project’s .treadle.toml. {OUTSIDE_THE_SANDBOX}"
        sheet = Sheet(self._link, self, "Add a check", about)
        name = sheet.add_line("Name", placeholder="tests")
        command = sheet.add_line("Command", placeholder="make test")
        sheet.add_submit("Add", lambda: self._add({name.text().strip(): command.text().strip()}))
        sheet.open()

    async def _add(self, checks: dict[str, str]) -> None:
        if self._project and self._config:
            request = AddChecks(project=self._project, host=self._config.host, checks=checks)
            await self._link.call(operations.CHECK_ADD, request)
            self._watch.refresh()


def _part(title: str, *content: QWidget) -> QWidget:
    part = QWidget()
    column(label(title, strong=True), *content, on=part, margins=(0, 4, 0, 0))
    return part


def _listed(
    thread: str, checks: ThreadChecks, returnable: frozenset[str], can_run: bool
) -> dict[str, Listed]:
    results = {check.name: check for check in checks.items}
    listed = {}
    for name in dict.fromkeys([*checks.config.checks, *results]):
        check = results.get(name)
        command = check.command if check else checks.config.checks[name]
        can_send_back = check is not None and check.job in returnable and not is_stale(check)
        is_runnable = can_run and name in checks.config.checks
        listed[name] = Listed(thread, name, command, check, is_runnable, can_send_back)
    return listed


def _reported(checks: ThreadChecks) -> str:
    lines = [
        first_line(each.command) + ("" if each.exit_code is None else f" · exit {each.exit_code}")
        for each in checks.reported
    ]
    return "\n".join([*lines, "That proves nothing about the files as they are now."])
