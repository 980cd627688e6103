"""The assignment that gives a name its value. A link leads there, and not to where the value came from."""

from tfindex.making.extract.facts import COLUMN_BITS
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import PythonStep
from tfindex.making.link.python.frames import Frame
from tfindex.making.link.python.program import AT_THE_END, PythonProgram, ResolvedObject
from tfindex.making.link.python.values import Instance, Super, Value, unwrap_maybe

MAX_IMPORTS = 12  # One after another.


def defining_assignment(frame: Frame, position: int) -> int | None:
    """None if a `def`, a `class` or a module is what the step names."""
    program, step = frame.program, frame.steps[position]
    if step.kind == kinds.IMPORT:
        return _imported(program, step, frame.scope, 0)
    if step.kind != kinds.NAME:
        return _of_member(program, unwrap_maybe(frame.value(step.operands[0])), step.text)
    scope, line = frame.scope, step.place >> COLUMN_BITS
    while step.text not in program.bindings[scope] and program.definitions[scope].kind != "module":
        scope = program.parent(scope)
        while program.definitions[scope].kind == "class":  # A method does not see its class's names.
            scope = program.parent(scope)
    return _in_scope(program, scope, step.text, line if scope == frame.scope else AT_THE_END, 0)


def _of_member(program: PythonProgram, holder: Value, name: str) -> int | None:
    if type(holder) is str:
        file = program.modules.get(holder)
        return _in_scope(program, file.first_id, name, AT_THE_END, 0) if file else None
    if type(holder) is Instance:
        classes = program.mro_of(holder.cls)
    elif type(holder) is ResolvedObject:
        classes = program.mro_of(holder.instance_of or holder.id)
    else:
        classes = program.mro_of(holder.after)[1:] if type(holder) is Super else []
    owner = next((cls for cls in classes if name in program.bindings[cls]), None)
    return None if owner is None else _in_scope(program, owner, name, AT_THE_END, 0)


def _in_scope(program: PythonProgram, scope: int, name: str, before: int, imports: int) -> int | None:
    if imports > MAX_IMPORTS:
        return None
    earlier = [binding for binding in program.bindings[scope].get(name, ()) if binding.line < before]
    if not earlier:
        starred = (file.first_id for file in program.starred_files(scope) if name in program.bindings[file.first_id])
        return next((_in_scope(program, module, name, AT_THE_END, imports + 1) for module in starred), None)
    binding = next((binding for binding in reversed(earlier) if not binding.fallback), earlier[0])
    step = program.step(scope, binding.value)
    if step.kind == kinds.IMPORT:  # A lazy loader counts as one.
        return _imported(program, step, scope, imports + 1)
    return None if binding.constant is None else program.file_of[scope].first_id + binding.constant


def _imported(program: PythonProgram, step: PythonStep, scope: int, imports: int) -> int | None:
    file = program.modules.get(program.imported(step, scope)) if step.member else None
    return _in_scope(program, file.first_id, step.member, AT_THE_END, imports) if file else None
