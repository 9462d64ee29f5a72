"""`@` completes the workspace's files and the threads, and `/` the agent's commands."""

import re
from pathlib import PurePosixPath

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QWidget

from treadle.ui.composer.editor import Editor
from treadle.ui.composer.mentions import mention, mention_thread
from treadle.ui.composer.suggestions import MOST, Suggestion, SuggestionList
from treadle.ui.link import Refresher
from treadle.ui.overview import Overview
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.search import FindFiles

_LONGEST_WORD = 200
_MOST_THREADS = 3
_FILE = re.compile(r"(?:^|[\s(])(@\S*)\Z")
_COMMAND = re.compile(r"/[^\s/]*")
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_ACCEPTS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class Completion(QObject):
    thread_chosen = Signal(object)

    def __init__(
        self, watch: ThreadWatch, overview: Overview, editor: Editor, anchor: QWidget
    ) -> None:
        super().__init__(anchor)
        self.list: SuggestionList | None = None
        self._watch = watch
        self._overview = overview
        self._editor = editor
        self._anchor = anchor
        self._word = ""
        self._finder = Refresher(watch.link, self, self._find_files)
        editor.typed.connect(self._complete)
        editor.cursorPositionChanged.connect(self._close_if_left)
        editor.installEventFilter(self)

    @property
    def is_open(self) -> bool:
        return self.list is not None and not self.list.isHidden()

    def close(self) -> None:
        self._word = ""
        if self.list:
            self.list.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Hide, QEvent.Type.Resize):
            self.close()
        if not isinstance(event, QKeyEvent) or not self.is_open or self._editor.composing:
            return False
        if event.key() not in (*_STEPS, *_ACCEPTS, Qt.Key.Key_Escape):
            return False
        if self._word.startswith("/") and self.list and not self.list.suggestions:
            # It only says that there are none, so Enter still sends what was typed.
            self.close()
            return False
        # Accepted as a shortcut override too, so that Escape closes the list and nothing else.
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self._press(event.key())
        return True

    def _press(self, key: int) -> None:
        assert self.list
        if key in _STEPS:
            self.list.step(_STEPS[key])
        elif key not in _ACCEPTS:
            self.close()
        elif self.list.current:
            self._insert(self.list.current)

    def _word_at_cursor(self) -> str:
        cursor = self._editor.textCursor()
        if cursor.hasSelection():
            return ""
        start = max(cursor.position() - _LONGEST_WORD, 0)
        cursor.setPosition(start, QTextCursor.MoveMode.KeepAnchor)
        before = cursor.selectedText()
        if start == 0 and _COMMAND.fullmatch(before):
            return before
        found = _FILE.search(before)
        return found[1] if found else ""

    def _complete(self) -> None:
        self._word = self._word_at_cursor()
        if self._word.startswith("@"):
            if not self.is_open:
                self._offer([], "Looking for files…")
            self._finder.request()
        elif self._word:
            self._offer(self._commands(), self._lack_of_commands())
        else:
            self.close()

    def _lack_of_commands(self) -> str:
        activity, preflight = self._watch.activity, self._watch.preflight
        if not (activity and preflight) or activity.commands or self._watch.runs_commands:
            return ""
        if activity.thread.runs:
            return f"{preflight.agent.title} has no commands."
        return f"{preflight.agent.title} has listed no commands yet."

    def _close_if_left(self) -> None:
        if self._word and not self._word_at_cursor():
            self.close()

    def _commands(self) -> list[Suggestion]:
        typed = self._word[1:].casefold()
        commands = self._watch.activity.commands if self._watch.activity else []
        found = [each for each in commands if typed in each.name.casefold()]
        found.sort(key=lambda each: (each.name.casefold().index(typed), each.name))
        return [
            Suggestion(f"/{each.name}", each.description, f"/{each.name}") for each in found[:MOST]
        ]

    async def _find_files(self) -> None:
        word = self._word
        request = FindFiles(thread=self._watch.thread_id, query=word[1:], limit=MOST)
        try:
            found = await self._watch.link.call(operations.THREAD_FILES, request)
            paths, problem = found.items, ""
        except TreadleError as error:
            paths, problem = [], error.message
        if word and word == self._word:
            threads = self._threads(word[1:].casefold())
            files = [self._file(path) for path in paths[: MOST - len(threads)]]
            self._offer(files + threads, problem)

    def _threads(self, typed: str) -> list[Suggestion]:
        if self._watch.runs_commands:
            return []
        here = self._overview.find(self._watch.thread_id)
        project = here.project if here else ""
        found = [
            each
            for each in self._overview.threads.values()
            if each.runs
            and not each.foreign
            and each.id != self._watch.thread_id
            and typed in each.title.casefold()
        ]
        found.sort(key=lambda each: (each.project == project, each.updated_at), reverse=True)
        return [
            Suggestion(
                each.title,
                "Thread · attaches its latest messages",
                mention_thread(each.title),
                each,
            )
            for each in found[:_MOST_THREADS]
        ]

    def _file(self, path: str) -> Suggestion:
        name = PurePosixPath(path).name + ("/" if path.endswith("/") else "")
        text = mention(path, for_shell=self._watch.runs_commands)
        return Suggestion(name, path.removesuffix(name), text)

    def _offer(self, suggestions: list[Suggestion], note: str = "") -> None:
        if not (suggestions or note):
            self.close()
            return
        if self.list is None:
            self.list = SuggestionList(self._anchor)
            self.list.picked.connect(self._insert)
        self.list.offer(suggestions, note)

    def _insert(self, suggestion: Suggestion) -> None:
        cursor = self._editor.textCursor()
        # Qt counts positions in UTF-16 units.
        length = len(self._word_at_cursor().encode("utf-16-le")) // 2
        cursor.setPosition(cursor.position() - length, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(f"{suggestion.text} ")
        self.close()
        if suggestion.thread and not self._watch.runs_commands:
            self.thread_chosen.emit(suggestion.thread)
