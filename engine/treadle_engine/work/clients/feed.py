"""The part of the feed that a client sees."""

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.system import FeedEntry, FeedPage
from treadle_engine.store.feed import read_feed
from treadle_engine.store.tables import FEED
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.access import may_read

_OF_A_THREAD = ("thread", "narrative", "attachments", "jobs", "inbox")
_OF_AN_ADDRESS = ("clients", "mail")


def feed_for(db: Reader, actor: Actor, cursor: int | None) -> FeedPage:
    if actor.kind == "user" or cursor is None:
        return read_feed(db, cursor)
    of_its_threads = FEED.c.topic.in_(_OF_A_THREAD) & may_read(actor.id, FEED.c.id)
    of_itself = FEED.c.topic.in_(_OF_AN_ADDRESS) & (FEED.c.id == actor.id)
    wanted = FEED.c.cursor > cursor, of_its_threads | of_itself
    rows = db.all(FEED, *wanted, order=FEED.c.cursor, limit=limits.PAGE_ITEMS)
    entries = [FeedEntry(cursor=row.cursor, topic=row.topic, id=row.id) for row in rows]
    return FeedPage(items=entries, cursor=rows[-1].cursor if rows else cursor)
