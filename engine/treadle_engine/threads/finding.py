"""Finding an exact text in one thread. It reads the whole thread, and so can take long."""

import json
import re

from treadle_engine.contracts import limits
from treadle_engine.contracts.search import Found, FoundInThread
from treadle_engine.store.tables import ITEMS, ItemRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.items import QUEUE_POSITION, read_fields, read_text
from treadle_engine.threads.search_index import labels_of
from treadle_engine.threads.wording import without_markup

_NEWEST_FIRST = f"thread = ? AND position < {QUEUE_POSITION} ORDER BY position DESC"


def find_in_thread(db: Reader, thread: str, text: str) -> FoundInThread:
    pattern = re.compile(re.escape(text), re.IGNORECASE)
    # Fields are stored as JSON, and are parsed only where the text shows in that spelling.
    in_json = re.compile(re.escape(json.dumps(text, ensure_ascii=False)[1:-1]), re.IGNORECASE)
    longest_word = re.compile(max(re.findall(r"\w*", text), key=len), re.IGNORECASE)
    found: list[Found] = []
    for item in db.plain_stream(ITEMS, _NEWEST_FIRST, thread):
        whole, count, offset = read_text(db, item), 0, None
        if first := pattern.search(whole):
            count, offset = len(pattern.findall(whole)), first.start()
        elif item.kind == "message" and _may_show(whole, longest_word) and _is_markdown(item):
            count = len(pattern.findall(without_markup(whole)))
        if in_json.search(item.fields):
            count += len(pattern.findall("\n".join(labels_of(item.kind, read_fields(item)))))
        if count and len(found) == limits.FOUND_ITEMS:
            return FoundInThread(items=found[::-1], more=True)
        if count:
            found.append(Found(item=item.id, position=item.position, count=count, offset=offset))
    return FoundInThread(items=found[::-1], more=False)


def _is_markdown(message: ItemRow) -> bool:
    return read_fields(message).get("role") == "agent"


def _may_show(markdown: str, word: re.Pattern[str]) -> bool:
    """A quick look that spares most messages the slow removal of their markup."""
    unmarked = markdown.replace("`", "").replace("*", "").replace("~", "")
    return "](" in markdown or bool(word.search(unmarked))
