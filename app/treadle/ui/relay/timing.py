"""When a follow-up goes: now, or once another run has passed its checks."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import one_line
from treadle.ui.kit.layouts import row
from treadle.ui.kit.picker import Picker
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.overview import Overview
from treadle.ui.wording import clipped, counted
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.threads import ShowThread

_NOW = ""
_AT_ONCE = {_NOW: "Send now"}
_EXPIRIES = (limits.RELAY_DEFAULT_TTL_SECONDS, 2 * 3600, 8 * 3600, limits.RELAY_TTL_SECONDS)


class Timing(QWidget):
    changed = Signal()

    def __init__(self, link: EngineLink, overview: Overview, project: str) -> None:
        super().__init__()
        self._link = link
        self._overview = overview
        self._project = project
        self._conditions = _AT_ONCE
        self._when = Picker("When")
        self._when.offer(self._conditions, _NOW)
        self._expiry = Picker("Expiry")
        self._expiry.offer({str(each): f"Wait up to {_in_words(each)}" for each in _EXPIRIES}, "")
        self._expiry.hide()
        line = row(self._when, self._expiry, on=self)
        line.setStretch(0, 2)
        line.setStretch(1, 1)
        self._when.chosen.connect(self._show_choice)
        self._expiry.chosen.connect(self.changed)
        self._reader = Refresher(link, self, self._read_runs)
        overview.status_changed.connect(self._refresh)
        self._refresh()

    @property
    def has_choice(self) -> bool:
        return len(self._conditions) > 1

    @property
    def after_run(self) -> str | None:
        return self._when.value or None

    @property
    def seconds(self) -> int:
        return int(self._expiry.value)

    def _refresh(self) -> None:
        self._reader.request()

    def _show_choice(self) -> None:
        self._expiry.setVisible(self.after_run is not None)
        self.changed.emit()

    async def _read_runs(self) -> None:
        conditions = dict(_AT_ONCE)
        for thread in list(self._overview.threads.marked(self._project)):
            if thread.status in ("idle", "failed"):
                continue
            now = await self._link.call(operations.THREAD_ACTIVITY, ShowThread(thread=thread.id))
            title = clipped(one_line(thread.title))
            if now.live:
                conditions[now.live.id] = f"Send when “{title}” passes"
            for run in now.queue:
                conditions[run.id] = f"Send when “{title}” passes “{clipped(one_line(run.text))}”"
        # A condition whose run has just ended must not turn into "now" unseen.
        chosen = self._when.value
        self._conditions = conditions | {chosen: self._conditions[chosen]}
        self._when.offer(self._conditions, chosen)
        self.changed.emit()


def _in_words(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return counted(hours, "hour") if hours else counted(minutes, "minute")
