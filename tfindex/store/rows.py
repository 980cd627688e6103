"""One record for each table that the linker fills, with its fields in the order of schema.py's columns."""

from collections.abc import Iterable
from typing import NamedTuple


class FileRow(NamedTuple):
    path: str
    full_path: str
    language: str
    origin: str
    problem: str | None
    size: int
    modified_ns: int
    stem: str


class SymbolRow(NamedTuple):
    id: int
    language: str
    kind: str
    name: str
    qualified_name: str
    signature: str | None
    path: str
    line: int
    end_line: int
    declaration: bool
    bases: str | None
    folded: str


class DocstringRow(NamedTuple):
    symbol_id: int
    summary: str
    text: str


class ApiNameRow(NamedTuple):
    name: str
    kind: str
    symbol_id: int | None
    path: str | None
    line: int | None
    deprecated: bool
    deprecation: str | None
    canonical: bool
    entry: int
    preference: int
    tail: str


class OpRow(NamedTuple):
    name: str
    summary: str | None
    category: str | None
    in_runtime: bool | None
    path: str | None
    line: int | None
    description: str | None
    deprecation: str | None
    stateful: bool
    shape_function: str | None
    shape_function_id: int | None
    end_line: int | None
    folded: str


class OpArgRow(NamedTuple):
    op: str
    name: str
    type: str
    description: str | None
    direction: str
    position: int


class OpAttrRow(NamedTuple):
    op: str
    name: str
    type: str
    description: str | None
    default_value: str | None
    allowed: str | None
    position: int


class WrapperRow(NamedTuple):
    op: str
    symbol_id: int


class KernelRow(NamedTuple):
    id: int
    op: str
    device: str
    label: str | None
    priority: int
    class_name: str | None
    in_runtime: bool | None
    guard: str | None
    path: str | None
    line: int | None
    method_path: str | None
    method_line: int | None
    class_id: int | None
    method_id: int | None
    logic_id: int | None
    functor_id: int | None
    cuda_path: str | None
    cuda_line: int | None
    host_memory: str | None
    constraints: str
    runtime_class: str | None
    expected: int


class KernelTypeRow(NamedTuple):
    kernel_id: int
    attr: str
    dtype: str


class GradientRow(NamedTuple):
    op: str
    language: str
    function: str | None
    path: str
    line: int
    symbol_id: int | None


class CallRow(NamedTuple):
    caller_id: int
    callee_id: int
    line: int


class RenameRow(NamedTuple):
    old: str
    new: str
    available: bool
    tail: str


class CheckRow(NamedTuple):
    id: int
    symbol_id: int
    condition: str | None
    message: str | None
    path: str
    line: int
    end_line: int
    error: str | None
    template: str | None


class OpCheckRow(NamedTuple):
    op: str
    check_id: int
    stage: str
    distance: int


class EntryOpRow(NamedTuple):
    entry: int
    op: str
    rank: int
    inferred: bool
    score: float
    fit: float
    via: str


class FileWordsRow(NamedTuple):
    path: str
    words: bytes


class MetaRow(NamedTuple):
    key: str
    value: str | None


class BlobRow(NamedTuple):
    key: str
    data: bytes


TABLES: dict[type, str] = {
    FileRow: "files",
    SymbolRow: "symbols",
    DocstringRow: "docstrings",
    ApiNameRow: "api_names",
    OpRow: "ops",
    OpArgRow: "op_args",
    OpAttrRow: "op_attrs",
    WrapperRow: "wrappers",
    KernelRow: "kernels",
    KernelTypeRow: "kernel_types",
    GradientRow: "gradients",
    CallRow: "calls",
    RenameRow: "renames",
    CheckRow: "checks",
    OpCheckRow: "op_checks",
    EntryOpRow: "_entry_ops",
    FileWordsRow: "_file_words",
    MetaRow: "meta",
    BlobRow: "_blobs",
}

# What a linker yields: any number of rows of one table.
Rows = Iterable[tuple[object, ...]]
