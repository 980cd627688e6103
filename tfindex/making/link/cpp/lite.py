"""Joins TensorFlow Lite's ops to their registrations, and those to `Prepare` and `Eval`."""

from collections.abc import Iterator

from tfindex.common import dtypes
from tfindex.making.extract.cpp.facts import LiteRegistration, MarkKind
from tfindex.making.link.cpp.catalogue import Placed
from tfindex.making.link.cpp.references import References
from tfindex.making.store.rows import LiteOpRow, LiteTypeRow

MAIN_RESOLVER = ("lite/core/kernels/register.cc", "lite/kernels/register.cc")  # The others are for tests and tools.
MAX_FORWARDING = 4


def lite_op_rows(references: References, codes: dict[str, int]) -> Iterator[LiteOpRow]:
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
            registration_id=function and function.id,
            prepare_id=prepare and prepare.id,
            eval_id=evaluate and evaluate.id,
        )


def lite_type_rows(references: References, ops: list[LiteOpRow]) -> Iterator[LiteTypeRow]:
    """`Eval` switches on the dtype, or hands that to a function of its own file."""
    program = references.names.program
    for op in ops:
        if op.eval_id is None:
            continue
        path, ring, found = program.symbol(op.eval_id).path, {op.eval_id}, set[str]()
        marks = [mark for mark in program.facts[path].marks if mark.kind is MarkKind.LITE_TYPE]
        for _ in range(MAX_FORWARDING):
            found |= {mark.name for mark in marks if program.first_ids[path] + mark.owner in ring}
            if len(found) > 1:  # A lone one is a special case, which stands before the switch.
                break
            ring = {callee for function in ring for callee in references.callees.get(function, ())}
        yield from (LiteTypeRow(op.name, dtype) for dtype in sorted(found, key=dtypes.display_order))


def _function_between(references: References, path: str, places: tuple[int, int]) -> Placed | None:
    uses = (use for use in references.functions_in.get(path, ()) if places[0] <= use.place <= places[1])
    found = next((use.target for use in uses if use.target.symbol.kind != "macro"), None)
    return found and _with_body(references, found)


def _with_body(references: References, function: Placed) -> Placed:
    """A resolver declares each `Register_X` ahead, with no header between it and the kernel's file."""
    program = references.names.program
    if function.symbol.has_body or function.id in references.hierarchy.definitions:
        return program.symbol(references.hierarchy.defined(function.id))
    namesakes = program.functions.all(function.symbol.name)
    return next((f for f in namesakes if f.symbol.has_body and f.symbol.scope == function.symbol.scope), function)


def _kernel_of(references: References, function: Placed) -> tuple[Placed | None, Placed | None]:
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
