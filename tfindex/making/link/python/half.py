"""Turns the facts of all Python files into rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tfindex.common.format import FIRST_PYTHON_ID
from tfindex.common.gradients import Registry
from tfindex.making.extract.python.facts import PythonFacts
from tfindex.making.extract.python.spelling import dotted_at, unwrapped
from tfindex.making.link.bindings import Bound
from tfindex.making.link.checks import MessageRows
from tfindex.making.link.keys import Keys
from tfindex.making.link.python.api import Entry, api_name_rows, group_entries, public_names, with_notices
from tfindex.making.link.python.compiled import compiled_symbols, stub_binding_rows, with_bindings
from tfindex.making.link.python.docstrings import docstring_rows
from tfindex.making.link.python.frames import Frames
from tfindex.making.link.python.ops.basis import Basis, basis_of
from tfindex.making.link.python.ops.search import Found, OpSearch
from tfindex.making.link.python.patches import apply_patches
from tfindex.making.link.python.program import Program, Thing
from tfindex.making.link.python.references import References
from tfindex.making.link.python.renames import argument_rename_rows, rename_rows
from tfindex.making.store.rows import GradientRow, OpCheckRow, Rows, SymbolRow, WrapperRow


@dataclass(frozen=True)
class PythonInputs:
    facts: dict[str, PythonFacts]
    legacy_keras: bool
    version: str
    own_files: set[str]
    own_ops: set[str]
    file_ids: dict[str, int]
    bound: list[Bound]
    extension_modules: list[str]
    docstrings: dict[str, str]  # From the running TensorFlow, by public name.
    kept_search: Callable[[Basis, Callable[[], Found]], Found]  # Gives an earlier search's result, or runs this one.


def link_python(given: PythonInputs) -> Iterator[Rows]:
    facts = with_bindings(given.facts, given.bound, given.extension_modules)
    own_last = sorted(facts, key=lambda path: path in given.own_files)  # So that their edits move no other id.
    program = Program({path: facts[path] for path in own_last}, given.legacy_keras)
    apply_patches(program)
    compiled = compiled_symbols(program, given.bound)
    definitions = {symbol_id: d for symbol_id, d in program.definitions.items() if d.line}
    keys = Keys()
    yield (_symbol_row(program, symbol_id, keys, compiled) for symbol_id in definitions)
    yield (WrapperRow(d.op, i) for i, d in definitions.items() if d.op)
    yield stub_binding_rows(program, compiled)

    names, other_names = public_names(program, given.version)
    yield other_names
    entries = group_entries(with_notices(names, given.docstrings))
    yield from docstring_rows(program, entries, given.docstrings)
    yield api_name_rows(program, entries, compiled)
    yield rename_rows(program, {name.name for name in names})
    yield argument_rename_rows(program)

    references = References(Frames(program), given.file_ids, compiled)
    yield from references.rows()
    gradients = list(_gradient_rows(program))
    yield gradients
    found = _found_ops(given, references, entries, {one.symbol_id for one in gradients if one.symbol_id})
    yield from found.rows

    messages = MessageRows(FIRST_PYTHON_ID, ((file.path, file.first_id, file.facts) for file in program.files))
    yield from messages.rows()
    # A `raise` belongs to an op if its function's main work is to call that op's wrapper.
    yield (
        OpCheckRow(op, c.id, "python", 0) for c in messages.checks for op in sorted(found.direct.get(c.symbol_id, ()))
    )


def _found_ops(given: PythonInputs, references: References, entries: list[Entry], gradients: set[int]) -> Found:
    """TensorFlow's code is searched as if the user's were not there, and then the user's."""
    program = references.program
    own = {symbol_id for symbol_id, file in program.file_of.items() if file.path in given.own_files}

    def search_library() -> Found:
        return OpSearch(references, hidden=own, own_ops=set()).run(entries, gradients - own, Found())

    library = given.kept_search(basis_of(program, entries, given.own_files), search_library)
    functions = {one for one in own if program.definitions[one].steps and program.definitions[one].kind != "module"}
    if not functions:
        return library
    return OpSearch(references, hidden=set(), own_ops=given.own_ops).run([], functions | gradients, library)


def _symbol_row(program: Program, symbol_id: int, keys: Keys, compiled: dict[int, int]) -> SymbolRow:
    definition, file = program.definitions[symbol_id], program.file_of[symbol_id]
    name = definition.name or file.module.rpartition(".")[2]
    qualified_name = f"{file.module}.{definition.qualified_name}".rstrip(".")
    return SymbolRow(
        id=symbol_id,
        language="python",
        kind=definition.kind,
        name=name,
        qualified_name=qualified_name,
        signature=_constructor(program, symbol_id) if definition.kind == "class" else definition.signature,
        path=file.path,
        line=definition.line,
        end_line=definition.end_line,
        declaration=file.path.endswith(".pyi"),
        bases=_spelt_bases(program, symbol_id),
        folded=name.lower(),
        col=definition.column,
        key=keys.of(file.path, qualified_name),
        parent_id=None if definition.kind == "module" else program.parent(symbol_id),
        definition_id=compiled.get(symbol_id),
    )


def _spelt_bases(program: Program, symbol_id: int) -> str | None:
    bases = program.definitions[symbol_id].bases
    steps = program.definitions[program.parent(symbol_id)].steps if bases else []
    return "; ".join(filter(None, (dotted_at(steps, unwrapped(steps, base)) for base in bases))) or None


def _constructor(program: Program, class_id: int) -> str | None:
    for name in ("__init__", "__new__"):
        method = program.member(program.ancestry(class_id), name)
        if isinstance(method, Thing) and (signature := program.definitions[method.id].signature):
            parameters = signature.partition("(")[2].removeprefix("self").removeprefix("cls").removeprefix(", ")
            return f"{program.definitions[class_id].name}({parameters.removesuffix(' -> None')}"
    return None


def _gradient_rows(program: Program) -> Iterator[GradientRow]:
    for file in program.files:
        for op, scope, step, line in file.facts.gradients:
            if step is None:
                yield GradientRow(op, "python", None, file.path, line, None, Registry.PYTHON)
            elif isinstance(function := program.evaluate(file.first_id + scope, step, line + 1), Thing):
                definition, path = program.definitions[function.id], program.file_of[function.id].path
                yield GradientRow(op, "python", definition.name, path, definition.line, function.id, Registry.PYTHON)
            else:
                name = dotted_at(file.facts.definitions[scope].steps, step) or "(computed)"
                yield GradientRow(op, "python", name, file.path, line, None, Registry.PYTHON)
