"""Turns the facts of all C++ files, and the runtime's registries, into rows."""

from collections import defaultdict
from collections.abc import Iterator

from tfindex.extract.cpp.facts import CppFacts, Registrations
from tfindex.extract.facts import summary_of
from tfindex.extract.ops import OpDoc
from tfindex.extract.python.facts import PythonFacts
from tfindex.extract.runtime.registries import Registries
from tfindex.link.checks import check_row
from tfindex.link.cpp.calls import CallGraph
from tfindex.link.cpp.catalogue import Placed
from tfindex.link.cpp.implementations import Implementation, Implementations
from tfindex.link.cpp.includes import Includes
from tfindex.link.cpp.kernels import join_kernels, unbracketed
from tfindex.link.cpp.op_checks import op_check_rows, stage_of
from tfindex.link.cpp.ops import join_ops
from tfindex.link.cpp.program import Program, header_of
from tfindex.store.format import FIRST_CPP_ID, XLA_DEVICES
from tfindex.store.rows import BlobRow, DocstringRow, GradientRow, KernelTypeRow, MetaRow, Rows, SymbolRow


def link_cpp(
    facts: dict[str, CppFacts],
    registrations: dict[str, Registrations],
    includes: Includes,
    api_defs: dict[str, OpDoc],
    wrappers: dict[str, PythonFacts],
    runtime: Registries | None,
    own_files: set[str],
) -> Iterator[Rows]:
    for path, found in facts.items():
        if found.c_api.ops or found.c_api.kernels:
            registrations.setdefault(path, Registrations()).ops += found.c_api.ops
            registrations[path].kernels += found.c_api.kernels
    program = Program(facts, registrations, includes)
    graph = CallGraph(program)
    yield map(_symbol_row, program.placed)
    yield _docstring_rows(program)
    yield dict.fromkeys(graph.rows)
    yield _gradient_rows(program, graph, registrations)

    ops = join_ops(program, graph, registrations, api_defs, wrappers, runtime.ops if runtime else None)
    yield (op.row() for op in ops.values())
    yield (row for op in ops.values() for row in op.arg_rows())
    yield (row for op in ops.values() for row in op.attr_rows())

    code: dict[str, dict[str, set[int]]] = {
        name: defaultdict(set, shape={function.id for function in op.shape_functions}) for name, op in ops.items()
    }
    kernels = join_kernels(program, registrations, runtime.kernels if runtime else None)
    implementations, kernel_rows = Implementations(program), []
    for kernel_id, joined in enumerate(kernels, 1):
        kernel, source = joined.kernel, joined.source
        class_name = unbracketed((source.kernel.class_name if source else joined.class_name) or "")
        registrar = source.path if source else None
        found_code = (
            implementations.of(class_name, registrar, kernel.device == "GPU") if class_name else Implementation()
        )
        kernel_rows.append(row := joined.row(kernel_id, found_code, registrar in own_files))
        if kernel.op in code and (row.in_runtime or row.expected) and not kernel.label:
            code[kernel.op][stage_of(kernel.device)].update(found_code.code)
    yield kernel_rows
    yield (
        KernelTypeRow(kernel_id, attr, dtype)
        for kernel_id, joined in enumerate(kernels, 1)
        for attr, values, is_type in joined.kernel.constraints
        if is_type
        for dtype in values
    )

    each_check = ((path, check) for path, found in facts.items() for check in found.checks)
    checks = [
        check_row(check_id, check, program.first_ids[path] + check.owner, path)
        for check_id, (path, check) in enumerate(each_check, FIRST_CPP_ID)
    ]
    yield checks
    yield op_check_rows(code, graph, checks)
    if runtime:
        yield [BlobRow("descriptors", runtime.descriptors)]
        yield [MetaRow("git_version", runtime.git_version), MetaRow("_devices", _devices(runtime))]


def _devices(runtime: Registries) -> str:
    """The devices that this build was made for. A CPU-only wheel still has a few GPU kernels, but no math."""
    devices = {kernel.device for kernel in runtime.kernels}
    gpu_share = sum(kernel.device == "GPU" for kernel in runtime.kernels) / max(len(runtime.kernels), 1)
    return ",".join(["CPU", *["GPU"] * (gpu_share > 0.1), *["XLA"] * (not devices.isdisjoint(XLA_DEVICES))])


def _symbol_row(placed: Placed) -> SymbolRow:
    symbol_id, path, symbol = placed
    name, bases = symbol.name, "; ".join(symbol.bases) or None
    qualified_name = f"{symbol.scope}::{name}" if symbol.scope else name
    place = path, symbol.line, symbol.end_line, not symbol.has_body
    return SymbolRow(symbol_id, "cpp", symbol.kind, name, qualified_name, symbol.signature, *place, bases, name.lower())


def _docstring_rows(program: Program) -> Iterator[DocstringRow]:
    """A function that is documented in its header gets that comment on its definition too."""
    declared = {(path, s.scope, s.name): s.doc for _, path, s in reversed(program.placed) if s.doc and not s.has_body}
    for symbol_id, path, symbol in program.placed:
        if doc := symbol.doc or (symbol.has_body and declared.get((header_of(path), symbol.scope, symbol.name))):
            yield DocstringRow(symbol_id, summary_of(doc), doc)


def _gradient_rows(
    program: Program, graph: CallGraph, registrations: dict[str, Registrations]
) -> Iterator[GradientRow]:
    for path, found in registrations.items():
        for spelling, name, line in found.gradients:
            op = (program.constant(spelling, path) or (spelling,))[0]
            if name and (functions := graph.resolve(path, "", "", name)):
                yield GradientRow(op, "cpp", name, functions[0].path, functions[0].symbol.line, functions[0].id)
            else:
                yield GradientRow(op, "cpp", name, path, line, None)
