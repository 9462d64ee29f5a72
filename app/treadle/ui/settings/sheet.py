"""Settings: the theme, and the standing approvals."""

from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, label, paragraph
from treadle.ui.kit.layouts import Scroller, clear, column, row
from treadle.ui.kit.segments import Segments
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.overview import Overview
from treadle.ui.theme import Mode, theme
from treadle_engine.contracts import operations
from treadle_engine.contracts.actions import RevokeRule, StandingRule
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.system import UpdateSettings

_MODES: dict[Mode, str] = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


class SettingsSheet(Sheet):
    def __init__(
        self, link: EngineLink, overview: Overview, parent: QWidget, page: str | None = None
    ) -> None:
        super().__init__(link, parent, "Settings", dismiss="Close", width=560)
        self._overview = overview
        self._mode = Segments("Theme", _MODES, theme().mode)
        self._mode.chosen.connect(self._save_mode)
        self.add_section("Theme", row(self._mode))

        rules = QWidget()
        self._rules = column(on=rules)
        scroller = Scroller(rules)
        scroller.setMinimumHeight(180)
        about = paragraph("Commands that you have allowed in advance. They run unasked.", "muted")
        self.add_section("Standing approvals", column(about, scroller, spacing=12))
        self._reader = Refresher(link, self, self._read_rules)
        self._reader.request()
        link.changed.connect(self._note_change)

    def _save_mode(self) -> None:
        request = UpdateSettings(theme=self._mode.value)
        self._link.spawn(self._link.call(operations.SETTINGS_UPDATE, request), self._link)

    def _note_change(self, topic: str, _: str) -> None:
        if topic == "rules":
            self._reader.request()

    async def _read_rules(self) -> None:
        rules = await self._link.read_all(operations.RULE_LIST, PageRequest())
        clear(self._rules)
        for rule in rules:
            self._rules.addWidget(self._row(rule))
        if not rules:
            self._rules.addWidget(label("None yet. An approval offers to make one.", "muted"))
        self._rules.addStretch(1)

    def _row(self, rule: StandingRule) -> QWidget:
        command = paragraph(rule.command)
        command.setFont(theme().mono_font())
        revoke = Button("Revoke")
        revoke.setAccessibleDescription(rule.command)
        call = partial(self._link.call, operations.RULE_REVOKE, RevokeRule(rule=rule.id))
        revoke.clicked.connect(lambda: self.attempt(call, revoke))
        words = column(command, ElidedLabel(self._scope(rule), "muted", scale=SMALL), spacing=2)
        made = QWidget()
        row(words, revoke, on=made).setStretch(0, 1)
        return made

    def _scope(self, rule: StandingRule) -> str:
        if rule.thread:
            thread = self._overview.threads.get(rule.thread)
            return f"In {self._overview.describe(thread)}" if thread else "In one thread"
        project = self._overview.projects.get(rule.project)
        return f"In every thread of {project.name if project else 'one project'}"
