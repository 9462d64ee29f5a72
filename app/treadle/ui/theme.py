"""Light and dark, from one table of colour tokens."""

from functools import cache
from string import Template
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontMetrics, QPalette
from PySide6.QtWidgets import QApplication

from treadle.ui.tokens import THEMES, colors, last_mode, remember_mode

if TYPE_CHECKING:
    from treadle.ui.link import EngineLink
    from treadle_engine.contracts.system import ThemeMode

_MONO_LEADING = 1.25
_Role = QPalette.ColorRole
_PALETTE_TOKENS = {
    _Role.Window: "canvas",
    _Role.Base: "canvas",
    _Role.AlternateBase: "raised",
    _Role.Button: "raised",
    _Role.ToolTipBase: "raised",
    _Role.WindowText: "text",
    _Role.Text: "text",
    _Role.ButtonText: "text",
    _Role.ToolTipText: "text",
    _Role.HighlightedText: "text",
    _Role.PlaceholderText: "muted",
    _Role.Highlight: "selection",
    _Role.Accent: "primary",
    _Role.Link: "accent",
    _Role.LinkVisited: "accent",
    _Role.Light: "border",
    _Role.Mid: "border",
    _Role.Dark: "border",
}


class Theme(QObject):
    """Styles the whole application. What paints itself repaints on `changed`."""

    changed = Signal()

    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self._app = app
        self._stylesheet = Template(_all_stylesheets())
        self._system_font = _interface_font()
        self._ui_font = QFont(self._system_font)
        self._mono_font = _monospace_font(self._ui_font)
        self.text_percent = 100
        self.mode = last_mode()
        self.dark = self._wants_dark()
        app.setStyle("Fusion")
        app.setFont(self._ui_font)
        self._apply()
        app.styleHints().colorSchemeChanged.connect(self._follow_mode)

    def color(self, token: str) -> QColor:
        return QColor(self._colors[token])

    def ui_font(self) -> QFont:
        return QFont(self._ui_font)

    def mono_font(self) -> QFont:
        return QFont(self._mono_font)

    def mono_line_height(self) -> int:
        """For lines of code, which monospace fonts set too tight by themselves."""
        return round(QFontMetrics(self._mono_font).height() * _MONO_LEADING)

    def follow(self, link: "EngineLink") -> None:
        """Take the mode and the text size from the settings, now and whenever they change."""

        def obey() -> None:
            self.set_mode(link.settings.theme)
            remember_mode(self.mode)
            self.set_text_percent(link.settings.text_percent)

        link.settings_changed.connect(obey)
        obey()

    def set_text_percent(self, percent: int) -> None:
        if percent == self.text_percent:
            return
        ratio, self.text_percent = percent / self.text_percent, percent
        # A widget with a font of its own does not follow the application's.
        own_fonts = [
            (widget, _scaled(widget.font(), ratio))
            for widget in self._app.allWidgets()
            if widget.testAttribute(Qt.WidgetAttribute.WA_SetFont)
        ]
        self._ui_font = _scaled(self._system_font, percent / 100)
        self._mono_font = _monospace_font(self._ui_font)
        self._app.setFont(self._ui_font)
        for widget, font in own_fonts:
            # Qt keeps the first font there, and puts it back whenever the widget is restyled.
            widget.setProperty("_q_styleSheetWidgetFont", font)
            widget.setFont(font)
        self._apply()
        self.changed.emit()

    def set_mode(self, mode: "ThemeMode") -> None:
        self.mode = mode
        self._follow_mode()

    def _wants_dark(self) -> bool:
        if self.mode == "system":
            return self._app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        return self.mode == "dark"

    def _follow_mode(self) -> None:
        if self.dark != self._wants_dark():
            self.dark = not self.dark
            self._apply()
            self.changed.emit()

    def _apply(self) -> None:
        self._colors: dict[str, str] = colors(dark=self.dark)
        palette = QPalette()
        for role, token in _PALETTE_TOKENS.items():
            palette.setColor(role, self.color(token))
        for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, self.color("muted"))
        self._app.setPalette(palette)
        self._app.setStyleSheet(self._stylesheet.substitute(self._colors))


@cache
def theme() -> Theme:
    """The application's one theme. The first call applies it."""
    return Theme(cast(QApplication, QApplication.instance()))


def _all_stylesheets() -> str:
    """The window's comes first, so that each part's own can refine it."""
    sheets = [file for file in THEMES.iterdir() if file.name.endswith(".qss")]
    sheets.sort(key=lambda file: (file.name != "window.qss", file.name))
    return "\n".join(file.read_text("utf-8") for file in sheets)


def _interface_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    # With no desktop to ask, Qt falls back to 9 points, which is small for a day's reading.
    font.setPointSizeF(max(font.pointSizeF(), 10))
    return font


def _monospace_font(beside: QFont) -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(beside.pointSizeF() * 0.92)
    return font


def _scaled(font: QFont, ratio: float) -> QFont:
    scaled = QFont(font)
    if font.pointSizeF() > 0:
        scaled.setPointSizeF(font.pointSizeF() * ratio)
    return scaled
