"""Asking for files and folders of this machine. As with a sheet, no event loop is nested."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.link import EngineLink
from treadle.ui.wording import short_path
from treadle_engine.contracts.errors import Code, TreadleError


def choose_folder(parent: QWidget, title: str, chosen: Callable[[Path], object]) -> None:
    dialog = _dialog(parent, title, Path.home())
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.fileSelected.connect(lambda path: chosen(Path(path)))
    dialog.open()


def choose_files(parent: QWidget, title: str, chosen: Callable[[list[Path]], object]) -> None:
    """It begins where the last one ended, and closes with `parent`."""
    dialog = _dialog(parent, title, "")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.filesSelected.connect(lambda paths: chosen([Path(path) for path in paths]))
    parent.destroyed.connect(dialog.reject)
    dialog.open()


def choose_destination(
    parent: QWidget, title: str, name: str, chosen: Callable[[str], object], *, kind: str = ""
) -> None:
    """With `kind`, the file keeps the suffix of `name`. Write it through `write_or_ask`."""
    dialog = _dialog(parent, title, Path.home())
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog's own question would run an event loop of its own.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    if kind:
        dialog.setNameFilter(f"{kind} (*{Path(name).suffix})")
        dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(name)
    dialog.fileSelected.connect(chosen)
    dialog.open()


async def write_or_ask(
    link: EngineLink, parent: QWidget, path: str, write: Callable[[str, bool], Awaitable[object]]
) -> None:
    """`write` gets the path and whether to overwrite, and refuses a taken path with `conflict`."""
    try:
        await write(path, False)
    except TreadleError as error:
        if error.code != Code.CONFLICT:
            raise
        sheet = CarefulSheet(link, parent, "Replace the file?", f"{short_path(path)} exists.")
        sheet.add_submit("Replace", lambda: write(path, True))
        sheet.open()


def _dialog(parent: QWidget, title: str, folder: Path | str) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, str(folder))
    dialog.finished.connect(dialog.deleteLater)
    return dialog
