"""Threads by id, and grouped as the window asks for them, so that no change looks at them all."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, ValuesView

from treadle_engine.contracts.threads import Thread


class ThreadIndex(Mapping[str, Thread]):
    def __init__(self) -> None:
        self._by_id: dict[str, Thread] = {}
        self._by_use: dict[str, list[tuple[float, str]]] = defaultdict(list)
        """By project, the last used at the end."""
        self._in_project = _Groups(lambda each: each.project)
        self._under = _Groups(above)
        self._stand_ins = _Groups(lambda each: each.foreign and each.project)
        self._standing_for = _Groups(lambda each: each.foreign)
        self._marked = _Groups(lambda each: _is_marked(each) and each.project)
        self._unread = _Groups(lambda each: each.unread)
        self._working = _Groups(lambda each: each.status == "working")
        self._groups = [each for each in vars(self).values() if isinstance(each, _Groups)]

    def __getitem__(self, thread_id: str) -> Thread:
        return self._by_id[thread_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)

    def values(self) -> ValuesView[Thread]:
        return self._by_id.values()

    def put(self, thread: Thread) -> None:
        self._replace(self._by_id.get(thread.id), thread)
        self._by_id[thread.id] = thread

    def discard(self, thread_id: str) -> None:
        self._replace(self._by_id.pop(thread_id, None), None)

    def in_project(self, project: str) -> Collection[Thread]:
        return self._in_project[project]

    def last_used_first(self, project: str) -> Iterator[Thread]:
        return (self._by_id[thread_id] for _, thread_id in reversed(self._by_use[project]))

    def under(self, thread_id: str) -> Collection[Thread]:
        """Its children and its side chats."""
        return self._under[thread_id]

    def stand_ins(self, project: str) -> Collection[Thread]:
        return self._stand_ins[project]

    def standing_for(self, locator: str) -> Thread | None:
        return next(iter(self._standing_for[locator]), None)

    def marked(self, project: str) -> Collection[Thread]:
        """Those that are busy, failed, unread, pinned or in conflict."""
        return self._marked[project]

    @property
    def unread(self) -> Collection[Thread]:
        return self._unread[True]

    @property
    def working(self) -> Collection[Thread]:
        return self._working[True]

    def _replace(self, old: Thread | None, new: Thread | None) -> None:
        for groups in self._groups:
            groups.replace(old, new)
        if old:
            by_use = self._by_use[old.project]
            del by_use[bisect_left(by_use, last_use(old))]
        if new:
            insort(self._by_use[new.project], last_use(new))


class _Groups:
    """A thread whose key is false is in no group. One whose key stays keeps its place."""

    def __init__(self, key_of: Callable[[Thread], object]) -> None:
        self._key_of = key_of
        self._members: dict[object, dict[str, Thread]] = {}

    def __getitem__(self, key: object) -> Collection[Thread]:
        return self._members.get(key, {}).values()

    def replace(self, old: Thread | None, new: Thread | None) -> None:
        left, joined = old and self._key_of(old), new and self._key_of(new)
        if old and left and left != joined:
            del self._members[left][old.id]
            if not self._members[left]:
                del self._members[left]
        if new and joined:
            self._members.setdefault(joined, {})[new.id] = new


def above(thread: Thread) -> str:
    """The thread that it is listed under, if any."""
    return (thread.source if thread.side_chat else thread.parent) or ""


def latest(threads: Iterable[Thread]) -> Thread | None:
    return max(threads, key=last_use, default=None)


def _is_marked(thread: Thread) -> bool:
    return thread.status != "idle" or thread.unread or thread.pinned or thread.collides


def last_use(thread: Thread) -> tuple[float, str]:
    # Comparing two parsed times asks each for its zone's offset, which is slow.
    return thread.updated_at.timestamp(), thread.id
