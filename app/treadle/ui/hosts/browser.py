"""Choosing a folder on a host."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path, PurePosixPath

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from treadle.ui import wording
from treadle.ui.failures import explain
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.hosts.folder_list import FolderList
from treadle.ui.hosts.sheet import open_host
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, label, one_line
from treadle.ui.kit.file_dialogs import choose_folder
from treadle.ui.kit.layouts import row
from treadle.ui.kit.picker import Picker
from treadle.ui.kit.switch import Switch
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.hosts import BrowseHost, Folders

_KEYS = "Enter opens · Backspace goes up · Ctrl+Enter chooses"
_HOME = "~"


def choose_folder_on(
    link: EngineLink,
    parent: QWidget,
    host: str,
    title: str,
    chosen: Callable[[str], Awaitable[object]],
    start: str = _HOME,
) -> None:
    async def take(folder: Path) -> None:
        await chosen(str(folder))

    if host == LOCAL_HOST:
        choose_folder(parent, title, lambda folder: link.spawn(take(folder), link))
    else:
        FolderBrowser(link, parent, title, [host], lambda _, path: chosen(path), start).open()


class FolderBrowser(CarefulSheet):
    """It chooses the selected folder, or else the one in the path field."""

    def __init__(
        self,
        link: EngineLink,
        parent: QWidget,
        title: str,
        hosts: list[str],
        chosen: Callable[[str, str], Awaitable[object]],
        start: str = _HOME,
    ) -> None:
        """`chosen` gets the host and the path. Its refusal shows in the sheet."""
        super().__init__(link, parent, title, width=620)
        self._chosen = chosen
        self._shown: Folders | None = None
        self._above: str | None = None
        self._reading: asyncio.Task[None] | None = None
        self._awaits_host = False
        self._host = Picker("Host")
        self._host.offer({name: name for name in hosts}, "")
        self._host.setFixedWidth(140)
        self._host.chosen.connect(self._start_over)
        self._path = QLineEdit(start)
        self._path.setAccessibleName("Folder")
        self._path.returnPressed.connect(self._read_typed)
        self._path.textEdited.connect(self._follow_typing)
        self._up = Button("Up", self._go_up, name="Up one folder")
        where = self._host if len(hosts) > 1 else label(f"{wording.clipped(hosts[0])}:", "muted")
        self.body.addLayout(row(where, self._path, self._up))
        self._list = FolderList()
        self._list.setMinimumHeight(240)
        self._list.opened.connect(self._go)
        self._list.left.connect(self._go_up)
        self._list.itemSelectionChanged.connect(self._name_choice)
        self.body.addWidget(self._list, 1)
        self._add_footer()
        enrolled(link).changed.connect(self._resume)
        self._list.setFocus()
        self._go(start)

    def _add_footer(self) -> None:
        self._status = ElidedLabel(_KEYS, "muted", scale=SMALL)
        self._hidden = Switch("Hidden folders")
        self._hidden.toggled.connect(self._read_typed)
        footer = row(self._status, label("Hidden folders", "muted", scale=SMALL), self._hidden)
        footer.setStretch(0, 1)
        self.body.addLayout(footer)
        self._mend = Button("Show the host…", lambda: open_host(self._link, self, self._host.value))
        self._choose: Button = Button(
            "", lambda: self.attempt(self._take, self._choose, close=True), "primary", name="Choose"
        )
        self.add_button(self._mend)
        self.add_button(self._choose)
        self._mend.hide()
        QShortcut(QKeySequence("Ctrl+Return"), self, self._choose.click)
        QShortcut(QKeySequence("Alt+Up"), self, self._go_up)
        QShortcut(QKeySequence("Ctrl+L"), self, self._edit_path)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down and self._path.hasFocus():
            self._list.setFocus()
            self._list.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _edit_path(self) -> None:
        self._path.setFocus()
        self._path.selectAll()

    def _start_over(self) -> None:
        self._shown = self._above = None
        self._list.present([])
        self._go(_HOME)

    def _go_up(self) -> None:
        if self._above:
            self._go(self._above)

    def _read_typed(self) -> None:
        self._go(self._path.text() or _HOME)

    def _follow_typing(self) -> None:
        """A late reply must not replace what is being typed."""
        self._stop_reading()
        self._list.clearSelection()
        self._name_choice()

    def _stop_reading(self) -> None:
        if self._reading:
            self._reading.cancel()
        self._status.setText(_KEYS)

    def _go(self, path: str) -> None:
        self._stop_reading()
        self._path.setText(path)
        self._list.clearSelection()
        self._name_choice()
        self._status.setText(f"Reading {path}…")
        self._reading = self._link.spawn(self._read(path), self)

    async def _browse(self, path: str) -> Folders:
        request = BrowseHost(host=self._host.value, path=path, hidden=self._hidden.isChecked())
        return await self._link.call(operations.HOST_BROWSE, request)

    async def _read(self, path: str) -> None:
        self.problem.hide()
        try:
            folders = await self._browse(path)
        except Exception as error:
            self._status.setText(_KEYS)
            self.show_problem(explain(error))
            self._list.present([], "This folder could not be read.")
            self._lead_up_to(self._shown.path if self._shown else _HOME)
            self._note_reach()
        else:
            self._present(folders)

    def _present(self, folders: Folders) -> None:
        came_from = self._shown.path if self._shown else ""
        self._shown = folders
        self._awaits_host = False
        self._mend.hide()
        self._path.setText(folders.path)
        self._list.present(folders.items, "No folders in here.", select=came_from)
        self._lead_up_to(folders.parent)
        cut = f"Only the first {len(folders.items):,} are listed. Type the path of another."
        self._status.setText(cut if folders.more else _KEYS)
        self._name_choice()

    def _lead_up_to(self, path: str | None) -> None:
        self._above = path
        self._up.setEnabled(path is not None)

    def _note_reach(self) -> None:
        host = enrolled(self._link).hosts.get(self._host.value)
        self._awaits_host = host is not None and host.state != "online"
        self._mend.setVisible(self._awaits_host)

    def _resume(self) -> None:
        awaited = self._awaits_host
        self._note_reach()
        if awaited and not self._awaits_host:
            self._read_typed()

    def _name_choice(self) -> None:
        folder = self._list.selected
        name = folder.name if folder else PurePosixPath(self._path.text()).name
        text = f"Choose “{wording.clipped(one_line(name))}”" if name else "Choose"
        self._choose.setText(text.replace("&", "&&"))
        self._choose.setAccessibleDescription(name)

    async def _take(self) -> None:
        # Only the host can say what a typed path stands for.
        folder = self._list.selected or await self._browse(self._path.text() or _HOME)
        await self._chosen(self._host.value, folder.path)
