"""The page for an engine that cannot start: why not, and the ways forward."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QWidget

import treadle_engine
from treadle.ui.kit.controls import TITLE, Button, frame, label, paragraph
from treadle.ui.kit.layouts import STRETCH, Scroller, centred, column, row


class Backup(NamedTuple):
    path: Path
    taken: datetime


def find_backups(home: Path) -> list[Backup]:
    """Newest first. It reads the disk, so call it on a worker thread."""
    paths = treadle_engine.rolling_backups(home)
    return [
        Backup(path, datetime.fromtimestamp(path.stat().st_mtime).astimezone()) for path in paths
    ]


class RefusalPage(QWidget):
    restore_requested = Signal(object)
    """With the backup's path."""

    def __init__(
        self,
        message: str,
        backups: list[Backup],
        retry: Callable[[], object],
        leave: Callable[[], object],
    ) -> None:
        super().__init__()
        words = QWidget()
        title = label("Treadle cannot start", scale=TITLE, strong=True)
        lines = column(title, paragraph(message, "muted"), on=words, spacing=12)
        if backups:
            lines.addWidget(self._backup_card(backups))
        buttons = row(
            Button("Try again", retry, "bordered" if backups else "primary"),
            Button("Quit", leave),
            STRETCH,
            Button("Copy this message", lambda: QApplication.clipboard().setText(message), "link"),
        )
        lines.addLayout(buttons)

        page = QWidget()
        column(STRETCH, centred(words, 680), STRETCH, on=page, margins=(0, 20, 0, 60))
        column(Scroller(page), on=self)

    def _backup_card(self, backups: list[Backup]) -> QWidget:
        card = frame("card")
        meaning = "A backup lacks what happened after it was made. The present store is kept aside."
        lines = column(paragraph(meaning), on=card, margins=(12, 12, 12, 12))
        for backup in backups:
            when = f"{backup.taken.day} {backup.taken:%B %Y, %H:%M:%S}"
            restore = Button(
                "Restore",
                partial(self.restore_requested.emit, backup.path),
                "primary" if backup is backups[0] else "bordered",
                name=f"Restore the backup of {when}",
            )
            lines.addWidget(frame("divider"))
            lines.addLayout(row(label(f"Backup of {when}"), STRETCH, restore))
        return card
