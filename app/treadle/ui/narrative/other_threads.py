"""What the window knows now of the threads that a narrative names. None of it is saved."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle_engine.contracts import operations
from treadle_engine.contracts.actions import Proposal
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.narrative import ActionItem, Item, MessageItem, PostItem, RelayItem
from treadle_engine.contracts.relay import ReadRelayThread, RelayProgress
from treadle_engine.contracts.threads import STARTED_ELSEWHERE, ThreadStatus

_NAMING = ("relay", "message", "post", "action")
_SEQUELS: dict[ThreadStatus, str] = {
    "idle": "has run again since",
    "queued": "now queued again",
    "working": "now working again",
    "needs_you": "now needs you",
    "failed": "its latest run failed",
}


class OtherThreads(QObject):
    changed = Signal()

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self._link = link
        self._overview: Overview | None = None
        self._titles: dict[str, str | None] = {}
        self._sequels: dict[str, str] = {}
        """Both as they were last told, so that other changes cost no retelling."""
        self._read_for: set[str] = set()
        """The proposals for which a foreign title has been asked."""

    def follow(self, overview: Overview) -> None:
        self._overview = overview
        overview.changed.connect(self._note_change)

    def forget(self) -> None:
        self._titles, self._sequels, self._read_for = {}, {}, set()

    def retitled_items(self, items: Sequence[Item]) -> list[Item]:
        return [self._retitled(item) if item.kind in _NAMING else item for item in items]

    def retitled_deliveries(self, by_id: Mapping[str, RelayProgress]) -> dict[str, RelayProgress]:
        told = dict(by_id)
        for delivery, each in by_id.items():
            old = each.target_title
            if new := self._new_title(each.target_thread or each.receipt.target, old):
                update = {"target_title": new, "progress": _requoted(each.progress, old, new)}
                told[delivery] = each.model_copy(update=update)
        return told

    def sequels(self, by_id: Mapping[str, RelayProgress]) -> dict[str, str]:
        """By delivery, what a child has done since the run that its manager gave it."""
        children = {k: v.target_thread for k, v in by_id.items() if v.child and v.target_thread}
        self._sequels = {child: self._sequel(child) for child in children.values()}
        return {delivery: self._sequels[child] for delivery, child in children.items()}

    def host_of(self, thread: str | None) -> str:
        overview = self._overview
        known = overview and (overview.find(thread) or overview.foreign.find(thread))
        return known.host if known else LOCAL_HOST

    def project_of(self, thread: str | None, name: str = "") -> str | None:
        """A foreign thread may be known only by its project's `name`."""
        if (overview := self._overview) is None:
            return None
        if known := overview.find(thread) or overview.foreign.find(thread):
            return known.project
        named = [each.id for each in overview.projects.values() if each.name == name]
        return named[0] if len(named) == 1 else None

    def _retitled(self, item: Item) -> Item:
        match item:
            case RelayItem() if new := self._new_title(item.target_thread, item.target_title):
                return item.model_copy(update={"target_title": new})
            case MessageItem() | PostItem() if relayed := item.relayed:
                if new := self._new_title(relayed.source, relayed.title):
                    relayed = relayed.model_copy(update={"title": new})
                    return item.model_copy(update={"relayed": relayed})
            case ActionItem() if proposal := item.action.proposal:
                return self._retitled_proposal(item, proposal)
        return item

    def _retitled_proposal(self, item: ActionItem, proposal: Proposal) -> ActionItem:
        action, old = item.action, proposal.target_title
        if (new := self._new_title(proposal.target, old)) is None:
            is_unnamed = action.status == "open" and old.endswith(STARTED_ELSEWHERE)
            if is_unnamed and proposal.target and action.id not in self._read_for:
                self._read_for.add(action.id)
                self._link.spawn(self._read_title(proposal.target), self)
            return item
        again = proposal.asked_again and _requoted(proposal.asked_again, old, new)
        proposal = proposal.model_copy(update={"target_title": new, "asked_again": again})
        update = {"proposal": proposal, "title": _requoted(action.title, old, new)}
        return item.model_copy(update={"action": action.model_copy(update=update)})

    async def _read_title(self, locator: str) -> None:
        # The card keeps its stored title, and Allow says what is wrong with the thread.
        with suppress(TreadleError):
            request = ReadRelayThread(locator=locator, limit=1)
            page = await self._link.call(operations.RELAY_READ, request)
            if self._overview:
                self._overview.foreign.note_title(page.locator.thread, page.title)

    def _new_title(self, thread: str | None, stored: str | None) -> str | None:
        if thread is None:
            return None
        title = self._titles[thread] = self._title(thread)
        return None if title == stored else title

    def _title(self, thread: str) -> str | None:
        """Of a thread's id, or a foreign thread's locator."""
        if (overview := self._overview) is None:
            return None
        known = overview.find(thread) or overview.stand_in_for(thread)
        return overview.title_of(known) if known else overview.foreign.titles.get(thread)

    def _sequel(self, child: str) -> str:
        thread = self._overview.find(child) if self._overview else None
        has_more = thread and (thread.runs > 1 or (thread.runs and thread.status == "queued"))
        return _SEQUELS[thread.status] if thread and has_more else ""

    def _note_change(self) -> None:
        renamed = any(self._title(thread) != told for thread, told in self._titles.items())
        if renamed or any(self._sequel(child) != told for child, told in self._sequels.items()):
            self.changed.emit()


def _requoted(sentence: str, old: str, new: str) -> str:
    return sentence.replace(f"“{old}”", f"“{new}”")
