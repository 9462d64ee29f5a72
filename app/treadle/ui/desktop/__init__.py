"""Treadle among other programs: the tray, system notifications and the window's place."""
