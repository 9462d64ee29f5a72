"""Pages of a table, by ordinal."""

from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.table import RowT, Table
from treadle_engine.store.transaction import Condition, Reader

_CURSOR_DIGITS = 18


def parse_cursor(cursor: str) -> int:
    if not cursor.isdecimal() or len(cursor) > _CURSOR_DIGITS:
        message = "That cursor is not valid. Pass `next_cursor` from the page before."
        raise TreadleError(Code.INVALID, message)
    return int(cursor)


def page_of_rows(
    db: Reader,
    table: Table[RowT],
    request: PageRequest,
    *conditions: Condition,
    newest_first: bool = False,
) -> tuple[list[RowT], str | None]:
    """The rows, and the cursor of the next page."""
    ordinal = table.c.ordinal
    if request.cursor:
        last = parse_cursor(request.cursor)
        conditions += (ordinal < last if newest_first else ordinal > last,)
    order = ordinal.desc() if newest_first else ordinal
    rows = db.all(table, *conditions, order=order, limit=request.limit + 1)
    page = rows[: request.limit]
    return page, str(page[-1]._asdict()["ordinal"]) if len(rows) > len(page) else None


def slice_of_list(length: int, request: PageRequest) -> tuple[slice, str | None]:
    """The same for a list that is already in memory."""
    start = parse_cursor(request.cursor) if request.cursor else 0
    end = start + request.limit
    return slice(start, end), str(end) if end < length else None
