"""Blockers and warnings, each with its fixes."""

from PySide6.QtWidgets import QBoxLayout, QWidget

from treadle.ui import on_demand
from treadle.ui.kit.controls import SMALL, Button, Variant, frame, label, paragraph
from treadle.ui.kit.layouts import Scroller, clear, column, row
from treadle.ui.preflight.choices import Choices
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts.preflight import Finding, Fix

_TALLEST = 220


class Findings(QWidget):
    def __init__(self, watch: ThreadWatch, choices: Choices, *, with_warnings: bool = True) -> None:
        super().__init__()
        self._with_warnings = with_warnings
        self._watch = watch
        self._choices = choices
        self._shown: tuple[list[Finding], list[Finding]] = ([], [])
        self._parts = column(on=self, spacing=4)
        self.hide()
        watch.preflight_changed.connect(self._show_findings)

    def _show_findings(self) -> None:
        self.setEnabled(self._watch.chore is None)
        preflight = self._watch.preflight
        if preflight is None:
            return
        warnings = preflight.warnings if self._with_warnings else []
        if (preflight.blockers, warnings) == self._shown:
            return
        self._shown = (preflight.blockers, warnings)
        clear(self._parts)
        if self._watch.waits_for_host:
            self._parts.addWidget(self._outage(preflight.blockers[0]))
        elif preflight.blockers:
            self._parts.addWidget(self._blockers(preflight.blockers))
        for warning in warnings:
            self._parts.addWidget(self._warning(warning))
        self.setVisible(any(self._shown))

    def _blockers(self, blockers: list[Finding]) -> QWidget:
        count = "One thing blocks" if len(blockers) == 1 else f"{len(blockers)} things block"
        heading = row(label(f"{count} this send", "danger", strong=True), margins=(12, 9, 12, 9))
        rows = QWidget()
        lines = column(on=rows, spacing=0)
        for blocker in blockers:
            line = row(paragraph(blocker.message), margins=(12, 7, 8, 7))
            self._add_fixes(line, blocker, "bordered")
            lines.addWidget(frame("divider"))
            lines.addLayout(line)
        card = frame("blockers")
        card.setAccessibleName("Blockers")
        column(heading, Scroller(rows, up_to=_TALLEST), on=card, spacing=0)
        return card

    def _outage(self, blocker: Finding) -> QWidget:
        card = frame("card")
        card.setAccessibleName("Blockers")
        cause = paragraph(blocker.message, "muted", scale=SMALL)
        outlook = paragraph(f"You can send when {self._watch.host} is back.")
        line = row(column(outlook, cause, spacing=2), on=card, margins=(12, 7, 8, 7))
        self._add_fixes(line, blocker, "bordered")
        return card

    def _warning(self, warning: Finding) -> QWidget:
        message = paragraph(warning.message, "muted", scale=SMALL)
        made = QWidget()
        line = row(label("▲", "warning", scale=0.75), message, on=made, spacing=5)
        line.setContentsMargins(6, 0, 0, 0)
        self._add_fixes(line, warning, "link")
        return made

    def _add_fixes(self, line: QBoxLayout, finding: Finding, variant: Variant) -> None:
        line.setStretch(line.count() - 1, 1)
        for fix in filter(None, [finding.fix, *finding.other_fixes]):
            line.addWidget(self._fix_button(finding, fix, variant))

    def _fix_button(self, finding: Finding, fix: Fix, variant: Variant) -> Button:
        button = Button(fix.label, variant=variant)
        # Not the button as anchor: a new preflight replaces it while a sheet is still open.
        button.clicked.connect(lambda: on_demand.apply_fix(fix, self._watch, self._choices, self))
        button.setAccessibleDescription(finding.message)
        return button
