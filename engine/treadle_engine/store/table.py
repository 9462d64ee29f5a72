"""A table whose rows come back as a typed tuple."""

from typing import Any, Generic, NamedTuple, TypeVar

import sqlalchemy as sql

RowT = TypeVar("RowT", bound=NamedTuple)


class Table(Generic[RowT]):
    """Statements by key are built once, since building one costs more than running it."""

    def __init__(self, name: str, row: type[RowT], key: tuple[str, ...] = ("id",)) -> None:
        self.name = name
        self.row = row
        self.sql = sql.table(name, *(sql.column(field) for field in row._fields))
        self.c = self.sql.c
        self._key_names = [f"key_{field}" for field in key]
        by_key = [self.c[field] == sql.bindparam(f"key_{field}") for field in key]
        self.insert = sql.insert(self.sql)
        self.select = sql.select(self.sql)
        self.select_by_key = self.select.where(*by_key)
        self.update_by_key = sql.update(self.sql).where(*by_key)

    def key_values(self, key: tuple[object, ...]) -> dict[str, Any]:
        return dict(zip(self._key_names, key, strict=True))
