"""Finds the kernels that are registered for a dtype, and raise an error for it whatever the values are."""

import re
from collections.abc import Iterator

from tfindex.common import dtypes
from tfindex.common.kernels import REPLACED_IN_GRAPHS
from tfindex.common.rows import KernelRefusalRow, KernelRow
from tfindex.making.extract.facts import ErrorSite
from tfindex.making.link.checks import check_row
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.implementations import Implementation
from tfindex.making.link.cpp.program import CppProgram, last_name

# They hold the place of an op that only a rewrite makes runnable. The runtime names them, so no sources are needed.
STAND_INS = ("NoOp", "RaiseError", "MklDummyOp", *REPLACED_IN_GRAPHS)
NOT_THIS_DTYPE = re.compile(r"[\w.>()-]*dtype(?:_|\(\))? != (DT_\w+)")
MAX_HEAD_LINES = 2  # Of a function that has nothing but its check.


def refusal_rows(program: CppProgram, kernel: KernelRow, found: Implementation) -> Iterator[KernelRefusalRow]:
    for function in _first_to_run(program, found):
        position = function.id - program.first_ids[function.path]
        for check in program.facts[function.path].checks:
            if check.owner == position and not check.when:
                for dtype in _refused(check, function):
                    message = check_row(0, check, function.id, function.path).message
                    yield KernelRefusalRow(kernel.id, dtype, message, function.path, check.line)
                    if dtype is None:
                        return
    if (kernel.class_name or "").partition("<")[0] in STAND_INS and kernel.op != "NoOp":
        yield KernelRefusalRow(kernel.id, None, None, kernel.path, kernel.line)


def _first_to_run(program: CppProgram, found: Implementation) -> list[IndexedSymbol]:
    own = map(program.symbol, sorted(found.code))
    return [one for one in own if one == found.method or one.symbol.name == last_name(one.symbol.scope)]


def _refused(check: ErrorSite, function: IndexedSymbol) -> list[str | None]:
    """None stands for every dtype."""
    if check.condition in (None, "false"):
        is_all_it_does = check.line <= function.symbol.line + MAX_HEAD_LINES
        return [None] if is_all_it_does and check.end_line + 1 >= function.symbol.end_line else []
    tests = [NOT_THIS_DTYPE.fullmatch(test.strip()) for test in str(check.condition).split("&&")]
    return [dtypes.python_name(test[1]) for test in tests if test]
