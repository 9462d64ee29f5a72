import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QVBoxLayout, QWidget

from tests.support import fake_agent
from tests.ui.narrative.history import write_history
from treadle.ui.link import Refresher
from treadle.ui.narrative.documents import plain_text
from treadle.ui.narrative.view import NarrativeView
from treadle_engine.contracts import operations
from treadle_engine.contracts.threads import ShowThread


class Desk(QWidget):
    """A narrative above a text field, fed with its thread's activity as the window feeds it."""

    def __init__(self, link, call, until, folder):
        super().__init__()
        self.link, self.call, self.until, self.folder = link, call, until, folder
        self.thread_id = None
        self.project = call(operations.PROJECT_ADD, path=str(folder)).id
        self.view = NarrativeView(link)
        self.field = QLineEdit()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSizeConstraint(QVBoxLayout.SizeConstraint.SetNoConstraint)
        layout.addWidget(self.view)
        layout.addWidget(self.field)
        self.resize(820, 620)
        self._activity = Refresher(link, self, self._read_activity)
        link.changed.connect(self._on_changed)

    def _on_changed(self, topic, subject):
        if (topic, subject) == ("thread", self.thread_id):
            self._activity.request()

    async def _read_activity(self):
        activity = await self.link.call(
            operations.THREAD_ACTIVITY, ShowThread(thread=self.thread_id)
        )
        self.view.set_activity(activity, activity.thread.agent == "shell")

    def new_thread(self, agent="shell", authority="full"):
        self.open(self.add_thread(agent, authority))
        return self.thread_id

    def old_thread(self, entries, *, read_to=None):
        """Open a thread with this history, by default all of it read."""
        thread = self.add_thread()
        write_history(thread, entries)
        self.call(operations.THREAD_MARK_READ, thread=thread, position=read_to)
        self.open(thread)
        return thread

    def add_thread(self, agent="fake", authority="full"):
        known = {each.name: each for each in self.call(operations.AGENT_LIST).items}
        if agent not in known:
            self.call(operations.AGENT_ADD, name=agent, protocol="acp", command=fake_agent.COMMAND)
        elif not known[agent].enabled:
            self.call(operations.AGENT_ENABLE, agent=agent)
        new = self.call(
            operations.THREAD_NEW, project=self.project, agent=agent, authority=authority
        )
        return new.id

    def open(self, thread):
        self.thread_id = thread
        self.view.show_thread(thread)
        self._activity.request()

    def send(self, text, **options):
        return self.call(operations.THREAD_SEND, thread=self.thread_id, text=text, **options)

    def play(self, *steps):
        return self.send(fake_agent.fake_script(*steps))

    def ended(self, run):
        return self.call(operations.RUN_WAIT, run=run.id)

    def first_unread(self):
        return self.call(operations.THREAD_NEWS, thread=self.thread_id).first_position

    def read_to(self, position):
        """Wait until the engine knows the thread as read this far. None is to its end."""
        first = None if position is None else position + 1
        self.until(lambda: self.view._visit.read_to >= (position or self._last_position()))
        assert self.first_unread() == first

    def _last_position(self):
        return self.view.loaded_items[-1].position

    def text(self):
        return "\n".join(plain_text(row.body) for row in self.view.visible_rows())

    def sees(self, text):
        __tracebackhide__ = True
        try:
            self.until(lambda: text in self.text())
        except Exception:
            pytest.fail(f"Never saw {text!r}. The screen has:\n{self.text()[-2000:]}")

    def on_screen(self):
        """Each row in view, with its height above the top edge."""
        return [(each.layout.row.key, each.y) for each in self.view.scroller.visible]

    def buttons(self, label):
        return [
            button
            for button in self.view.findChildren(QAbstractButton)
            if button.isVisible() and label in (button.text() or button.accessibleName())
        ]

    def button(self, label):
        return self.until(lambda: self.buttons(label))[0]

    def click(self, label):
        button = self.button(label)
        self.until(lambda: getattr(button, "armed", True))
        QTest.mouseClick(button, Qt.MouseButton.LeftButton, pos=QPoint(8, button.height() // 2))

    def point_at(self, text, *, after=False):
        """Where that text starts or ends in the viewport."""
        for _, y, layout in self.view.scroller.visible:
            if layout.document and not (found := layout.document.find(text)).isNull():
                block = found.block()
                at = (found.selectionEnd() if after else found.selectionStart()) - block.position()
                line = block.layout().lineForTextPosition(at)
                top = block.layout().position().y() + line.rect().center().y()
                inside = QPoint(round(line.cursorToX(at)[0]), round(top))
                return QPoint(self.view.left, y) + layout.origin + inside
        raise LookupError(f"{text!r} is not on screen")


@pytest.fixture
def desk(qtbot, link, call, until, tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    QCursor.setPos(5000, 5000)
    desk = Desk(link, call, until, folder)
    qtbot.addWidget(desk)
    desk.show()
    desk.activateWindow()
    desk.field.setFocus()
    until(desk.field.hasFocus)
    yield desk
    assert link.failures == []
