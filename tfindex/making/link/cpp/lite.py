"""Joins TensorFlow Lite's ops to their registrations, and those to `Prepare` and `Eval`."""

from collections.abc import Iterator

from tfindex.common import dtypes
from tfindex.common.rows import LiteOpRow, LiteTypeRow
from tfindex.making.extract.cpp.facts import LiteRegistration, MarkKind, TableGen
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.lite_rewrites import folded
from tfindex.making.link.cpp.references import CppReferenceLinker

MAIN_RESOLVER = ("lite/core/kernels/register.cc", "lite/kernels/register.cc")  # The others are for tests and tools.
MAX_FORWARDING = 4


def lite_op_rows(references: CppReferenceLinker, codes: dict[str, int]) -> Iterator[LiteOpRow]:
    """`codes` are the builtin ops of the installed schema."""
    program = references.names.program
    written = [(path, one) for path, facts in program.facts.items() for one in facts.lite_registrations]
    registered: dict[str, tuple[str, LiteRegistration]] = {}
    for path, registration in sorted(written, key=lambda pair: not pair[0].endswith(MAIN_RESOLVER)):
        if not path.endswith("_ref.cc"):
            registered.setdefault(registration.name, (path, registration))
    if not codes:
        enumerators = (p.symbol for p in program.placed if p.symbol.name.startswith("kTfLiteBuiltin"))
        numbers = {
            s.name.removeprefix("kTfLiteBuiltin").lower(): (s.signature or "").rpartition(" ")[2] for s in enumerators
        }
        codes = {n: int(c) for n in registered if (c := numbers.get(n.replace("_", "").lower(), "")).isdecimal()}
    for name in sorted(registered.keys() | codes.keys()):
        if name not in registered:
            yield LiteOpRow(name=name, code=codes[name], builtin=True)
            continue
        path, registration = registered[name]
        function = _function_between(references, path, registration.function)
        prepare, evaluate = _kernel_of(references, function) if function else (None, None)
        yield LiteOpRow(
            name=name,
            code=codes.get(name) if registration.builtin else None,
            min_version=registration.versions[0],
            max_version=registration.versions[1],
            path=path,
            line=registration.line,
            builtin=registration.builtin,
            registration_id=function.id if function else None,
            prepare_id=prepare.id if prepare else None,
            eval_id=evaluate.id if evaluate else None,
        )


def lite_type_rows(
    references: CppReferenceLinker, ops: list[LiteOpRow], tablegen: dict[str, TableGen]
) -> Iterator[LiteTypeRow]:
    """Yields each Lite op's dtypes: those that the converter allows, and the `case` labels in its Prepare and Eval.

    A function with no float32 case is skipped, since it probably switches on an index type.
    """
    program = references.names.program
    allowed = {folded(name): found for file in tablegen.values() for name, found in file.dtypes.items()}
    for op in ops:
        found = set(allowed.get(folded(f"TFL_{op.name}"), ()))
        for function in (program.symbol(one) for one in (op.prepare_id, op.eval_id) if one):
            position = function.id - program.first_ids[function.path]
            marks = (mark for mark in program.facts[function.path].marks if mark.kind is MarkKind.LITE_TYPE)
            cases = {mark.name for mark in marks if mark.owner == position}
            found |= cases if "float32" in cases else set()
        yield from (LiteTypeRow(op.name, dtype) for dtype in sorted(found, key=dtypes.display_order))


def _function_between(references: CppReferenceLinker, path: str, places: tuple[int, int]) -> IndexedSymbol | None:
    uses = (use for use in references.functions_in.get(path, ()) if places[0] <= use.place <= places[1])
    found = next((use.target for use in uses if use.target.symbol.kind != "macro"), None)
    return found and _with_body(references, found)


def _with_body(references: CppReferenceLinker, function: IndexedSymbol) -> IndexedSymbol:
    """A resolver declares each `Register_X` ahead, with no header between it and the kernel's file."""
    program = references.names.program
    if function.symbol.has_body or function.id in references.hierarchy.definitions:
        return program.symbol(references.hierarchy.defined(function.id))
    namesakes = program.functions.all(function.symbol.name)
    return next((f for f in namesakes if f.symbol.has_body and f.symbol.scope == function.symbol.scope), function)


def _kernel_of(
    references: CppReferenceLinker, function: IndexedSymbol
) -> tuple[IndexedSymbol | None, IndexedSymbol | None]:
    """`Register_X` may only return one of its variants. The last is the one for any processor."""
    program = references.names.program
    for _ in range(MAX_FORWARDING):
        path, symbol = function.path, function.symbol
        for kernel in program.facts[path].lite_kernels:
            if symbol.line <= kernel.line <= symbol.end_line:
                return _function_between(references, path, kernel.prepare), _function_between(
                    references, path, kernel.evaluate
                )
        own = [
            u.target for u in references.functions_in.get(path, ()) if program.first_ids[path] + u.owner == function.id
        ]
        if not own:
            break
        function = _with_body(references, own[-1])
    return None, None
