"""How a record in rows.py says what its table and its columns are."""

from collections.abc import Sequence
from typing import NamedTuple, get_args


class Column(NamedTuple):
    comment: str
    refers_to: str | None = None  # As `symbols.id`.
    key: bool = False
    internal: bool = False  # Its name in SQL begins with `_`, which a field's cannot.


class StoredColumn(NamedTuple):
    name: str  # In SQL.
    holds: type
    column: Column


class StoredTable(NamedTuple):
    name: str
    row: type
    indexes: Sequence[str]  # Each has its columns, separated by spaces.

    @property
    def comment(self) -> str:
        return self.row.__doc__ or ""

    def fields(self) -> list[StoredColumn]:
        fields = []
        for name, annotation in self.row.__annotations__.items():
            declared, column = get_args(annotation)
            holds, *_ = get_args(declared) or [declared]  # `int` of `int | None`.
            fields.append(StoredColumn(name=f"_{name}" if column.internal else name, holds=holds, column=column))
        return fields
