"""`treadle` itself, which also does what a line of JSON on stdin names, and reports on that.

Moments are `time.monotonic()`, which the benchmark and the agents read too.
"""

import asyncio
import json
import math
import os
import sys
import time
import traceback
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QPointF, QSocketNotifier, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMainWindow

from treadle.__main__ import main

FRAME = 0.016
PATIENCE = 60
PLAIN = Qt.KeyboardModifier.NoModifier


class Frames(QTimer):
    """How late each frame is served. A stall makes every frame late that fell due during it."""

    def __init__(self, parent):
        super().__init__(parent, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self.lateness = []
        self._due = time.monotonic()
        self.timeout.connect(self._serve)
        self.start(0)

    def _serve(self):
        now = time.monotonic()
        while self._due <= now:
            self.lateness.append((now - self._due) * 1000)
            self._due += FRAME
        self.start(math.ceil((self._due - now) * 1000))


class Paints(QObject):
    """Calls `look` as a widget paints, and hands on what it saw once the paint is over."""

    def __init__(self, widget, look, take):
        super().__init__(widget)
        self._look, self._take = look, take
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and (seen := self._look()):
            QTimer.singleShot(0, self, lambda: self._take(time.monotonic(), seen))
        return False


async def painted(widget, look):
    """The moment at which the first paint ended in which `look` was true."""
    done = asyncio.get_running_loop().create_future()
    paints = Paints(widget, look, lambda at, _: done.done() or done.set_result(at))
    try:
        return await asyncio.wait_for(done, PATIENCE)
    finally:
        paints.deleteLater()


def press(widget, key, text="", modifiers=PLAIN):
    QApplication.sendEvent(widget, QKeyEvent(QEvent.Type.KeyPress, key, modifiers, text))


def click(widget, point):
    left, at = Qt.MouseButton.LeftButton, QPointF(point)
    for kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
        event = QMouseEvent(kind, at, widget.mapToGlobal(at), left, left, PLAIN)
        QApplication.sendEvent(widget, event)


def since(began, ended):
    return (ended - began) * 1000


class User:
    """Each public coroutine is an order. Its result is the report."""

    def __init__(self, frame):
        self.frame = frame
        self.bench = self.frames = self.paints = self.task = None
        self.shown = []
        self.orders = QSocketNotifier(0, QSocketNotifier.Type.Read, frame)
        self.orders.activated.connect(self._read_order)
        self._listen()

    def _listen(self):
        """The first paint comes before asyncio's loop runs."""
        self.orders.setEnabled(asyncio._get_running_loop() is not None)
        if not self.orders.isEnabled():
            QTimer.singleShot(50, self._listen)

    def _read_order(self):
        if line := sys.stdin.readline():
            self.task = asyncio.ensure_future(self._obey(*json.loads(line)))
        else:
            self.orders.setEnabled(False)

    async def _obey(self, name, arguments):
        try:
            print(json.dumps(await getattr(self, name)(**arguments)), flush=True)
        except Exception:
            traceback.print_exc()
            os._exit(1)

    @property
    def narrative(self):
        return self.bench.page.narrative

    async def begin(self):
        from treadle.ui.lifetime import Lifetime

        lifetime = await self._until(lambda: self.frame.findChild(Lifetime))
        await self._until(lambda: lifetime.presence)
        self.bench = lifetime.workbench
        self.frame.resize(1440, 900)
        await self.rest()
        return {"open": self.bench.desk.thread_id, "threads": len(self.bench.overview.threads)}

    async def _until(self, look):
        deadline = time.monotonic() + PATIENCE
        while not (found := look()):
            if time.monotonic() > deadline:
                raise TimeoutError([each.text() for each in self.frame.findChildren(QLabel)])
            await asyncio.sleep(0.05)
        return found

    async def rest(self):
        """Until the process has nothing more to do."""
        while True:
            used = time.process_time()
            await asyncio.sleep(0.2)
            if time.process_time() - used < 0.02:
                return

    async def call(self, operation, **fields):
        from treadle_engine.contracts import operations

        declared = getattr(operations, operation.upper().replace(".", "_"))
        reply = await self.bench.link.call(declared, declared.request(**fields))
        return reply.model_dump(mode="json")

    async def screenshot(self, path):
        assert self.frame.grab().save(path)

    async def scroll_to_row(self, row_id):
        threads = self.bench.sidebar.threads
        await self._until(lambda: threads.rows.index_of(row_id).isValid())
        threads.scrollTo(threads.rows.index_of(row_id))
        await self.rest()

    async def press_row(self, row_id):
        """Returns the moment of the press."""
        threads = self.bench.sidebar.threads
        await self.scroll_to_row(row_id)
        index = threads.rows.index_of(row_id)
        began = time.monotonic()
        click(threads.viewport(), threads.visualRect(index).center())
        return began

    async def open(self, thread, items=True):
        """From the press in the sidebar to the paint that shows the thread's last row."""
        assert thread != self.bench.desk.thread_id
        began = await self.press_row(thread)
        if not items:
            return await self.rest()
        ended = await painted(self.narrative.viewport(), self._shows_end)
        assert self.bench.desk.thread_id == thread
        return {"ms": since(began, ended), "last": self.narrative.loaded_items[-1].position}

    def _shows_end(self):
        scroller = self.narrative.scroller
        return scroller.visible and scroller.visible[-1].number == len(scroller.rows) - 1

    async def watch(self):
        """Begin to note late frames, and how much of the last message each paint shows."""
        self.shown = []
        self.frames = Frames(self.frame)
        self.paints = Paints(
            self.narrative.viewport(), self._length_shown, lambda *seen: self.shown.append(seen)
        )
        self.used = time.thread_time(), time.process_time()

    async def stop_watching(self):
        self.frames.stop()
        self.paints.deleteLater()
        return {
            "lateness": self.frames.lateness,
            "shown": self.shown,
            "gui_seconds": time.thread_time() - self.used[0],
            "seconds": time.process_time() - self.used[1],
        }

    def _length_shown(self):
        last = self.narrative.loaded_items[-1] if self._shows_end() else None
        return last and last.kind == "message" and last.role == "agent" and last.text_length

    async def see_length(self, length):
        """Until the last message on screen is that long."""
        self.narrative.viewport().update()
        return await painted(self.narrative.viewport(), lambda: self._length_shown() == length)

    async def show_all(self):
        """From a press on "Show all" to the paint that has the whole of the last reply."""
        await self.rest()
        buttons = self.narrative.findChildren(QAbstractButton)
        button = [each for each in buttons if each.text() == "Show all"][-1]
        began = time.monotonic()
        button.click()

        def reply():
            return next(i for i in reversed(self.narrative.loaded_items) if i.kind == "message")

        ended = await painted(
            self.narrative.viewport(), lambda: len(reply().text) == reply().text_length
        )
        return {"ms": since(began, ended), "length": len(reply().text)}

    async def make_threads(self, project, count):
        for number in range(count):
            await self.call("thread.new", project=project, agent="fake", title=f"Task {number}")

    async def list_all(self, project):
        """From a press on "Show older" to the paint of the longer list."""
        threads = self.bench.sidebar.threads
        began = await self.press_row(f"{project}/more")
        ended = await painted(threads.viewport(), lambda: True)
        return {"ms": since(began, ended), "rows": len(threads.rows.rows)}

    async def rename(self, thread, title):
        """From the call to the paint of the sidebar that has the new title."""
        threads, known = self.bench.sidebar.threads, self.bench.overview
        # A row that is out of sight is not painted.
        await self.scroll_to_row(thread)
        began = time.monotonic()
        paint = asyncio.ensure_future(
            painted(threads.viewport(), lambda: known.threads[thread].title == title)
        )
        await self.call("thread.update", thread=thread, title=title)
        return {"ms": since(began, await paint)}

    async def paste(self, path):
        """From Ctrl+V to the paint of the composer."""
        with Path(path).open() as file:
            QApplication.clipboard().setText(file.read())
        return await self._press_in_composer(Qt.Key.Key_V, "", Qt.KeyboardModifier.ControlModifier)

    async def type_key(self):
        return await self._press_in_composer(Qt.Key.Key_X, "x")

    async def _press_in_composer(self, *key):
        composer = self.bench.page.composer
        await self.rest()
        began = time.monotonic()
        press(composer.editor, *key)
        ended = await painted(composer.editor.viewport(), lambda: True)
        return {"ms": since(began, ended), "length": len(composer.draft.text)}

    async def show_changes(self):
        """From the command to the paint that has the first file's lines."""
        await self.rest()
        began = time.monotonic()
        self.bench.desk.show_changes()
        view = self.bench.desk.evidence.changes.view
        ended = await painted(view.viewport(), lambda: any(r.cells for r in view.visible_rows()))
        return {"ms": since(began, ended), "files": len(view.files)}


def show_and_obey(frame):
    del QMainWindow.show
    frame.user = User(frame)
    frame.show()


if __name__ == "__main__":
    QMainWindow.show = show_and_obey
    sys.exit(main())
