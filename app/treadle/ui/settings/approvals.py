"""The standing approvals, each with Revoke."""

from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import Button, restyle
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.link import EngineLink, Follower
from treadle.ui.overview import Overview
from treadle.ui.settings.page import page
from treadle.ui.theme import theme
from treadle_engine.contracts import operations
from treadle_engine.contracts.actions import RevokeRule, StandingRule
from treadle_engine.contracts.base import PageRequest


def approvals_page(link: EngineLink, overview: Overview) -> QWidget:
    about = "Commands that you have allowed in advance. They run unasked."
    return page("Standing approvals", about, RuleList(link, overview))


class RuleList(Entries[StandingRule]):
    def __init__(self, link: EngineLink, overview: Overview) -> None:
        empty = "None yet. An approval offers to make one."
        super().__init__("Standing approvals", partial(RuleEntry, link, overview), empty)
        self._link = link
        Follower(link, self, self._read, "rules")

    async def _read(self) -> None:
        rules = await self._link.read_all(operations.RULE_LIST, PageRequest())
        self.present({rule.id: rule for rule in rules})


class RuleEntry(Entry[StandingRule]):
    def __init__(self, link: EngineLink, overview: Overview) -> None:
        super().__init__(link)
        self._overview = overview
        # The command goes in the detail, which wraps, so that all of it can be read.
        self.detail.setFont(theme().mono_font())
        restyle(self.detail, "tone", "text")
        self._revoke = Button("Revoke", lambda: self.attempt("Revoking…", self._revoke_rule))
        self.buttons.addWidget(self._revoke)

    def present(self, thing: StandingRule) -> None:
        self._rule = thing
        self.title.setText(self._scope(thing))
        self.detail.setText(thing.command)
        self._revoke.setAccessibleDescription(thing.command)

    async def _revoke_rule(self) -> None:
        await self.link.call(operations.RULE_REVOKE, RevokeRule(rule=self._rule.id))

    def _scope(self, rule: StandingRule) -> str:
        if rule.thread:
            thread = self._overview.threads.get(rule.thread)
            return f"In {self._overview.describe(thread)}" if thread else "In one thread"
        project = self._overview.projects.get(rule.project)
        return f"In every thread of {project.name if project else 'one project'}"
