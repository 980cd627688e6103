"""Ties checks to ops by following calls from each op's kernels and shape function."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from tfindex.link.cpp.calls import CallGraph
from tfindex.link.cpp.catalogue import Placed
from tfindex.link.cpp.program import last_name
from tfindex.store.rows import CheckRow, OpCheckRow

MAX_DISTANCE = 3
# Every kernel calls into these, so their checks say nothing about an op.
FRAMEWORK_CLASSES = frozenset(
    {"OpKernel", "OpKernelContext", "OpKernelConstruction", "XlaOpKernelContext", "Tensor", "TensorShapeBase"}
    | {"TensorShapeRep", "ResourceMgr", "Env", "XlaCompiler", "AttrSlice"}
)
FRAMEWORK_FUNCTIONS = frozenset({"GetNodeAttr", "GetAttr", "DataTypeString", "DataTypeSize"})
STAGES = ("kernel", "shape", "gpu", "xla")  # A check that several reach belongs to the first.


def stage_of(device: str) -> str:
    return "xla" if "XLA" in device else "gpu" if device == "GPU" else "kernel"


def op_check_rows(
    code: dict[str, dict[str, set[int]]], graph: CallGraph, checks: Iterable[CheckRow]
) -> Iterator[OpCheckRow]:
    """`code` holds each op's own functions, by stage."""
    checks_in: dict[int, list[int]] = defaultdict(list)
    for check in checks:
        checks_in[check.symbol_id].append(check.id)

    @cache
    def callees(caller: int) -> set[int]:
        return {callee.id for callee in graph.callees.get(caller, ()) if not _is_framework(callee)}

    for op, stages in code.items():
        seen: set[int] = set()
        for stage in STAGES:
            ring = set(stages.get(stage, ()))
            for distance in range(MAX_DISTANCE + 1):
                ring -= seen
                seen |= ring
                for function_id in sorted(ring):
                    yield from (OpCheckRow(op, check, stage, distance) for check in checks_in.get(function_id, ()))
                ring = set().union(*map(callees, ring))


def _is_framework(function: Placed) -> bool:
    return function.symbol.name in FRAMEWORK_FUNCTIONS or last_name(function.symbol.scope) in FRAMEWORK_CLASSES
