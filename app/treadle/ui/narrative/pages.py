"""A bounded window onto one thread's items, kept in step with the engine."""

from collections.abc import Sequence
from typing import Literal

from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.narrative import (
    EvidenceItem,
    Item,
    MessageItem,
    NarrativePage,
    ReadItem,
    ReadSince,
    ReadThread,
)

PAGE_ITEMS = 100
_TEXT_CHARS = 48_000
_END_CHARS = 8_000
TRIM_ABOVE_ITEMS = 600
_PAGES_TO_FINISH_A_RUN = 4

Target = int | Literal["latest"]


class Pages:
    """`step` makes one of the reads that were asked for. Only one step may run at a time."""

    def __init__(self, link: EngineLink, thread: str) -> None:
        self._link = link
        self.thread = thread
        self.items: list[Item] = []
        self.has_older = False
        self.has_newer = False
        self.latest_position = 0
        self.focus: Target = "latest"
        """Where the user is."""
        self.changed: Sequence[Item] | None = None
        """All that the last step changed, if it only caught up."""
        self._version = 0
        self._stale = False
        self._target: Target | None = "latest"
        self._wants_older = False
        self._wants_newer = False
        self._whole: set[str] = set()

    @property
    def is_seeking(self) -> bool:
        """The items are about to be replaced by those of another place."""
        return self._target is not None

    def covers(self, position: int) -> bool:
        is_before = self.has_older and position < self.items[0].position
        is_after = self.has_newer and position > self.items[-1].position
        return not (is_before or is_after)

    def seek(self, target: Target) -> None:
        self._target = target

    def note_change(self) -> None:
        self._stale = True

    def want(self, *, older: bool, newer: bool) -> bool:
        """Returns whether there is such a page to read."""
        self._wants_older = older and self.has_older
        self._wants_newer = newer and self.has_newer
        return self._wants_older or self._wants_newer

    def trim(self, first: int, last: int) -> bool:
        """Once there are many items, drop those outside these positions."""
        if len(self.items) <= TRIM_ABOVE_ITEMS:
            return False
        kept = [item for item in self.items if first <= item.position <= last]
        if not kept or len(self.items) - len(kept) < PAGE_ITEMS:
            return False
        self.has_older |= kept[0] is not self.items[0]
        self.has_newer |= kept[-1] is not self.items[-1]
        self.items = kept
        self._whole &= {item.id for item in kept}
        return True

    async def whole_item(self, item: str) -> Item:
        request = ReadItem(thread=self.thread, item=item)
        return (await self._link.call(operations.THREAD_ITEM, request)).item

    async def show_whole(self, item: str) -> None:
        self._whole.add(item)
        self._merge([await self.whole_item(item)])

    async def step(self) -> bool:
        """Returns False when there was nothing to read."""
        self.changed = None
        if self._target is not None:
            await self._open(self._target)
        elif self._wants_newer:
            self._wants_newer = False
            edge = self.items[-1]
            newer, has_newer = await self._read_newer(edge.position)
            if self.items[-1].id == edge.id:
                self.items, self.has_newer = self.items + newer, has_newer
        elif self._wants_older:
            self._wants_older = False
            edge = self.items[0]
            older, has_older, _ = await self._read_older(edge.position)
            if self.items[0].id == edge.id:
                self.items, self.has_older = older + self.items, has_older
        elif self._stale:
            await self._catch_up()
        else:
            return False
        if self.items:
            self.latest_position = max(self.latest_position, self.items[-1].position)
        return True

    async def _open(self, target: Target) -> None:
        before = None if target == "latest" else target + 1
        items, has_older, version = await self._read_older(before)
        has_newer = False
        if target != "latest":
            newer, has_newer = await self._read_newer(target)
            items += newer
        items = await self._with_whole_texts(items)
        if self._target == target:
            self._target = None
        self.items, self.has_older, self.has_newer = items, has_older, has_newer
        self._version = version
        self._wants_older = self._wants_newer = False

    async def _catch_up(self) -> None:
        self._stale = False
        request = ReadSince(
            thread=self.thread, since=self._version, max_text=_TEXT_CHARS, max_end=_END_CHARS
        )
        changes = await self._link.call(operations.THREAD_READ_SINCE, request)
        if not changes.more:
            self._merge(await self._with_whole_texts(changes.items))
            self._version, self.changed = changes.version, changes.items
        elif self._target is None:
            # Far behind, so reading the user's surroundings again is quicker than every change.
            self._target = self.focus

    async def _with_whole_texts(self, items: Sequence[Item]) -> list[Item]:
        return [
            await self.whole_item(item.id) if item.id in self._whole else item for item in items
        ]

    def _merge(self, changed: Sequence[Item]) -> None:
        known = {item.id: item for item in self.items}
        for item in changed:
            self.latest_position = max(self.latest_position, item.position)
            is_outdated = item.id in known and item.version < known[item.id].version
            if self.covers(item.position) and not is_outdated:
                known[item.id] = item
        self.items = sorted(known.values(), key=lambda item: item.position)

    # A run folds only when it is wholly loaded, so a read ends between runs where it can.

    async def _read_older(self, before: int | None) -> tuple[list[Item], bool, int]:
        items: list[Item] = []
        versions = []
        for _ in range(_PAGES_TO_FINISH_A_RUN):
            page = await self._read(before=before)
            versions.append(page.version)
            items = page.items + items
            if page.next_cursor is None:
                return items, False, versions[0]
            if starts := [index for index, item in enumerate(items) if _starts_a_run(item)]:
                return items[starts[0] :], True, versions[0]
            before = items[0].position
        return items, True, versions[0]

    async def _read_newer(self, after: int) -> tuple[list[Item], bool]:
        items: list[Item] = []
        for _ in range(_PAGES_TO_FINISH_A_RUN):
            page = await self._read(after=after)
            items += page.items
            if not page.has_newer:
                return items, False
            if ends := [i for i, item in enumerate(items) if isinstance(item, EvidenceItem)]:
                return items[: ends[-1] + 1], True
            after = items[-1].position
        return items, True

    async def _read(self, *, before: int | None = None, after: int | None = None) -> NarrativePage:
        request = ReadThread(
            thread=self.thread,
            before=before,
            after=after,
            queued=False,
            limit=PAGE_ITEMS,
            max_text=_TEXT_CHARS,
            max_end=_END_CHARS,
        )
        return await self._link.call(operations.THREAD_READ, request)


def _starts_a_run(item: Item) -> bool:
    return isinstance(item, MessageItem) and item.role == "user" and not item.steer
