"""Shortening a line to fit."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics


def elided(
    text: str,
    metrics: QFontMetrics,
    width: int,
    where: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> str:
    """A cut just after a full stop would read as four dots, so the stop goes too."""
    shown = metrics.elidedText(text, where, width)
    return shown if shown == text or not shown.endswith("…") else shown.rstrip("….,;: ") + "…"
