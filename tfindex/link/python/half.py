"""Turns the facts of all Python files into rows."""

from collections import defaultdict
from collections.abc import Iterator

from tfindex.extract.facts import summary_of
from tfindex.extract.python.facts import PythonFacts, Reference
from tfindex.link.checks import check_row
from tfindex.link.python.api import api_name_rows, group_entries, public_names
from tfindex.link.python.calls import CallGraph
from tfindex.link.python.ops_run import OpSearch
from tfindex.link.python.patches import apply_patches
from tfindex.link.python.program import Program, Thing
from tfindex.link.python.renames import rename_rows
from tfindex.store.format import FIRST_PYTHON_ID
from tfindex.store.rows import CheckRow, DocstringRow, GradientRow, OpCheckRow, Rows, SymbolRow, WrapperRow

# Overridden by hundreds of classes, and the base's docstring says nothing about any of them.
BOILERPLATE_METHODS = frozenset({"call", "build", "get_config", "from_config", "compute_output_shape"})


def link_python(
    facts: dict[str, PythonFacts], legacy_keras: bool, own_files: set[str], own_ops: set[str]
) -> Iterator[Rows]:
    program = Program(facts, legacy_keras)
    apply_patches(program)
    definitions = program.definitions
    yield (_symbol_row(program, symbol_id) for symbol_id in definitions)
    yield (DocstringRow(i, summary_of(doc), doc) for i in definitions if (doc := _docstring(program, i)))
    yield (WrapperRow(d.op, i) for i, d in definitions.items() if d.op)

    names = public_names(program)
    entries = group_entries(names)
    yield api_name_rows(program, entries)
    yield rename_rows(program, {name.name for name in names})

    graph = CallGraph(program, own_ops)
    search = OpSearch(program, graph)
    yield dict.fromkeys(graph.rows)
    gradients = list(_gradient_rows(program))
    yield gradients
    own = {i for i, d in definitions.items() if d.kind != "module" and program.file_of[i].path in own_files}
    yield search.rows(entries, own | {gradient.symbol_id for gradient in gradients if gradient.symbol_id})

    found = ((file, check) for file in program.files for check in file.facts.checks)
    checks = [check_row(i, c, file.first_id + c.owner, file.path) for i, (file, c) in enumerate(found, FIRST_PYTHON_ID)]
    yield checks
    yield _op_check_rows(checks, graph, search)


def _symbol_row(program: Program, symbol_id: int) -> SymbolRow:
    definition, file = program.definitions[symbol_id], program.file_of[symbol_id]
    name = definition.name or file.module.rpartition(".")[2]
    qualified_name = f"{file.module}.{definition.qualified_name}".rstrip(".")
    signature = _constructor(program, symbol_id) if definition.kind == "class" else definition.signature
    bases = "; ".join(base.dotted for base in definition.bases if isinstance(base, Reference)) or None
    place = file.path, definition.line, definition.end_line, False
    return SymbolRow(symbol_id, "python", definition.kind, name, qualified_name, signature, *place, bases, name.lower())


def _docstring(program: Program, symbol_id: int) -> str | None:
    """Keras documents `fit` on a base class and overrides it with no docstring."""
    definition = program.definitions[symbol_id]
    if (
        definition.doc
        or definition.kind != "method"
        or definition.name.startswith("_")
        or definition.name in BOILERPLATE_METHODS
    ):
        return None if (definition.doc or "").startswith("DO NOT EDIT") else definition.doc
    bases = program.ancestry(program.parent(symbol_id))[1:]
    overridden = (program.member([base], definition.name) for base in bases)
    return next((doc for m in overridden if isinstance(m, Thing) and (doc := program.definitions[m.id].doc)), None)


def _constructor(program: Program, class_id: int) -> str | None:
    for name in ("__init__", "__new__"):
        method = program.member(program.ancestry(class_id), name)
        if isinstance(method, Thing) and (signature := program.definitions[method.id].signature):
            parameters = signature.partition("(")[2].removeprefix("self").removeprefix("cls").removeprefix(", ")
            return f"{program.definitions[class_id].name}({parameters.removesuffix(' -> None')}"
    return None


def _gradient_rows(program: Program) -> Iterator[GradientRow]:
    for file in program.files:
        for op, expression, line in file.facts.gradients:
            function = program.evaluate(expression, file.first_id, line + 1)
            if isinstance(function, Thing):
                definition, path = program.definitions[function.id], program.file_of[function.id].path
                yield GradientRow(op, "python", definition.name, path, definition.line, function.id)
            else:
                name = expression.dotted if isinstance(expression, Reference) else expression and "(computed)"
                yield GradientRow(op, "python", name, file.path, line, None)


def _op_check_rows(checks: list[CheckRow], graph: CallGraph, search: OpSearch) -> Iterator[OpCheckRow]:
    """A `raise` belongs to an op if its function's main work is to call that op's wrapper."""
    ops: dict[int, set[str]] = defaultdict(set)
    for caller, edges in graph.edges.items():
        ops[caller] = {search.wrapped[e.target] for e in edges if e.target in search.wrapped and e.cost < 1.5}
    return (OpCheckRow(op, check.id, "python", 0) for check in checks for op in sorted(ops[check.symbol_id]))
