"""The SQLAlchemy schema, made from the records in common/rows.py, and the views that the migrations add."""

from typing import Any, NamedTuple

from sqlalchemy import Column, Float, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text

from tfindex.common import columns
from tfindex.common.rows import TABLES, ColumnRow

SQL_TYPES: dict[type, Any] = {str: Text, int: Integer, bool: Integer, float: Float, bytes: LargeBinary}


def _column(field: columns.StoredColumn) -> Column[Any]:
    declared = field.column
    references = [ForeignKey(declared.refers_to)] if declared.refers_to else []
    return Column(field.name, SQL_TYPES[field.holds], *references, comment=declared.comment, primary_key=declared.key)


def _index(table: str, keys: list[str]) -> Index:
    return Index(f"_by_{table.lstrip('_')}_{keys[0].lstrip('_')}", *keys)


def _metadata() -> MetaData:
    made = MetaData()
    for table in TABLES.values():
        indexes = [_index(table.name, keys.split()) for keys in table.indexes]
        Table(table.name, made, *map(_column, table.fields()), *indexes, comment=table.comment)
    return made


metadata = _metadata()


class View(NamedTuple):
    comment: str
    columns: dict[str, str]


# SQLAlchemy has no form for these. The migrations hold their SQL.
VIEWS = {
    "api_ops": View(
        "The ops that each public name may run.",
        {
            "name": "The public name.",
            "op": "The op's name.",
            "rank": "1 is the op that does the work.",
            "inferred": "1 if it is implied by an operator such as `*`, or reached through an abstract method.",
            "usual": "0 if only other arguments than the defaults, or sparse or ragged tensors, lead to it.",
            "works": "1 if this one op does the name's work. A composite, such as a layer, has no such op.",
            "observed": "1 if a run of this layer, loss, optimizer or activation showed the op; 0 if it is only read.",
        },
    ),
    "refs": View(
        "Every use of a name that leads to a symbol. Locals, parameters and C++ namespaces are left out.",
        {
            "symbol_id": "What it means: the definition if that is indexed, else the declaration.",
            "path": "The file of the use.",
            "line": "Its line, counted from 1.",
            "col": "Where the name starts, in characters counted from 1.",
            "role": "`call`, `type`, `base`, `import`, `write` or `use`.",
            "owner_id": "The symbol in which the use stands; NULL outside any, in C++.",
            "certain": "0 if the link rests on the name alone, or is one of several overloads or `#if` branches.",
        },
    ),
}
FULL_TEXT_TABLES = ("_topic_words", "_check_words")


def comments() -> list[ColumnRow]:
    """Every public relation, each followed by its public columns."""
    tables = {
        table.name: View(table.comment, {field.name: field.column.comment for field in table.fields()})
        for table in TABLES.values()
        if not table.name.startswith("_")
    }
    rows = []
    for relation, described in (tables | VIEWS).items():
        rows.append(ColumnRow(relation, None, described.comment))
        rows += [
            ColumnRow(relation, name, text) for name, text in described.columns.items() if not name.startswith("_")
        ]
    return rows
