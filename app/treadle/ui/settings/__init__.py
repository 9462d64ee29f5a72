"""The Settings sheet and its pages."""

from treadle.ui.settings.sheet import SettingsSheet as SettingsSheet
