"""Lets Python code find the functions of extension modules: in their stubs, and in the C++ that binds them."""

from collections.abc import Iterator

from tfindex.common.rows import BindingRow
from tfindex.making.extract.python.facts import DEFINED, MODULE, Definition, NameBinding, PythonFacts, PythonStep
from tfindex.making.link.bindings import Bound
from tfindex.making.link.python.program import PythonFile, PythonProgram, module_name


def with_bindings(facts: dict[str, PythonFacts], bound: list[Bound], modules: list[str]) -> dict[str, PythonFacts]:
    """Adds to the stubs what only the sources know, and makes a stub for each module that has none."""
    paths = {module_name(path): path for path in facts}
    facts = dict(facts)
    holders = {name.rpartition(".")[0] for name, _ in bound}
    prefixes = [module + "." for module in modules]
    for name, _ in bound:
        module = next((prefix.removesuffix(".") for prefix in prefixes if name.startswith(prefix)), None)
        if module is None or paths.setdefault(module, module.replace(".", "/") + ".pyi").endswith(".py"):
            continue
        stub = facts.setdefault(paths[module], PythonFacts([Definition("module", "", "", -1, line=0, end_line=0)]))
        scope = MODULE
        for length in range(1, len(parts := name.removeprefix(module + ".").split(".")) + 1):
            scope = _definition(stub, scope, parts[:length], is_holder=length < len(parts) or name in holders)
    return facts


def _definition(stub: PythonFacts, scope: int, parts: list[str], is_holder: bool) -> int:
    qualified_name = ".".join(parts)
    for position, definition in enumerate(stub.definitions):
        if definition.qualified_name == qualified_name:
            return position
    if is_holder:
        kind = "class"
    elif scope == MODULE:
        kind = "function"
    else:
        kind = "method"
    stub.definitions.append(Definition(kind, parts[-1], qualified_name, scope, line=0, end_line=0))
    position = len(stub.definitions) - 1
    step = stub.definitions[scope].add_step(PythonStep(DEFINED, definition=position))
    stub.bindings.append(NameBinding(scope, parts[-1], step, line=0))
    return position


def compiled_symbols(program: PythonProgram, bound: list[Bound]) -> dict[int, int]:
    """For each definition of a stub, the C++ symbol that stands for it. 0 for one that is written nowhere."""
    glue = dict(reversed(bound))
    found = {}
    for file in (file for file in program.files if file.path.endswith(".pyi")):
        for symbol_id, definition in enumerate(file.facts.definitions, file.first_id):
            if (name := f"{file.module}.{definition.qualified_name}") in glue or not definition.line:
                found[symbol_id] = glue.get(name, 0)
    return found


def stub_binding_rows(
    program: PythonProgram, files: list[PythonFile], compiled: dict[int, int]
) -> Iterator[BindingRow]:
    """The compiled functions whose C++ is not indexed."""
    for file in (file for file in files if file.path.endswith(".pyi")):
        named = {d.qualified_name: i for i, d in enumerate(file.facts.definitions, file.first_id) if d.signature}
        for name, symbol_id in named.items():
            if symbol_id not in compiled and program.definitions[symbol_id].kind in ("function", "method", "property"):
                yield BindingRow(
                    name=f"{file.module}.{name}", path=None, line=None, symbol_id=None, binding_id=symbol_id
                )
