"""The sheet that names another machine and says how ssh reaches it."""

from collections.abc import Awaitable, Callable, Container
from pathlib import Path

from pydantic import ValidationError
from PySide6.QtWidgets import QLineEdit, QWidget

from treadle.ui.hosts.progress import INSTALLING, Progress, outliving
from treadle.ui.hosts.ssh_terminal import SshTerminalSheet
from treadle.ui.hosts.trouble import HEADINGS, Trouble
from treadle.ui.kit.controls import SMALL, Button, label
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.contracts.preflight import Finding

Enrol = Callable[[str, SshWay, bool], Awaitable[object]]
"""With the name, the way, and whether to install Treadle there."""

_MISTAKES = {
    "name": "Give it a name of up to 64 letters, digits, dots and dashes, with no spaces.",
    "ssh": "Give the destination alone, such as me@build.example or ssh://me@build.example:2222. "
    "Options belong in your SSH config.",
    "ssh_config": "The SSH config must be the path of a file.",
    "command": "The command must be the path of Treadle there.",
}
_FOLD = "SSH config and command"


class WaySheet(Sheet):
    def __init__(
        self,
        link: EngineLink,
        parent: QWidget,
        title: str,
        about: str,
        submit: str,
        enrol: Enrol,
        *,
        taken: Container[str] = (),
        installs: bool = True,
    ) -> None:
        """A name that is `taken` is refused, since it would change that machine's way."""
        super().__init__(link, parent, title, about, width=580, snug=True)
        self._enrol = enrol
        self._taken = taken
        self._fields = {
            "name": _line("Name", "build-box"),
            "ssh": _line("Destination", "me@build.example, or a name from your SSH config"),
            "ssh_config": _line("SSH config", "~/.ssh/config"),
            "command": _line("Treadle’s command there", "Found by itself"),
        }
        name, destination, config, command = map(_labelled, self._fields.values())
        self._folded = QWidget()
        row(config, command, on=self._folded)
        self._fold = Button("", lambda: self._unfold(self._folded.isHidden()), "quiet", name=_FOLD)
        self._progress = Progress()
        install = (lambda: self._try(install=True)) if installs else None
        self._trouble = Trouble(open_terminal=self._open_terminal, install=install)
        first = row(name, destination)
        first.setStretch(0, 1)
        first.setStretch(1, 3)
        self.body.addLayout(column(first, row(self._fold, STRETCH), self._folded, spacing=4))
        self.body.addWidget(self._trouble)
        self.body.addWidget(self._progress)
        self._submit = Button(submit, self._try, "primary")
        self.add_button(self._submit)
        self._submit.setDefault(True)
        for field in self._fields.values():
            # Its buttons were for the machine that was typed before.
            field.textEdited.connect(self._trouble.hide)
        self._unfold(False)
        self._fields["name"].setFocus()

    def edit(self, name: str, way: SshWay) -> None:
        for key, text in {"name": name, **way.model_dump()}.items():
            self._fields[key].setText(text or "")
        self._fields["name"].setEnabled(False)
        self._fields["ssh"].setFocus()
        self._unfold(bool(way.ssh_config or way.command))

    def _unfold(self, is_open: bool) -> None:
        self._folded.setVisible(is_open)
        self._fold.setText(f"{'▾' if is_open else '▸'} {_FOLD}")
        self._fold.setAccessibleDescription("Open" if is_open else "Closed")

    def _way(self) -> SshWay:
        typed = {key: field.text().strip() for key, field in self._fields.items()}
        config = typed["ssh_config"]
        if config.startswith("~/"):
            config = str(Path.home() / config[2:])
        return SshWay(ssh=typed["ssh"], ssh_config=config or None, command=typed["command"] or None)

    def _open_terminal(self) -> None:
        SshTerminalSheet(self._link, self, self._way(), self._try).open()

    def _try(self, *, install: bool = False) -> None:
        if self._submit.isEnabled():
            self._fields["ssh"].setFocus()
            self.attempt(lambda: self._connect(install), self._submit)

    async def _connect(self, install: bool) -> None:
        name = self._fields["name"].text().strip()
        if name in self._taken:
            self._fields["name"].setFocus()
            raise TreadleError(Code.INVALID, f"“{name}” is taken. Choose another name.")
        self._trouble.hide()
        try:
            way = self._way()
            self._show_work(INSTALLING if install else f"Connecting to {way.ssh}…", goes_on=install)
            enrolment = self._enrol(name, way, install)
            await (outliving(self._link, self, enrolment) if install else enrolment)
        except ValidationError as error:
            self._show_work("")
            key = str(error.errors()[0]["loc"][0])
            self._fields[key].setFocus()
            raise TreadleError(Code.INVALID, _MISTAKES[key]) from None
        except TreadleError as error:
            self._show_work("")
            if error.code not in HEADINGS:
                raise
            self._trouble.present(Finding(code=error.code, message=error.message), self._way())
        else:
            self.accept()

    def _show_work(self, text: str, *, goes_on: bool = False) -> None:
        """Work that `goes_on` once the sheet has closed cannot be cancelled."""
        self._progress.say(text)
        self.dismiss_button.setText("Close" if goes_on else "Cancel")
        for field in self._fields.values():
            field.setReadOnly(bool(text))


def _line(name: str, placeholder: str) -> QLineEdit:
    line = QLineEdit(placeholderText=placeholder)
    line.setAccessibleName(name)
    return line


def _labelled(line: QLineEdit) -> QWidget:
    made = QWidget()
    column(label(line.accessibleName(), "muted", scale=SMALL), line, on=made, spacing=4)
    return made
