"""Brings one item, or one match in it, into the story: loaded, unfolded and uncut."""

import re
from collections.abc import Callable
from typing import NamedTuple

from treadle.ui.narrative.documents import plain_text
from treadle.ui.narrative.recap_rows import RECAP
from treadle.ui.narrative.rows import Row
from treadle.ui.narrative.scroller import Mark, Place
from treadle.ui.narrative.story import Story
from treadle.ui.narrative.visits import Sought, Visit
from treadle_engine.contracts.narrative import Item

Tell = Callable[[Visit], Story]
_CONTEXT_PIXELS = 48
"""Of what was read before, above the recap."""


class Landing(NamedTuple):
    row: Row
    match: int | None = None
    """Which of the matches in that row."""


async def uncover(visit: Visit, sought: Sought, tell: Tell) -> Landing | None:
    """None when the thread has nothing to show, or the user has gone elsewhere meanwhile."""
    pages, reading = visit.pages, visit.reading
    position = await _load(visit, sought)
    if pages.is_seeking:
        return None
    story = _unfold(visit, sought, tell)
    position = story.positions.get(sought.item, position)
    matches = _matches(story, position, sought)
    item = _loaded(visit, sought.item)
    if len(matches) < sought.count and item and item.text and item.id not in reading.unabridged:
        await pages.show_whole(item.id)
        reading.unabridged.add(item.id)
        story = tell(visit)
        matches = _matches(story, position, sought)
    if matches:
        # Markdown hides some of its source, so the engine may count more than there are to see.
        return matches[min(sought.match, len(matches) - 1)]
    rows = _rows_of(story, position) or [row for row in story.rows if row.position > position]
    return Landing((rows or story.rows[-1:])[0]) if story.rows else None


async def open_at_unread(visit: Visit) -> None:
    pages, news = visit.pages, visit.reading.news
    if news is None or (position := news.first_position) is None:
        return
    pages.seek(position)
    visit.destination = Place((Mark(RECAP, position, _CONTEXT_PIXELS),), following=False)
    await pages.step()


def _loaded(visit: Visit, item_id: str) -> Item | None:
    return next((item for item in visit.pages.items if item.id == item_id), None)


async def _load(visit: Visit, sought: Sought) -> int:
    pages = visit.pages
    if (item := _loaded(visit, sought.item)) and not pages.is_seeking:
        return item.position
    position = sought.position or (await pages.whole_item(sought.item)).position
    pages.seek(position)
    await pages.step()
    return position


def _unfold(visit: Visit, sought: Sought, tell: Tell) -> Story:
    """What was opened for the match before closes again, so that finding leaves no litter."""
    folds = visit.reading.folds
    for earlier in visit.unfolded:
        folds.pop(earlier, None)
    opened = []
    story = tell(visit)
    while (key := story.hidden.get(sought.item)) and key not in opened:
        folds[key] = True
        opened.append(key)
        story = tell(visit)
    if any(row.fold and row.fold.open and row.key == sought.item for row in story.rows):
        folds[sought.item] = True
        opened.append(sought.item)
        story = tell(visit)
    visit.unfolded = set(opened) if sought.text else set()
    return story


def _rows_of(story: Story, position: int) -> list[Row]:
    return [row for row in story.rows if row.position == position and not row.decoration]


def _matches(story: Story, position: int, sought: Sought) -> list[Landing]:
    if not sought.text:
        return []
    pattern = re.compile(re.escape(sought.text), re.IGNORECASE)
    matches = [
        Landing(row, number)
        for row in _rows_of(story, position)
        for number in range(len(pattern.findall(plain_text(row.body))))
    ]
    # The line that opens a call repeats the command inside it.
    inside = [match for match in matches if not match.row.fold]
    return inside if len(inside) >= sought.count else matches
