"""Lexers, made on a thread of their own: compiling one takes as long as many frames."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

if TYPE_CHECKING:
    from pygments.lexer import Lexer

log = logging.getLogger(__name__)

Finder = Callable[[str], "type[Lexer] | None"]

_KEPT = 256


class Lexers(QObject):
    """Each answers None for code that it has no lexer for, or none yet."""

    made = Signal()
    """What was shown without colour may now have some."""

    def __init__(self) -> None:
        super().__init__()
        self._known: dict[tuple[Finder, str], Lexer | None] = {}
        self._maker = ThreadPoolExecutor(1, "treadle-lexers")

    def for_language(self, language: str) -> "Lexer | None":
        return self._get(_by_language, language) if language else None

    def for_file(self, name: str) -> "Lexer | None":
        return self._get(_by_file, name)

    def _get(self, find: Finder, name: str) -> "Lexer | None":
        if (find, name) not in self._known:
            if len(self._known) >= _KEPT:
                self._known.clear()
            self._known[find, name] = None
            self._maker.submit(self._make, find, name)
        return self._known[find, name]

    def _make(self, find: Finder, name: str) -> None:
        try:
            if kind := find(name):
                self._known[find, name] = kind()
                self.made.emit()
        except Exception:
            log.exception("No lexer could be made")


@cache
def lexers() -> Lexers:
    return Lexers()


def _by_language(language: str) -> "type[Lexer] | None":
    from pygments.lexers import find_lexer_class_by_name
    from pygments.util import ClassNotFound

    try:
        return find_lexer_class_by_name(language)
    except ClassNotFound:
        return None


def _by_file(name: str) -> "type[Lexer] | None":
    from pygments.lexers import find_lexer_class_for_filename

    return find_lexer_class_for_filename(name)
