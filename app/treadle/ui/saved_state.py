"""How the window was left: its size, its open thread and the like. Losing it costs nothing."""

from PySide6.QtCore import QSettings

from treadle_engine.client.data_folder import default_home


def saved_state() -> QSettings:
    return QSettings(str(default_home() / "window.ini"), QSettings.Format.IniFormat)
