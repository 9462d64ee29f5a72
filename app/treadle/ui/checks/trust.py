"""The prompt that shows a project's commands exactly as they read, before any of them runs."""

import difflib

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QWidget

from treadle.ui.checks.wording import OUTSIDE_THE_SANDBOX
from treadle.ui.hosts.wording import on_host, place_on
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, label, paragraph
from treadle.ui.kit.inert import spelled_out
from treadle.ui.kit.layouts import STRETCH, row
from treadle.ui.kit.switch import Switch
from treadle.ui.link import EngineLink
from treadle.ui.theme import theme
from treadle.ui.wording import counted
from treadle_engine.contracts import operations
from treadle_engine.contracts.checks import ProjectConfig, TrustProject
from treadle_engine.contracts.environments import ChangeSource, ShowSource
from treadle_engine.contracts.errors import Code, TreadleError

_SURFACES = {"+": "added_surface", "−": "removed_surface"}
_CHANGED_MEANWHILE = "The file changed while this was open. Read it again as it is now."


def ask_to_trust(link: EngineLink, parent: QWidget, project_id: str, host: str | None) -> None:
    """Each source has its own trust. With no host, it is the first source's."""

    async def read_and_open() -> None:
        source = ShowSource(project=project_id, host=host)
        config = await link.call(operations.PROJECT_CONFIG, source)
        TrustSheet(link, parent, project_id, config).open()

    link.spawn(read_and_open(), parent)


class TrustSheet(CarefulSheet):
    def __init__(
        self, link: EngineLink, parent: QWidget, project: str, config: ProjectConfig
    ) -> None:
        there = on_host(config.host)
        title = (
            f"This project’s commands{there}"
            if config.is_trusted
            else f"Trust these commands{there}?"
        )
        about = f"{OUTSIDE_THE_SANDBOX} So does setup. You trust this exact text: "
        about += "after any edit to it, nothing runs until you have read it again."
        super().__init__(link, parent, title, about, width=640)
        self._project = project
        self._config = config
        self._change = paragraph(tone="warning")
        self.body.addWidget(self._change)
        path, middle = place_on(config.host, config.path), Qt.TextElideMode.ElideMiddle
        self.body.addWidget(ElidedLabel(path, "muted", scale=SMALL, elide=middle))
        self._text = self.add_code("The project’s commands", "")
        self._commands = paragraph()
        self.body.addWidget(self._commands)
        self.on_demand = Switch("On demand only", config.on_demand)
        self._mode = QWidget()
        meaning = label("On demand only: run the checks when I ask, and before landing")
        row(self.on_demand, meaning, STRETCH, on=self._mode)
        self.body.addWidget(self._mode)
        if config.is_trusted:
            end: Button = Button(
                "Stop trusting", lambda: self.attempt(self._distrust, end, close=True)
            )
            self.add_button(end)
        self._trust: Button = Button(
            "Save" if config.is_trusted else "Trust",
            lambda: self.attempt(self._grant, self._trust, close=True),
            "primary",
        )
        self.add_button(self._trust)
        self._present()
        theme().changed.connect(self._present)

    def _present(self) -> None:
        config = self._config
        earlier = config.trusted_text if config.trust == "changed" else None
        lines = _lines(config.text or "")
        if earlier is None:
            self._text.setPlainText("\n".join(lines))
        else:
            self._show_difference(_lines(earlier), lines)
        self._change.setText("It has changed since you trusted it. The marked lines differ.")
        self._change.setVisible(earlier is not None)
        self._commands.setText(_what_runs(config))
        usable = config.text is not None and config.problem is None
        self._commands.setVisible(usable)
        self._mode.setVisible(usable)
        self._trust.setVisible(usable)
        if not usable:
            self.show_problem(config.problem or "This project has no .treadle.toml.")

    def _show_difference(self, earlier: list[str], lines: list[str]) -> None:
        signed: list[tuple[str, str]] = []
        for kind, *edges in difflib.SequenceMatcher(None, earlier, lines).get_opcodes():
            old_start, old_end, start, end = edges
            if kind != "equal":
                signed += [("−", line) for line in earlier[old_start:old_end]]
            signed += [(" " if kind == "equal" else "+", line) for line in lines[start:end]]
        self._text.setPlainText("\n".join(f"{sign} {line}" for sign, line in signed))
        for number, (sign, _) in enumerate(signed):
            if surface := _SURFACES.get(sign):
                look = QTextBlockFormat()
                look.setBackground(theme().color(surface))
                QTextCursor(self._text.document().findBlockByNumber(number)).setBlockFormat(look)

    async def _grant(self) -> None:
        request = TrustProject(
            project=self._project,
            host=self._config.host,
            digest=self._config.digest,
            on_demand=self.on_demand.isChecked(),
        )
        try:
            await self._link.call(operations.PROJECT_TRUST, request)
        except TreadleError as error:
            if error.code != Code.STALE:
                raise
            current = ShowSource(project=self._project, host=self._config.host)
            self._config = await self._link.call(operations.PROJECT_CONFIG, current)
            self._present()
            self._text.setFocus()
            raise TreadleError(Code.STALE, self._config.problem or _CHANGED_MEANWHILE) from error

    async def _distrust(self) -> None:
        source = ChangeSource(project=self._project, host=self._config.host)
        await self._link.call(operations.PROJECT_DISTRUST, source)


def _lines(text: str) -> list[str]:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n")
    return spelled_out(text).split("\n")


def _what_runs(config: ProjectConfig) -> str:
    """Blank lines can push a command out of sight, so they are also counted."""
    setup = "a setup command" if config.setup else "no setup"
    lines = counted(len(_lines(config.text or "")), "line")
    return f"{lines}, with {counted(len(config.checks), 'check')} and {setup}."
