"""Every worktree that Treadle manages, with its threads, size and state."""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.hosts.wording import on_host, place_on
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import SMALL, Button, Tone, label, restyle, tooltip
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.layouts import STRETCH, Scroller, column
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.overview import Overview
from treadle.ui.remote.absence import Absence, absence_of
from treadle.ui.thread.deleting import ask_to_destroy
from treadle.ui.worktrees.opening import open_in_editor, open_in_file_manager
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.environments import Environment, ListEnvironments, RemoveEnvironment
from treadle_engine.contracts.threads import ListThreads, Thread

_DAY_SECONDS = 86400


class Worktree(NamedTuple):
    place: Environment
    project: str
    threads: list[Thread]
    size: int | None
    absence: Absence | None


class WorktreesSheet(CarefulSheet):
    def __init__(
        self, link: EngineLink, overview: Overview, parent: QWidget, show: Callable[[str], object]
    ) -> None:
        about = "A worktree is retired once its threads are archived. Its work is saved first."
        super().__init__(link, parent, "Worktrees", about, dismiss="Close", width=780)
        self._overview = overview
        self._show = show
        self._sizes: dict[str, int | None] = {}
        self._entries: Entries[Worktree] = Entries(
            "Worktrees",
            lambda: _WorktreeEntry(link, self._open),
            "There are none. A new thread can work in one: choose it above the message.",
        )
        self._total = label(tone="muted", scale=SMALL)
        listing = QWidget()
        column(self._entries, STRETCH, on=listing)
        scroller = Scroller(listing)
        scroller.setMinimumHeight(320)
        self.body.addWidget(scroller, 1)
        self.body.addWidget(self._total)
        self._reader = Refresher(link, self, self._read)
        self._measurer = Refresher(link, self, self._measure)
        self._read_again()
        link.changed.connect(self._note_change)
        enrolled(link).changed.connect(self._read_again)

    def _note_change(self, topic: str, _subject: str) -> None:
        if topic in ("environments", "project"):
            self._read_again()

    def _read_again(self) -> None:
        self._reader.request()
        self._measurer.request()

    async def _measure(self) -> None:
        """It takes a while, so the list does not wait for it."""
        request = ListEnvironments(managed=True, sizes=True)
        places = await self._link.read_all(operations.ENVIRONMENT_LIST, request)
        self._sizes = {each.id: each.size for each in places}
        self._reader.request()

    async def _read(self) -> None:
        places = await self._link.read_all(
            operations.ENVIRONMENT_LIST, ListEnvironments(managed=True)
        )
        archived = await self._link.read_all(operations.THREAD_LIST, ListThreads(archived=True))
        threads = {each.id: each for each in (*archived, *self._overview.threads.values())}
        projects = self._overview.projects
        worktrees = {
            place.id: Worktree(
                place,
                projects[place.project].name,
                [threads[each] for each in place.threads if each in threads],
                self._sizes.get(place.id),
                absence_of(self._link, place.host),
            )
            for place in places
            if not place.removed and place.project in projects
        }
        self._entries.present(worktrees)
        self._total.setText(_total_of(list(worktrees.values())) if self._sizes else "Measuring…")
        self._total.setVisible(bool(worktrees))

    def _open(self, thread_id: str) -> None:
        self.accept()
        self._show(thread_id)


class _WorktreeEntry(Entry[Worktree]):
    _worktree: Worktree

    def __init__(self, link: EngineLink, show: Callable[[str], object]) -> None:
        super().__init__(link)
        self._thread = Button("Thread", lambda: show(self._worktree.threads[0].id), "quiet")
        self._editor = Button("Editor", self._edit, "quiet", name="Open in editor")
        self._files = Button("Files", self._browse, "quiet", name="Open in file manager")
        self._remove = Button("Remove…", self._ask_to_remove)
        for button in (self._thread, self._editor, self._files, self._remove):
            self.buttons.addWidget(button)

    def present(self, thing: Worktree) -> None:
        self._worktree = place, project, threads, size, absence = thing
        state, tone = _state_of(thing)
        titles = ", ".join(f"“{each.title}”" for each in threads) or "no thread"
        host = on_host(place.host).strip()
        facts = [project, host, titles, f"from {place.base}" if place.base else ""]
        self.title.setText(place.branch or "New worktree")
        self.title.setToolTip(tooltip(place_on(place.host, place.path)))
        self.state.setText(f"{state} · {wording.size(size)}" if size else state)
        restyle(self.state, "tone", tone)
        self.detail.setText(" · ".join(filter(None, facts)))
        self._thread.setVisible(bool(threads))
        is_there = place.state in ("ready", "retired")
        self._editor.setVisible(is_there)
        self._files.setVisible(is_there and place.host == LOCAL_HOST)
        self._remove.setVisible(all(each.archived for each in threads) and not absence)
        for button in self.findChildren(Button):
            button.setAccessibleDescription(self.title.text())

    def _edit(self) -> None:
        place = self._worktree.place
        self.attempt("Opening…", lambda: open_in_editor(self.link, place.host, place.path))

    def _browse(self) -> None:
        self.attempt("Opening…", lambda: open_in_file_manager(self._worktree.place.path))

    def _ask_to_remove(self) -> None:
        place, link = self._worktree.place, self.link
        is_kept = place.state == "retired" and place.remove_at is None
        request = RemoveEnvironment(environment=place.id, discard=is_kept)
        folder = place_on(place.host, place.path)
        consequences = [
            f"The folder {folder} is removed now, with its ignored files.",
            "It was kept because some of its work cannot be saved. That work is lost for good."
            if is_kept
            else "Its work stays saved, and unarchiving its thread brings that back.",
        ]
        ask_to_destroy(
            link,
            self,
            "Remove this worktree’s folder?",
            consequences,
            "Remove",
            lambda: link.call(operations.ENVIRONMENT_REMOVE, request),
        )


def _total_of(worktrees: list[Worktree]) -> str:
    sizes = [each.size for each in worktrees if each.size is not None]
    total = wording.size(sum(sizes))
    unmeasured = sum(each.size is None and each.absence is not None for each in worktrees)
    if not unmeasured:
        return f"{total} in all" if sizes else ""
    left_out = f"{wording.counted(unmeasured, 'worktree')} that cannot be measured now"
    return f"{total}, and {left_out}" if sizes else left_out


def _state_of(worktree: Worktree) -> tuple[str, Tone]:
    place = worktree.place
    if worktree.absence:
        return worktree.absence.headline, worktree.absence.tone
    if place.state == "missing":
        return "Its folder is gone", "danger"
    if place.state == "provisioning":
        return "Not made yet", "muted"
    if place.state == "ready":
        is_used = any(not each.archived for each in worktree.threads)
        return ("In use", "success") if is_used else ("Soon retired", "muted")
    if place.remove_at is None:
        return "Retired, and kept", "warning"
    days = math.ceil((place.remove_at - datetime.now(UTC)).total_seconds() / _DAY_SECONDS)
    return f"Retired, removed in {wording.counted(max(days, 1), 'day')}", "muted"
