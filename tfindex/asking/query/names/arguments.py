"""An argument is a name too: finds the public functions and classes that take it."""

import re

from tfindex.asking.query.answers import Symbol
from tfindex.asking.query.docstrings import argument_paragraph
from tfindex.asking.query.reader import Reader

MAX_TAKERS = 40


def functions_with_argument(reader: Reader, argument: str) -> list[Symbol]:
    """The best known first, where a method is as well known as its class. Each summary is the argument's paragraph."""
    if not argument.isidentifier():
        return []
    rows = reader.rows(
        """
        SELECT own.name, signature, text FROM api_names AS own JOIN symbols ON id = own.symbol_id
             LEFT JOIN docstrings USING (symbol_id)
             LEFT JOIN api_names AS owner
                    ON owner.name = substr(own.name, 1, length(own.name) - length(own._tail) - 1)
                   AND owner.kind = 'class'
        WHERE own.canonical AND own._tail != '__init__' AND instr(signature, ?)
        ORDER BY own._preference >= 20, own._mentions + coalesce(owner._mentions, 0) DESC, own._preference, own.name
        """,
        argument,
    )
    is_parameter = re.compile(rf"(?:\(|, ){re.escape(argument)}[=:,)]").search
    takers = []
    for name, _, docstring in [row for row in rows if is_parameter(row[1])][:MAX_TAKERS]:
        takers.append(symbol := reader.public_symbol(name))
        symbol.summary = argument_paragraph(docstring or "", argument)
    return sorted(takers, key=lambda taker: not taker.summary)
