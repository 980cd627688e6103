"""Turns the facts of all C++ files, and the runtime's registries, into rows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from tfindex.common.format import FIRST_CPP_ID, XLA_DEVICES
from tfindex.common.history.releases import numbers_of
from tfindex.common.rows import (
    BlobRow,
    DocstringRow,
    GradientRow,
    KernelTypeRow,
    LiteOpRow,
    MetaRow,
    OpFileRow,
    SymbolRow,
)
from tfindex.making.extract.cpp.facts import CppFacts, Registrations, TableGen
from tfindex.making.extract.facts import summary_of
from tfindex.making.extract.mentions import Mention
from tfindex.making.extract.ops import OpDoc
from tfindex.making.extract.runtime.registries import Registries
from tfindex.making.link.bindings import Bound
from tfindex.making.link.checks import MessageRows
from tfindex.making.link.cpp.atlas.joining import AtlasJoin
from tfindex.making.link.cpp.atlas.kernels import AtlasKernels
from tfindex.making.link.cpp.atlas.ops import AtlasOps
from tfindex.making.link.cpp.atlas.tables import read_atlas
from tfindex.making.link.cpp.bindings import binding_rows
from tfindex.making.link.cpp.classes import Classes
from tfindex.making.link.cpp.hierarchy import Hierarchy
from tfindex.making.link.cpp.implementations import Implementation, Implementations
from tfindex.making.link.cpp.includes import Includes
from tfindex.making.link.cpp.kernel_code import KernelCode
from tfindex.making.link.cpp.kernel_traits import KernelTraits
from tfindex.making.link.cpp.kernels import Joined, join_kernels, unbracketed
from tfindex.making.link.cpp.lite import lite_op_rows, lite_type_rows
from tfindex.making.link.cpp.lite_rewrites import lite_rewrite_rows
from tfindex.making.link.cpp.names import CppNameResolver
from tfindex.making.link.cpp.op_checks import op_check_arg_rows, op_check_rows, stage_of
from tfindex.making.link.cpp.op_files import op_file_rows
from tfindex.making.link.cpp.ops import join_ops
from tfindex.making.link.cpp.program import CppProgram
from tfindex.making.link.cpp.references import Bodies, CppReferenceLinker
from tfindex.making.link.cpp.rewrites import rewrite_rows, tried_rows
from tfindex.making.link.cpp.scopes import qualified
from tfindex.making.link.keys import Keys
from tfindex.making.store.batches import Rows

FIRST_WITH_TODAYS_LITE = (2, 2)  # Earlier releases have another converter, or no Lite at all.


@dataclass(frozen=True)
class CppInputs:
    facts: dict[str, CppFacts]
    registrations: dict[str, Registrations]
    includes: Includes
    api_defs: dict[str, dict[str, OpDoc]]
    mentions: dict[str, list[Mention]]
    tablegen: dict[str, TableGen]
    wrappers: dict[str, dict[str, str]]
    own_files: set[str]
    has_sources: bool
    version: str
    file_ids: dict[str, int]
    bound: list[Bound]


class CppLinker:
    """The rows of the code come first. They need nothing of the runtime, whose answer may still be on its way."""

    def __init__(self, given: CppInputs) -> None:
        self.given = given
        for path, found in given.facts.items():
            if found.c_api.ops or found.c_api.kernels:
                given.registrations.setdefault(path, Registrations()).ops += found.c_api.ops
                given.registrations[path].kernels += found.c_api.kernels
        self.hierarchy = Hierarchy(CppNameResolver(CppProgram(given.facts, given.registrations, given.includes)))
        self.references = CppReferenceLinker(self.hierarchy, given.file_ids)

    def code_rows(self, bodies: Bodies) -> Iterator[Rows]:
        yield _symbol_rows(self.hierarchy, self.given.bound)
        yield _docstring_rows(self.hierarchy)
        yield self.hierarchy.base_rows()
        yield dict.fromkeys(self.hierarchy.override_rows())
        yield from self.references.rows(bodies)
        yield binding_rows(self.references, self.given.bound)
        yield _gradient_rows(self.hierarchy, self.given.registrations)

    def op_rows(self, runtime: Registries | None) -> Iterator[Rows]:
        return _op_rows(self.given, self.references, runtime)


def _op_rows(given: CppInputs, references: CppReferenceLinker, runtime: Registries | None) -> Iterator[Rows]:
    hierarchy, program, registrations = references.hierarchy, references.names.program, given.registrations
    atlas = AtlasJoin(read_atlas(), given.version, program)
    api_defs = {op: doc for docs in given.api_defs.values() for op, doc in docs.items()}
    ops = join_ops(hierarchy, registrations, api_defs, given.wrappers, runtime.ops if runtime else None)
    flex_ops = {op for found in given.facts.values() for op in found.flex_ops}
    yield (atlas.ops.placed(op.row(flex_ops)) for op in ops.values())
    yield (row for op in ops.values() for row in op.arg_rows())
    yield (row for op in ops.values() for row in op.attr_rows())

    code: dict[str, dict[str, set[int]]] = {
        name: defaultdict(set, shape={function.id for function in op.shape_functions}) for name, op in ops.items()
    }
    kernels = join_kernels(program, registrations, runtime.kernels if runtime else None)
    classes = Classes(hierarchy)
    traits = KernelTraits(KernelCode(classes, references, given.own_files), given.has_sources)
    yield from _kernel_rows(classes, traits, atlas.kernels, kernels, given.own_files, code)
    yield from traits.rows()
    with_kernels = {joined.kernel.op for joined in kernels if joined.in_runtime is not False}
    lite_ops = list(lite_op_rows(references, runtime.lite_ops if runtime else {}))
    tried = tried_rows(runtime.tried if runtime else [])
    if given.has_sources:
        yield rewrite_rows(given.facts, set(ops), with_kernels, tried)
        yield from _lite_rules_read(given, references, lite_ops, set(ops))
    else:
        yield atlas.ops.rewrite_rows(set(ops), with_kernels, tried)
        yield from _lite_rules_of_the_atlas(given, atlas.ops, lite_ops, set(ops))
        yield from atlas.message_rows(set(ops))
    sources = {name: {op.path} if op.path else set() for name, op in ops.items()}
    for joined in kernels:
        if joined.source and joined.kernel.op in sources:
            sources[joined.kernel.op].add(joined.source.path)
    yield op_file_rows(sources, given.mentions, {op: path for path, docs in given.api_defs.items() for op in docs})

    messages = MessageRows(
        FIRST_CPP_ID, ((path, program.first_ids[path], found) for path, found in given.facts.items())
    )
    yield from messages.rows()
    yield (reached := list(op_check_rows(code, references, messages.checks)))
    yield op_check_arg_rows({name: joined.op for name, joined in ops.items()}, reached, messages)
    yield from atlas.last_rows(runtime.git_version if runtime else "")
    if runtime:
        yield [BlobRow("descriptors", runtime.descriptors)]
        yield [MetaRow("git_version", runtime.git_version), MetaRow("devices", _devices(runtime))]
        yield [MetaRow("_lite_types", " ".join(runtime.lite_types))]
        yield [MetaRow("onednn", runtime.onednn)]


def _lite_rules_read(
    given: CppInputs, references: CppReferenceLinker, lite_ops: list[LiteOpRow], ops: set[str]
) -> Iterator[Rows]:
    yield lite_ops
    yield lite_type_rows(references, lite_ops, given.tablegen)
    patterns = {path: found.lite_patterns for path, found in given.facts.items()}
    patterns |= {path: found.patterns for path, found in given.tablegen.items()}
    yield lite_rewrite_rows(patterns, ops, [row.name for row in lite_ops if row.builtin])


def _lite_rules_of_the_atlas(
    given: CppInputs, atlas: AtlasOps, lite_ops: list[LiteOpRow], ops: set[str]
) -> Iterator[Rows]:
    if (numbers_of(given.version) or FIRST_WITH_TODAYS_LITE) >= FIRST_WITH_TODAYS_LITE:
        yield (placed := atlas.lite_op_rows(lite_ops))
        yield atlas.lite_type_rows({row.name for row in placed})
        yield atlas.lite_rewrite_rows(ops, {row.name for row in lite_ops})


def _kernel_rows(
    classes: Classes,
    traits: KernelTraits,
    atlas: AtlasKernels,
    kernels: list[Joined],
    own_files: set[str],
    code: dict[str, dict[str, set[int]]],
) -> Iterator[Rows]:
    """Adds each kernel's own functions to `code`."""
    implementations, rows, instantiated = Implementations(classes), [], set()
    for kernel_id, joined in enumerate(kernels, 1):
        kernel, source = joined.kernel, joined.source
        class_name = unbracketed((source.kernel.class_name if source else joined.class_name) or "")
        registrar = source.path if source else None
        at = classes.at_line(source.path, source.kernel.line or 0) if source else None
        found = implementations.of(class_name, at, kernel.device == "GPU") if class_name else Implementation()
        row = joined.row(kernel_id, found, registrar in own_files)
        if entry := atlas.entry_for(row):
            row, found = atlas.placed(row, found, entry)
        rows.append(row)
        read = traits.of(row, found)
        traits.add(kernel_id, atlas.traits(read, entry) if entry else read)
        if kernel.op in code:
            instantiated.add((kernel.op, found.cuda_files))
        if kernel.op in code and (row.in_runtime or row.expected) and (not kernel.label or kernel.op.startswith("_")):
            code[kernel.op][stage_of(kernel.device)].update(found.code)
    yield rows
    yield sorted({OpFileRow(op, "instantiation", None, *place) for op, places in instantiated for place in places})
    yield (
        KernelTypeRow(kernel_id, attr, dtype)
        for kernel_id, joined in enumerate(kernels, 1)
        for attr, values, is_type in joined.kernel.constraints
        if is_type
        for dtype in values
    )


