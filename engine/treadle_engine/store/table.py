"""A table whose rows come back as a typed tuple."""

from collections.abc import Iterable
from functools import cache
from typing import Generic, NamedTuple, TypeVar

import sqlalchemy as sql

RowT = TypeVar("RowT", bound=NamedTuple)


def one_of(words: Iterable[str]) -> str:
    """`IN (...)` for plain SQL, of words that the code itself has fixed."""
    return f"IN ({', '.join(map(repr, sorted(words)))})"


class Table(Generic[RowT]):
    """Statements about one row are plain SQL, which runs ten times as fast as a composed one."""

    def __init__(self, name: str, row: type[RowT], key: tuple[str, ...] = ("id",)) -> None:
        self.name = name
        self.row = row
        self.sql = sql.table(name, *(sql.column(field) for field in row._fields))
        self.c = self.sql.c
        self.select = sql.select(self.sql)
        self.columns = self._each("`{}`", row._fields)
        """For plain SQL that selects whole rows."""
        self._by_key = self._each("`{}` = ?", key, " AND ")
        self.select_by_key = f"SELECT {self.columns} FROM {name} WHERE {self._by_key}"
        self.insert = cache(self._insert)
        self.update_by_key = cache(self._update_by_key)

    def _insert(self, columns: tuple[str, ...]) -> str:
        names, places = self._each("`{}`", columns), self._each("?", columns)
        return f"INSERT INTO {self.name} ({names}) VALUES ({places})"

    def _update_by_key(self, columns: tuple[str, ...]) -> str:
        return f"UPDATE {self.name} SET {self._each('`{}` = ?', columns)} WHERE {self._by_key}"

    def _each(self, form: str, columns: tuple[str, ...], joint: str = ", ") -> str:
        if not columns or not set(columns) <= set(self.row._fields):
            raise ValueError(f"{columns} are not columns of {self.name}")
        return joint.join(form.format(column) for column in columns)
