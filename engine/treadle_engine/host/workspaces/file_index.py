"""Finds a workspace's files by a loose match of their paths. All of this blocks."""

import heapq
import re
from collections.abc import Iterable


class FileIndex:
    def __init__(self, paths: Iterable[bytes]) -> None:
        files = {path.decode(errors="replace") for path in paths}
        folders: set[str] = set()
        for path in files:
            while (path := path.rpartition("/")[0]) and f"{path}/" not in folders:
                folders.add(f"{path}/")
        self._entries = [(path.casefold(), path) for path in files | folders]

    def find(self, query: str, limit: int) -> list[str]:
        """Paths that hold the query's characters in order, best first."""
        wanted = "".join(query.casefold().removeprefix("./").split())
        # Possessive, so that a path which does not match is read only once.
        loose = re.compile("".join(f"[^{char}]*+{char}" for char in map(re.escape, wanted)))
        ranked = (
            (_rank(folded, wanted, loose), folded.count("/", 0, -1), len(path), path)
            for folded, path in self._entries
            if loose.match(folded)
        )
        return [path for *_, path in heapq.nsmallest(limit, ranked)]


def _rank(path: str, wanted: str, loose: re.Pattern[str]) -> int:
    name = path[path.rfind("/", 0, -1) + 1 :]
    if not wanted:
        return name.startswith(".")
    if wanted in (name, name.removesuffix("/"), name.partition(".")[0]):
        return 0
    if name.startswith(wanted) or path.startswith(wanted):
        return 1
    if wanted in name:
        return 2
    if wanted in path:
        return 3
    return 4 if loose.match(name) else 5