def _devices(runtime: Registries) -> str:
    """The devices that this build was made for. A CPU-only wheel still has a few GPU kernels, but no math."""
    devices = {kernel.device for kernel in runtime.kernels}
    gpu_share = sum(kernel.device == "GPU" for kernel in runtime.kernels) / max(len(runtime.kernels), 1)
    built_for = {"CPU": True, "GPU": gpu_share > 0.1, "XLA": not devices.isdisjoint(XLA_DEVICES)}
    return ",".join(device for device, is_built in built_for.items() if is_built)


def _symbol_rows(hierarchy: Hierarchy, bound: list[Bound]) -> Iterator[SymbolRow]:
    keys, python_names = Keys(), {symbol_id: name for name, symbol_id in reversed(bound)}
    for placed in hierarchy.names.program.placed:
        symbol_id, path, symbol = placed.id, placed.path, placed.symbol
        name = python_names.get(symbol_id) or qualified(symbol.scope, symbol.name)
        short_name = symbol.name.rpartition("::")[2] if symbol.kind == "namespace" else symbol.name
        yield SymbolRow(
            id=symbol_id,
            language="cpp",
            kind=symbol.kind,
            name=short_name,
            qualified_name=name,
            signature=symbol.signature,
            path=path,
            line=symbol.line,
            end_line=symbol.end_line,
            declaration=not symbol.has_body,
            bases="; ".join(symbol.bases) or None,
            folded=short_name.lower(),
            col=symbol.column,
            key=keys.of(
                path, name, f"{symbol.kind} {symbol.parameter_types} {symbol.specialization} {symbol.has_body}"
            ),
            parent_id=hierarchy.parents.get(symbol_id),
            definition_id=hierarchy.defined(symbol_id) if symbol_id in hierarchy.definitions else None,
        )


def _docstring_rows(hierarchy: Hierarchy) -> Iterator[DocstringRow]:
    """A function that is documented in its header gets that comment on its definition too."""
    for placed in hierarchy.names.program.placed:
        declared = hierarchy.declarations.get(placed.id)
        if doc := (declared and declared.symbol.doc) or placed.symbol.doc:
            yield DocstringRow(placed.id, summary_of(doc), doc)


def _gradient_rows(hierarchy: Hierarchy, registrations: dict[str, Registrations]) -> Iterator[GradientRow]:
    program = hierarchy.names.program
    for path, found in registrations.items():
        for spelling, name, line, registry in found.gradients:
            op = (program.constant(spelling, path) or (spelling,))[0]
            if name and (declared := hierarchy.names.files[path].look_up(name, line)):
                function = program.symbol(hierarchy.defined(declared.id))
                yield GradientRow(op, "cpp", name, function.path, function.symbol.line, function.id, registry)
            else:
                yield GradientRow(op, "cpp", name, path, line, None, registry)
