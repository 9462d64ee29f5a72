"""Why another machine is out of reach, with the ways out."""

import re
from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from treadle.ui.kit.controls import SMALL, Button, label, paragraph, restyle
from treadle.ui.kit.layouts import STRETCH, Scroller, column, row
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.contracts.preflight import Finding

HEADINGS: dict[str, str] = {
    Code.HOST_OFFLINE: "Out of reach",
    Code.HOST_KEY_UNKNOWN: "Its host key is not known yet",
    Code.HOST_KEY_CHANGED: "It may not be the machine that you know",
    Code.HOST_CHANGED: "It is not the machine that was enrolled",
    Code.SSH_DENIED: "It did not let you in",
    Code.TREADLE_MISSING: "It needs Treadle",
    Code.VERSION_MISMATCH: "It needs this version of Treadle",
    Code.INSTALL_FAILED: "The install failed",
}
_INSTALLABLE = (Code.TREADLE_MISSING, Code.VERSION_MISMATCH, Code.INSTALL_FAILED)
_ASKED_BY_SSH = (Code.HOST_KEY_UNKNOWN, Code.SSH_DENIED)
# Either may be an impostor, so no button here makes them go away.
_ALARMING = (Code.HOST_KEY_CHANGED, Code.HOST_CHANGED)
_UNKNOWN_KEY = "ssh must ask you about it once. It shows the key’s fingerprint in a terminal."
_OWN_COMMAND = "Update that program, or leave the command out to have Treadle installed."
_TALLEST = 132

Step = Callable[[], object]


class Trouble(QFrame):
    """Hidden while there is none."""

    def __init__(
        self, *, open_terminal: Step, install: Step | None = None, retry: Step | None = None
    ) -> None:
        super().__init__()
        self._can_install = install is not None
        self._heading = label(strong=True, wrap=True)
        self._message = paragraph(scale=SMALL)
        self._install = Button("Install this version", install)
        self._terminal = Button("Open a terminal…", open_terminal)
        self._retry = Button("Retry", retry)
        self._where = label("It goes in the remote user’s home.", "muted", scale=SMALL, wrap=True)
        buttons = row(self._install, self._terminal, self._retry, self._where, STRETCH)
        buttons.setStretchFactor(self._where, 100)
        words = column(self._heading, Scroller(self._message, up_to=_TALLEST), spacing=2)
        column(words, buttons, on=self, margins=(12, 8, 12, 10))
        self._retry.setVisible(retry is not None)
        self.hide()

    def present(self, problem: Finding, way: SshWay) -> None:
        self.show()
        needs_install = self._can_install and problem.code in _INSTALLABLE
        message = re.sub("`(.+?)`", r"“\1”", problem.message)
        if problem.code == Code.HOST_KEY_UNKNOWN:
            message = _UNKNOWN_KEY
        restyle(self, "role", "blockers" if problem.code in _ALARMING else "caution")
        self._heading.setText(HEADINGS.get(problem.code, "That did not work"))
        self._message.setText(
            f"{message} {_OWN_COMMAND}" if needs_install and way.command else message
        )
        for part in (self._install, self._where):
            part.setVisible(needs_install and not way.command)
        self._terminal.setVisible(problem.code in _ASKED_BY_SSH)
        for button in (self._install, self._terminal, self._retry):
            button.setAccessibleDescription(f"{way.ssh}: {self._heading.text()}")
