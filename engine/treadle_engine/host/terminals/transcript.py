"""The latest output of one terminal, addressed by characters since its start."""

import codecs

from treadle_engine.contracts import limits
from treadle_engine.contracts.terminals import TerminalOutput

READ_CHARS = 16 * 1024


class Transcript:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._kept = ""
        self._given = 0
        self.end = 0
        self.exit_code: int | None = None

    @property
    def unread(self) -> int:
        """How far the furthest reader is behind."""
        return self.end - self._given

    def add(self, data: bytes, *, final: bool = False) -> None:
        text = self._decoder.decode(data, final)
        self._kept = (self._kept + text)[-limits.TERMINAL_KEPT_CHARS :]
        self.end += len(text)

    def finish(self, exit_code: int) -> None:
        self.add(b"", final=True)
        self.exit_code = exit_code

    def has_news(self, offset: int) -> bool:
        return offset < self.end or self.exit_code is not None

    def read(self, offset: int) -> TerminalOutput:
        first = self.end - len(self._kept)
        start = min(max(offset, first), self.end)
        replayed = start < self._given
        stop = min(start + READ_CHARS, self._given if replayed else self.end)
        self._given = max(self._given, stop)
        return TerminalOutput(
            text=self._kept[start - first : stop - first],
            offset=stop,
            skipped=offset < first,
            replayed=replayed,
            exit_code=self.exit_code if stop == self.end else None,
        )
