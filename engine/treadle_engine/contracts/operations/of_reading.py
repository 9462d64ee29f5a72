"""The operations of reading, searching and exporting."""

from treadle_engine.contracts import attention, search, threads
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Mutation, Page, PageRequest
from treadle_engine.contracts.operations.registry import declare

THREAD_NEWS = declare(
    "thread.news",
    threads.ShowThread,
    attention.News,
    Needs.USER,
    "Say what happened since the user last looked.",
)
THREAD_MARK_READ = declare(
    "thread.mark_read", attention.MarkRead, Done, Needs.USER, "Note how far the user has read."
)
THREAD_MARK_UNREAD = declare(
    "thread.mark_unread",
    threads.ChangeThread,
    Done,
    Needs.USER,
    "Make the last run unread again.",
)
THREAD_SEARCH = declare(
    "thread.search",
    search.Search,
    Page[search.SearchHit],
    Needs.ANYONE,
    "Search all threads by words, newest first.",
)
THREAD_FIND = declare(
    "thread.find",
    search.FindInThread,
    search.FoundInThread,
    Needs.OBSERVER,
    "Find an exact text in one thread.",
)
THREAD_FILES = declare(
    "thread.files",
    search.FindFiles,
    search.FoundFiles,
    Needs.PARTICIPANT,
    "Find files by name in a thread's workspace.",
)
THREAD_EXPORT = declare(
    "thread.export",
    search.ExportThread,
    search.Export,
    Needs.OBSERVER,
    "Write a thread out as Markdown or JSON.",
)
NEED_LIST = declare(
    "need.list",
    PageRequest,
    Page[attention.Need],
    Needs.USER,
    "List all that waits for the user, oldest first.",
)
NOTICE_LIST = declare(
    "notice.list",
    PageRequest,
    Page[attention.Notice],
    Needs.USER,
    "List the user's unread notices, newest first.",
)
NOTICE_TAKE = declare(
    "notice.take",
    Mutation,
    Page[attention.Notice],
    Needs.USER,
    "Take the notices that are still to be announced. Each is given out once.",
)
