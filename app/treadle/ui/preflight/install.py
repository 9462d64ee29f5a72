"""The sheet that installs an agent's pinned package, and shows how far that has come."""

import asyncio

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QProgressBar, QWidget
from shiboken6 import isValid

from treadle.ui.failures import explain
from treadle.ui.hosts.wording import on_host
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, label
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import Agent, ChangeAgent, Installation, Package, ShowAgent
from treadle_engine.contracts.errors import Code, TreadleError

_REGISTRIES = {"npm": "npm", "pypi": "PyPI"}
_GLANCE_SECONDS = 0.3


def describe_package(package: Package) -> str:
    return f"{package.name} {package.version} from {_REGISTRIES[package.registry]}"


def _megabytes(progress: Installation) -> str:
    if not progress.bytes_written:
        return ""
    expected = f" of about {progress.expected_bytes / 1e6:,.0f}" if progress.expected_bytes else ""
    return f"{progress.bytes_written / 1e6:,.0f}{expected} MB"


class InstallSheet(Sheet):
    """Starts the install, or joins the one under way. Hiding the sheet does not stop it."""

    def __init__(self, link: EngineLink, parent: QWidget, agent: Agent) -> None:
        package = describe_package(agent.package) if agent.package else agent.title
        about = f"{package} goes into Treadle's own folder. You can close this while it runs."
        title = f"Install {agent.title}{on_host(agent.host)}"
        super().__init__(link, parent, title, about, dismiss="Close", width=600)
        self._agent = agent
        self._step = ElidedLabel()
        self._amount = label(tone="muted", scale=SMALL)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._progress = QWidget()
        column(row(self._step, STRETCH, self._amount), self._bar, on=self._progress)
        self.body.addWidget(self._progress)
        self._log = self.add_code("Installer's output", "")
        self._log.setPlaceholderText("The installer's output shows here.")
        self._log.setMinimumHeight(160)
        self._cancel: Button = Button("Cancel the install", self._cancel_install)
        self._retry = Button("Try again", self._start, "primary")
        self.add_button(self._cancel)
        self.add_button(self._retry)
        self._start()

    def _start(self) -> None:
        self.problem.hide()
        self._show_running(True)
        self._show_progress(Installation(running=True, step="Starting"))
        self._link.spawn(self._follow(self._link.spawn(self._install(), self._link)), self)

    async def _install(self) -> TreadleError | None:
        """Outlives the sheet, and then reports its failure to the window."""
        try:
            request = ChangeAgent(agent=self._agent.name, host=self._agent.host)
            await self._link.call(operations.AGENT_INSTALL, request)
        except TreadleError as error:
            if error.code != Code.CANCELLED and not (isValid(self) and self.isVisible()):
                self._link.complain(error, f"{self._agent.title} is not set up. {error.message}")
            return error
        return None

    async def _follow(self, install: asyncio.Task[TreadleError | None]) -> None:
        request = ShowAgent(agent=self._agent.name, host=self._agent.host)
        try:
            while not install.done():
                await asyncio.wait([install], timeout=_GLANCE_SECONDS)
                self._show_progress(await self._link.call(operations.AGENT_INSTALLATION, request))
            if (error := install.result()) is None:
                self.accept()
            elif error.code == Code.CANCELLED:
                self.reject()
            else:
                self._show_progress(await self._link.call(operations.AGENT_INSTALLATION, request))
                self._show_failure(error)
        except Exception as error:
            self._show_failure(error)

    def _show_failure(self, error: Exception) -> None:
        self.show_problem(explain(error))
        self._show_running(False)
        self._retry.setFocus()

    def _show_running(self, running: bool) -> None:
        self._progress.setVisible(running)
        self._cancel.setVisible(running)
        self._retry.setVisible(not running)

    def _show_progress(self, progress: Installation) -> None:
        step = progress.step if progress.running else f"Checking {self._agent.title}"
        self._step.setText(f"{step or 'Installing'}…")
        self._amount.setText(_megabytes(progress))
        if progress.running and progress.expected_bytes:
            # The size is an estimate, so only the end of the install may fill the bar.
            self._bar.setMaximum(100)
            self._bar.setValue(min(97, 100 * progress.bytes_written // progress.expected_bytes))
        else:
            self._bar.setMaximum(0)
        if progress.log != self._log.toPlainText():
            self._log.setPlainText(progress.log)
            self._log.moveCursor(QTextCursor.MoveOperation.End)

    def _cancel_install(self) -> None:
        request = ChangeAgent(agent=self._agent.name, host=self._agent.host)
        self.attempt(
            lambda: self._link.call(operations.AGENT_CANCEL_INSTALL, request), self._cancel
        )
