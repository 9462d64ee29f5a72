"""Saving a thread as a file."""

import re
from typing import Literal

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.file_dialogs import choose_destination, write_or_ask
from treadle.ui.kit.toast import Toast
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.search import ExportThread
from treadle_engine.contracts.threads import Thread

Format = Literal["markdown", "json"]

_FILE_TYPES: dict[Format, tuple[str, str]] = {
    "markdown": ("Markdown", "md"),
    "json": ("JSON", "json"),
}
_NAME_CHARS = 60


def export_thread(link: EngineLink, parent: QWidget, thread: Thread, form: Format) -> None:
    async def write(path: str, overwrite: bool) -> None:
        request = ExportThread(thread=thread.id, format=form, path=path, overwrite=overwrite)
        await link.call(operations.THREAD_EXPORT, request)
        Toast(parent, f"Exported to {wording.short_path(path)}")

    def save(path: str) -> None:
        link.spawn(write_or_ask(link, parent, path, write), parent)

    kind, suffix = _FILE_TYPES[form]
    name = "-".join(re.findall(r"\w+", thread.title.lower()))[:_NAME_CHARS] or "thread"
    choose_destination(parent, "Export the thread", f"{name}.{suffix}", save, kind=kind)
