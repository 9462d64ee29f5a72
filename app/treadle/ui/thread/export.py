"""Saving a thread as a file."""

import re
from pathlib import Path
from typing import Literal

from PySide6.QtWidgets import QFileDialog, QWidget

from treadle.ui import wording
from treadle.ui.kit.sheet import Sheet
from treadle.ui.kit.toast import Toast
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.search import ExportThread
from treadle_engine.contracts.threads import Thread

Format = Literal["markdown", "json"]

_FILE_TYPES: dict[Format, tuple[str, str]] = {
    "markdown": ("Markdown", "md"),
    "json": ("JSON", "json"),
}
_NAME_CHARS = 60


def export_thread(link: EngineLink, parent: QWidget, thread: Thread, form: Format) -> None:
    async def write(path: str, *, overwrite: bool) -> None:
        request = ExportThread(thread=thread.id, format=form, path=path, overwrite=overwrite)
        await link.call(operations.THREAD_EXPORT, request)
        Toast(parent, f"Exported to {wording.short_path(path)}")

    async def write_or_ask(path: str) -> None:
        try:
            await write(path, overwrite=False)
        except TreadleError as error:
            if error.code != Code.CONFLICT:
                raise
            sheet = Sheet(link, parent, "Replace the file?", f"{wording.short_path(path)} exists.")
            sheet.add_submit("Replace", lambda: write(path, overwrite=True))
            sheet.open()

    kind, suffix = _FILE_TYPES[form]
    name = "-".join(re.findall(r"\w+", thread.title.lower()))[:_NAME_CHARS] or "thread"
    dialog = QFileDialog(
        parent.window(), "Export the thread", str(Path.home()), f"{kind} (*.{suffix})"
    )
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog's own question would run an event loop of its own.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(f"{name}.{suffix}")
    dialog.fileSelected.connect(lambda path: link.spawn(write_or_ask(path), parent))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
