"""Which commands were begun, and which messages were taken. Only ids: arguments may hold keys."""

import sqlite3
from collections.abc import Iterable

_MESSAGES_KEPT = 10_000


class Journal:
    def __init__(self, records: sqlite3.Connection) -> None:
        self._records = records
        self._begun = {row[0] for row in records.execute("SELECT id FROM commands")}
        self._settled: list[str] = []

    @property
    def begun(self) -> frozenset[str]:
        return frozenset(self._begun)

    def record(self, command: str, message: str | None) -> None:
        """It is on the disk when this returns."""
        with self._records as records:
            records.executemany("DELETE FROM commands WHERE id = ?", zip(self._settled))
            records.execute("INSERT INTO commands VALUES (?)", (command,))
            if message is not None:
                row = records.execute(
                    "INSERT INTO messages VALUES (NULL, ?, ?)", (message, command)
                )
                oldest = (row.lastrowid or 0) - _MESSAGES_KEPT
                records.execute("DELETE FROM messages WHERE position <= ?", (oldest,))
        self._settled.clear()
        self._begun.add(command)

    def forget(self, commands: Iterable[str]) -> None:
        """They are never sent again. Their rows go with the next write."""
        settled = self._begun.intersection(commands)
        self._begun -= settled
        self._settled += settled

    def note_refusal(self, command: str) -> None:
        """The agent did not get that command's message."""
        with self._records as records:
            records.execute("DELETE FROM messages WHERE command = ?", (command,))

    def took(self, message: str) -> bool:
        found = self._records.execute("SELECT 1 FROM messages WHERE id = ?", (message,))
        return bool(found.fetchall())
