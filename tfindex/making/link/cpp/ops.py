"""Joins what the runtime, the sources, api_def and the wrappers each know of an op."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfindex.common.rows import OpArgRow, OpAttrRow, OpRow
from tfindex.making.extract.cpp.facts import Registrations
from tfindex.making.extract.op_docs import read_doc_call, read_wrapper_doc
from tfindex.making.extract.ops import OpDef, OpDoc
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.hierarchy import Hierarchy

# A category is the name of the declaring file, less `gen_` and `_ops`, unless a row here matches its path.
CATEGORIES = (
    (re.compile(r"dataset"), "dataset"),
    (re.compile(r"tpu"), "tpu"),
    (re.compile(r"xla|/jit/"), "xla"),
    (re.compile(r"mkl|onednn"), "mkl"),
    (re.compile(r"summary"), "summary"),
    (re.compile(r"random_ops"), "random"),
    (re.compile(r"ragged"), "ragged"),
    (re.compile(r"sparse"), "sparse"),
    (re.compile(r"special_math"), "math"),
)


@dataclass
class JoinedOp:
    op: OpDef  # The runtime's, if it has one.
    in_runtime: bool | None
    source: OpDef | None = None
    path: str | None = None
    wrapper_path: str | None = None
    docs: list[OpDoc] = field(default_factory=list)  # The best first.
    shape_functions: list[IndexedSymbol] = field(default_factory=list)

    def row(self, flex_ops: set[str]) -> OpRow:
        name, source = self.op.name, self.source
        return OpRow(
            name,
            summary=next((doc.summary for doc in self.docs if doc.summary), None),
            category=category_of(self.path or self.wrapper_path),
            in_runtime=self.in_runtime,
            path=self.path,
            line=source.line if source else None,
            description=next((doc.description for doc in self.docs if doc.description), None),
            deprecation=self.op.deprecation,
            stateful=self.op.stateful,
            shape_function=source.shape_function if source else None,
            shape_function_id=self.shape_functions[0].id if self.shape_functions else None,
            end_line=source.end_line if source else None,
            folded=name.lower(),
            flex=name in flex_ops if flex_ops else None,
        )

    def _described(self, part: str) -> str | None:
        return next((doc.parts[part] for doc in self.docs if doc.parts.get(part)), None)

    def arg_rows(self) -> Iterator[OpArgRow]:
        for direction, arguments in (("input", self.op.inputs), ("output", self.op.outputs)):
            for position, (name, kind) in enumerate(arguments):
                yield OpArgRow(self.op.name, name, kind, self._described(name), direction, position)

    def attr_rows(self) -> Iterator[OpAttrRow]:
        for position, (name, kind, default, allowed) in enumerate(self.op.attrs):
            listed = json.dumps([value.strip('"') for value in dict.fromkeys(allowed)]) if allowed else None
            yield OpAttrRow(self.op.name, name, kind, self._described(name), default, listed, position)


def join_ops(
    hierarchy: Hierarchy,
    registrations: dict[str, Registrations],
    api_defs: dict[str, OpDoc],
    wrappers: dict[str, dict[str, str]],
    runtime: list[OpDef] | None,
) -> dict[str, JoinedOp]:
    joined = {op.name: JoinedOp(op, True) for op in runtime or []}
    program = hierarchy.names.program
    absent = None if runtime is None else False
    declared = [(op, path) for path, found in registrations.items() for op in found.ops]
    # If several files declare an op, TensorFlow's own is likelier than an example's or a tool's.
    for op, path in sorted(declared, key=lambda pair: (not pair[0].live, "/core/" not in pair[1])):
        op.name = (program.constant(op.name, path) or ("",))[0]
        if op.name and (entry := joined.setdefault(op.name, JoinedOp(op, absent))).source is None:
            entry.source, entry.path = op, path
            entry.shape_functions = _shape_functions(hierarchy, op, path)
    for path, docstrings in wrappers.items():
        for name, docstring in docstrings.items():
            entry = joined.setdefault(name, JoinedOp(OpDef(name), absent))
            entry.wrapper_path = entry.wrapper_path or path
            entry.docs.append(read_wrapper_doc(docstring))
    for name, entry in joined.items():
        entry.docs[:0] = [read_doc_call(entry.source.doc)] if entry.source and entry.source.doc else []
        entry.docs[:0] = [api_defs[name]] if name in api_defs else []
    return dict(sorted(joined.items()))


def _shape_functions(hierarchy: Hierarchy, op: OpDef, path: str) -> list[IndexedSymbol]:
    program = hierarchy.names.program
    if op.shape_function == "lambda":
        return [
            one for one in program.in_file(path) if one.symbol.line == op.line and one.symbol.kind == "shape_function"
        ]
    found = hierarchy.names.files[path].look_up(op.shape_function, op.line or 0) if op.shape_function else None
    return [program.symbol(hierarchy.defined(found.id))] if found else []


def category_of(path: str | None) -> str | None:
    if path is None:
        return None
    stem = re.sub(r"^gen_|(_ops?|_grad)?(_v\d)?\..*", "", path.rpartition("/")[2])
    return next((category for pattern, category in CATEGORIES if pattern.search(path)), stem)
