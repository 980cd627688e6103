"""Follows each old public name to the name that this installation has for it."""

from collections.abc import Iterator

from tfindex.common.porting.facts import early_renames
from tfindex.common.rows import ArgumentRenameRow, RenameRow
from tfindex.making.link.python.program import PythonProgram

MAX_CHAIN = 5


def rename_rows(program: PythonProgram, public: set[str]) -> Iterator[RenameRow]:
    table = early_renames()
    for file in sorted(program.files, key=lambda file: file.path, reverse=True):  # The manual table wins.
        if "/tools/compatibility/" in file.path:
            table |= file.facts.renames
    for old, new in sorted(table.items()):
        for _ in range(MAX_CHAIN):
            new = new if new in public else table.get(new, new)
        if new != old:
            yield RenameRow(old, new, new in public, old.rpartition(".")[2].lower())


def argument_rename_rows(program: PythonProgram) -> Iterator[ArgumentRenameRow]:
    for file in program.files:
        for function, renames in file.facts.argument_renames.items() if file.path.endswith("/tf_upgrade_v2.py") else ():
            yield from (ArgumentRenameRow(function, old, new) for old, new in renames.items())
