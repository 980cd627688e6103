"""Ties checks to ops by following calls from each op's kernels and shape function."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby

from tfindex.common.kernels import GPU_FILE
from tfindex.common.rows import CheckRow, OpCheckArgRow, OpCheckRow
from tfindex.making.extract.cpp.checked_inputs import EVERY_INPUT
from tfindex.making.extract.ops import OpDef
from tfindex.making.link.checks import MessageRows
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.program import last_name
from tfindex.making.link.cpp.references import CppReferenceLinker

MAX_DISTANCE = 3
# Every kernel calls into these, so their checks say nothing about an op.
FRAMEWORK_CLASSES = frozenset(
    {"OpKernel", "OpKernelContext", "OpKernelConstruction", "XlaOpKernelContext", "Tensor", "TensorShapeBase"}
    | {"TensorShapeRep", "ResourceMgr", "Env", "XlaCompiler", "AttrSlice"}
)
FRAMEWORK_FUNCTIONS = frozenset({"GetNodeAttr", "GetAttr", "DataTypeString", "DataTypeSize"})
STAGES = ("kernel", "shape", "gpu", "xla")  # A check that several reach belongs to the first.
COMPLAINT = re.compile(r"(?:Expected )?([\w ,'`]{1,50}?) (?:must|should|to be|has to)\b")
POSITION = re.compile(r"\bIn\[(\d)\]")
# What variables add to the name of the input or attr that they hold.
DECORATION = re.compile(r"^(?:tensor|input|in)_(?=.)|(?:_(?:in|t|tensor|shape|vec|flat|dims?|size))*_?$")


def stage_of(device: str) -> str:
    if "XLA" in device:
        return "xla"
    return "gpu" if device == "GPU" else "kernel"


def op_check_rows(
    code: dict[str, dict[str, set[int]]], references: CppReferenceLinker, checks: Iterable[CheckRow]
) -> Iterator[OpCheckRow]:
    """`code` holds each op's own functions, by stage."""
    checks_in: dict[int, list[int]] = defaultdict(list)
    for check in checks:
        checks_in[check.symbol_id].append(check.id)

    program = references.names.program

    @cache
    def callees(caller: int) -> set[int]:
        return {callee for callee in references.callees.get(caller, ()) if not _is_framework(program.symbol(callee))}

    @cache
    def is_for_gpu(function_id: int) -> bool:
        """A call in a template leads to the code of every device."""
        function = program.symbol(function_id)
        owner = f"{function.symbol.scope} {function.symbol.specialization}".lower()
        return "gpudevice" in owner or re.search(GPU_FILE, function.path) is not None

    for op, stages in code.items():
        seen: set[int] = set()
        for stage in STAGES:
            ring = set(stages.get(stage, ()))
            for distance in range(MAX_DISTANCE + 1):
                ring -= seen
                seen |= ring
                for function_id in sorted(ring):
                    its_stage = "gpu" if stage == "kernel" and is_for_gpu(function_id) else stage
                    yield from (OpCheckRow(op, check, its_stage, distance) for check in checks_in.get(function_id, ()))
                ring = set().union(*map(callees, ring))


def op_check_arg_rows(
    ops: dict[str, OpDef], reached: list[OpCheckRow], messages: MessageRows
) -> Iterator[OpCheckArgRow]:
    wanted = {row.check_id for row in reached}
    subjects = {
        check.id: [*messages.about.get(check.id, ()), *_blamed_arguments(check)]
        for check in messages.checks
        if check.condition and check.id in wanted
    }
    for op_name, rows in groupby(reached, key=lambda row: row.op):
        op = ops[op_name]
        kinds = {attr.name: "attr" for attr in op.attrs if "type" not in attr.type}
        kinds |= {arg.name: "input" for arg in op.inputs}
        for row in () if op.name.startswith("_") else rows:
            meant = {name for subject in subjects.get(row.check_id, ()) for name in _arguments_meant(op, subject)}
            yield from (OpCheckArgRow(row.op, row.check_id, name, kinds[name]) for name in sorted(meant & kinds.keys()))


def _blamed_arguments(check: CheckRow) -> list[str]:
    """What a message complains of: the words before its first `must`, and the positions that it gives."""
    message = check.message or ""
    complaint = COMPLAINT.match(message)
    return [*(re.findall(r"[a-z_]\w+", complaint[1].lower()) if complaint else ()), *POSITION.findall(message)]


def _arguments_meant(op: OpDef, subject: str) -> list[str]:
    if subject == EVERY_INPUT:
        return [arg.name for arg in op.inputs]
    if not subject.isdigit():
        return [subject, _undecorated(subject)]
    # A list takes up an unknown number of positions, so nothing after it has a known one.
    position = int(subject)
    follows_a_list = any("*" in arg.type for arg in op.inputs[:position])
    if follows_a_list or position >= len(op.inputs):
        return []
    return [op.inputs[position].name]


@cache
def _undecorated(variable: str) -> str:
    return DECORATION.sub("", variable)


def _is_framework(function: IndexedSymbol) -> bool:
    if function.symbol.kind == "macro":  # Only a kernel's own macros hold its checks.
        return "/kernels/" not in function.path and "/ops/" not in function.path
    if function.symbol.name.startswith("Validate"):
        return False
    return function.symbol.name in FRAMEWORK_FUNCTIONS or last_name(function.symbol.scope) in FRAMEWORK_CLASSES
