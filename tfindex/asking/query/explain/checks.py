"""Reads the checks that a paste points to."""

from typing import NamedTuple

from tfindex.asking.query.explain.paste import Error
from tfindex.asking.query.reader import Reader
from tfindex.common.format import stem_of
from tfindex.common.kernels import ANY_OP

LOG = "log"  # In the place of an error's kind.


class StoredCheck(NamedTuple):
    """A check. Of one in a file that is absent, only the first three fields are known."""

    id: int
    path: str
    error: str | None
    symbol_id: int = 0
    function: str = ""
    line: int = 0
    end_line: int = 0
    condition: str | None = None
    message: str | None = None
    template: str | None = None
    only_when: str | None = None

    @property
    def is_absent(self) -> bool:
        return self.id < 0


def checks_where(reader: Reader, test: str, *values: object, table: str = "checks") -> list[StoredCheck]:
    """`table` may also be `log_lines`."""
    rows = reader.rows(
        f"""
        SELECT checks.id, checks.path, {"error" if table == "checks" else repr(LOG)}, symbol_id, qualified_name,
               checks.line, checks.end_line, condition, message, _template, only_when
        FROM {table} AS checks JOIN symbols ON symbols.id = symbol_id WHERE {test}
        """,
        *values,
    )
    return list(map(StoredCheck._make, rows))


def ops_reaching(reader: Reader, check: StoredCheck) -> list[str]:
    """The atlas tells only which reach its file."""
    return reader.column(
        """
        SELECT op FROM op_checks WHERE check_id = ?
        UNION SELECT op FROM _atlas_op_files WHERE path = ? AND op != ?
        """,
        check.id,
        check.path,
        ANY_OP,
    )


def files_called(reader: Reader, name: str | None, error: Error) -> list[str]:
    likeliest = "lite" if "tensorflow/lite/" in error.whole else "tf2xla" if error.is_compiled else "core"
    return reader.column(
        """
        SELECT path FROM (SELECT path FROM files WHERE _stem = ?1
                          UNION ALL SELECT path FROM _atlas_files WHERE stem = ?1)
        WHERE path GLOB '*/' || ?2 ORDER BY path NOT GLOB ?3
        """,
        stem_of(name or ""),
        name,
        f"*/{likeliest}/*",
    )
