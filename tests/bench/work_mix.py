"""What agents say and do, made up from a seed: words as in a language, events as in real turns."""

import random
from itertools import accumulate, product

from treadle_engine.contracts import events
from treadle_engine.contracts.evidence import Change, ReportedDiff, Usage

_SYLLABLES = [consonant + vowel for consonant in "tnsrlkdm" for vowel in "aeiou"]
# By rank: the word at index n is used about 1/(n + 1) as often as the first.
WORDS = ["".join(parts) for length in (2, 3) for parts in product(_SYLLABLES, repeat=length)]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


class Author:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self._items = 0

    def words(self, least, most):
        count = self.random.randint(least, most)
        return " ".join(self.random.choices(WORDS, cum_weights=_WEIGHTS, k=count))

    def path(self):
        return f"src/{self.words(1, 1)}/{self.words(1, 1)}.py"

    def change(self):
        added, removed = self.random.randint(1, 60), self.random.randint(0, 20)
        counts = {"added": added, "removed": removed}
        return Change(path=self.path(), status="modified", binary=False, reported=True, **counts)

    def turn(self, items):
        """The events of a turn that shows that many items, the last of them its answer."""
        steps = (self._message, self._thought, self._command, self._read, self._edit)
        chosen = self.random.choices(steps, weights=(3, 2, 3, 3, 2), k=items - 1)
        for step in (*chosen, self._message):
            self._items += 1
            yield from step(f"item-{self._items}")
        tokens = self.random.randint(2000, 90_000)
        yield events.UsageUpdated(usage=Usage(input_tokens=tokens, output_tokens=tokens // 20))

    def _message(self, item):
        for _ in range(self.random.randint(2, 6)):
            text = f"{self.words(3, 10).capitalize()} `{self.words(1, 1)}` {self.words(1, 6)}."
            ending = self.random.choice((" ", " ", "\n\n"))
            yield events.TextAdded(item=item, channel="message", text=text + ending)

    def _thought(self, item):
        for _ in range(self.random.randint(1, 4)):
            yield events.TextAdded(item=item, channel="reasoning", text=f"{self.words(5, 15)}. ")

    def _command(self, item):
        command = f"pytest {self.path()}"
        yield events.ToolUpdated(
            item=item, tool="command", title=command, command=command, status="running"
        )
        for _ in range(self.random.randint(1, 3)):
            yield events.TextAdded(item=item, channel="output", text=f"{self.words(5, 20)}\n")
        yield events.ToolUpdated(item=item, status="completed", exit_code=0)

    def _read(self, item):
        path = self.path()
        yield events.ToolUpdated(
            item=item, tool="read", title=f"Read {path}", paths=[path], status="running"
        )
        yield events.ToolUpdated(item=item, status="completed")

    def _edit(self, item):
        path = self.path()
        patch = f"@@ -1 +1,2 @@\n-{self.words(3, 8)}\n+{self.words(3, 8)}\n+{self.words(3, 8)}\n"
        diff = ReportedDiff(path=path, patch=patch, added=2, removed=1)
        yield events.ToolUpdated(
            item=item, tool="edit", title=f"Edit {path}", paths=[path], status="running"
        )
        yield events.ToolUpdated(item=item, status="completed", diffs=[diff])
