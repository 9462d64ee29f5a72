"""Searching threads and file names, and exporting a thread."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import AbsolutePath, Model, Mutation, PageRequest, Ref, Request


class Search(PageRequest):
    query: str = Field(max_length=limits.QUERY_CHARS)
    """Any text. Every word must occur, the last perhaps unfinished. Quotes hold a phrase."""
    project: Ref | None = None


class SearchHit(Model):
    project: str
    thread: str
    title: str
    archived: bool
    item: str | None
    """None when the thread's title matched."""
    kind: str
    """The item's kind, or `title`."""
    snippet: str
    marks: list[tuple[int, int]]
    """Where the matches start and end in the snippet, in code points."""
    at: datetime


class FindInThread(Request):
    thread: Ref
    text: str = Field(min_length=1, max_length=limits.QUERY_CHARS)
    """Found as it stands, in any case, in an item's text, command, title, paths or steps."""


class Found(Model):
    item: str
    position: int
    count: int
    offset: int | None
    """Of the first match in the item's text. None when only its other fields match, or only
    its Markdown as it is shown."""


class FoundInThread(Model):
    items: list[Found]
    """Oldest first."""
    more: bool
    """There are older matches than these."""


class FindFiles(Request):
    thread: Ref
    query: str = Field(default="", max_length=limits.QUERY_CHARS)
    limit: int = Field(default=20, ge=1, le=limits.PAGE_ITEMS)


class FoundFiles(Model):
    items: list[str]
    """Relative to the workspace, best match first. A folder ends with a slash."""


class ExportThread(Mutation):
    """Without a `path` it changes nothing, and uses up no key."""

    thread: Ref
    format: Literal["markdown", "json"] = "markdown"
    path: AbsolutePath | None = None
    """Write it to this file, and leave it out of the reply."""
    overwrite: bool = False


class Export(Model):
    format: Literal["markdown", "json"]
    path: str | None
    text: str | None
