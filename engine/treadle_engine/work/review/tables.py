"""The rows of review marks and comments."""

from typing import Literal, NamedTuple

from treadle_engine.store.table import Table


class MarkRow(NamedTuple):
    id: str
    tree: str


class CommentRow(NamedTuple):
    ordinal: int
    id: str
    thread: str
    path: str
    side: Literal["old", "new"]
    line: int
    quote: str
    text: str


MARKS = Table("review_marks", MarkRow)
COMMENTS = Table("comments", CommentRow)
