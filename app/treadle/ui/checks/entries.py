"""The rows of the Checks tab: a check with its output, and one that is only suggested."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from treadle.ui.checks.job_output import show_job
from treadle.ui.checks.output import OutputView
from treadle.ui.checks.wording import NOT_RUN, OFFER_NAMES, check_state, is_stale, is_under_way
from treadle.ui.kit.controls import Button, restyle
from treadle.ui.kit.entries import Entry
from treadle.ui.kit.inert import spelled_out
from treadle.ui.kit.layouts import STRETCH, row
from treadle.ui.link import EngineLink
from treadle.ui.narrative.text import first_line
from treadle.ui.narrative.wording import duration
from treadle.ui.work.offers import take_offer
from treadle_engine.contracts import operations
from treadle_engine.contracts.checks import RunChecks, SuggestedCheck
from treadle_engine.contracts.evidence import Check

_OUTPUT_HEIGHT = 180


class Listed(NamedTuple):
    thread: str
    name: str
    command: str
    result: Check | None
    can_run: bool
    can_send_back: bool


class CheckEntry(Entry[Listed]):
    """Its output is open while it runs and when it has failed, until the user says otherwise."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self._wants_output: bool | None = None
        self._fold = Button("Output", self._toggle_output, "quiet")
        self._run = Button("Run", self._run_or_stop, "link")
        self.buttons.addWidget(self._fold)
        self.buttons.addWidget(self._run)
        self._output = OutputView(link)
        self._output.setFixedHeight(_OUTPUT_HEIGHT)
        self._send_back = Button(OFFER_NAMES["send_back"], self._give_back)
        self._enlarge = Button("Enlarge", self._show_job, "quiet")
        self.lines.addWidget(self._output)
        self.lines.addLayout(row(self._send_back, STRETCH, self._enlarge))

    def present(self, thing: Listed) -> None:
        self._listed, check = thing, thing.result
        name, state = first_line(thing.name), check_state(check) if check else NOT_RUN
        self.title.setText(name)
        self.state.setText(f"{state.mark} {state.word}{_measures(check)}")
        restyle(self.state, "tone", state.tone)
        self.detail.setText(first_line(thing.command))
        under_way = check is not None and is_under_way(check)
        verb = "Stop" if under_way else "Run"
        self._run.setText(verb)
        self._run.setAccessibleName(f"{verb} {name}")
        self._run.setVisible(under_way or thing.can_run)
        self._send_back.setVisible(thing.can_send_back)
        self._fold.setVisible(check is not None)
        self._output.setAccessibleName(f"Output of {name}")
        self._present_output()

    def _present_output(self) -> None:
        check, is_open = self._listed.result, self._wants_output
        if is_open is None:
            is_open = check is not None and check.status in ("running", "failed")
        job = check.job if check and is_open else None
        self._output.show_job(job)
        self._output.setVisible(job is not None)
        self._enlarge.setVisible(job is not None)
        self._fold.setText("Hide" if job else "Output")
        self._fold.setAccessibleName(f"{'Hide' if job else 'Show'} output of {self.title.text()}")

    def _toggle_output(self) -> None:
        self._wants_output = self._output.isHidden()
        self._present_output()

    def _show_job(self) -> None:
        if check := self._listed.result:
            show_job(self.link, self, check.job)

    def _run_or_stop(self) -> None:
        listed, check = self._listed, self._listed.result
        if check and is_under_way(check):
            self.attempt("", lambda: take_offer(self.link, self, check.job, "skip"))
        else:
            run = RunChecks(thread=listed.thread, names=[listed.name])
            self.attempt("", lambda: self.link.call(operations.CHECK_RUN, run))

    def _give_back(self) -> None:
        if check := self._listed.result:
            self.attempt("", lambda: take_offer(self.link, self, check.job, "send_back"))


def _measures(check: Check | None) -> str:
    if check is None or check.status not in ("passed", "failed") or is_stale(check):
        return ""
    code = f" · exit {check.exit_code}" if check.exit_code else ""
    return code + (f" · {duration(check.seconds)}" if check.seconds and check.seconds >= 1 else "")


class SuggestionEntry(Entry[SuggestedCheck]):
    def __init__(self, link: EngineLink, add: Callable[[dict[str, str]], Awaitable[None]]) -> None:
        super().__init__(link)
        self._checks: dict[str, str] = {}
        self._add = Button("Add", lambda: self.attempt("Adding…", lambda: add(self._checks)))
        self.buttons.addWidget(self._add)
        restyle(self.state, "tone", "muted")

    def present(self, thing: SuggestedCheck) -> None:
        self._checks = {thing.name: thing.command}
        self.title.setText(first_line(thing.name))
        self.state.setText(f"from {first_line(thing.source)}")
        self.detail.setText(spelled_out(thing.command))
        self._add.setAccessibleName(f"Add {self.title.text()}")
