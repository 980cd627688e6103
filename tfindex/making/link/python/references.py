"""Turns every Python scope's steps into references and calls, and its classes into bases and overrides."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

from tfindex.common.format import STALE_KERAS
from tfindex.common.rows import BaseRow, CallRow, OverrideRow, UnresolvedRow
from tfindex.common.words import words_in
from tfindex.making.extract.facts import COLUMN_BITS, Role
from tfindex.making.extract.python import facts as kinds
from tfindex.making.link.python.assignments import defining_assignment
from tfindex.making.link.python.frames import Frame, Frames
from tfindex.making.link.python.program import CALLABLE_KINDS, PythonFile, ResolvedObject
from tfindex.making.link.python.values import MaybeValue, Value, function_of
from tfindex.making.link.references import RefRows
from tfindex.making.store.batches import Flat, Rows

USE, CALL, BASE, IMPORT, WRITE = map(int, (Role.USE, Role.CALL, Role.BASE, Role.IMPORT, Role.WRITE))
BUILTIN_MEMBERS = frozenset(name for kind in (str, list, dict, set, int, bytes) for name in dir(kind))
OTHER_BACKENDS = tuple(f"keras/src/backend/{name}/" for name in ("jax", "torch", "numpy", "openvino"))
ABBREVIATIONS = {"ctx": "context", "op": "operation", "g": "graph", "var": "variable", "v": "variable", "t": "tensor"}


class PythonReferenceLinker:
    def __init__(self, frames: Frames, file_ids: dict[str, int], compiled: dict[int, int]) -> None:
        """`compiled` leads from a stub's definition to the C++ symbol of its binding."""
        self.frames = frames
        self.program = program = frames.program
        self.file_ids = file_ids
        self.compiled = compiled
        self.callees: dict[int, set[int]] = defaultdict(set)
        self.unresolved = Counter[str]()
        self.overrides: dict[int, list[int]] = defaultdict(list)  # By the method that they override.
        self._roots: dict[str, list[int]] = defaultdict(list)  # By name: the methods that override none.
        self._member_names: set[str] = set()
        self._assignments: dict[tuple[int, str], int | None] = {}  # By module and name.
        self._guesses: dict[tuple[str, str, str], int | None] = {}
        for symbol_id, definition in program.definitions.items():
            if definition.kind in ("method", "property", "attribute"):
                self._index_member(symbol_id)

    def _index_member(self, symbol_id: int) -> None:
        program, definition = self.program, self.program.definitions[symbol_id]
        self._member_names.add(definition.name)
        owner = program.parent(symbol_id)
        if definition.kind == "attribute" or program.definitions[owner].kind != "class":
            return
        found = (program.member(program.mro_of(base), definition.name) for base in program.bases(owner))
        methods = (m.id for m in found if isinstance(m, ResolvedObject) and program.kind(m) in CALLABLE_KINDS)
        # One function may serve as many methods, as the wrapper of all binary operators does.
        overridden = dict.fromkeys(m for m in methods if program.definitions[m].name == definition.name)
        for base in overridden:
            self.overrides[base].append(symbol_id)
        if (
            not overridden
            and definition.kind == "method"
            and not program.file_of[symbol_id].path.startswith(OTHER_BACKENDS)
        ):
            self._roots[definition.name].append(symbol_id)

    def rows(self, files: list[PythonFile]) -> Iterator[Rows]:
        program, paths = self.program, {file.path for file in files}
        classes = (i for i, one in program.definitions.items() if one.bases and program.file_of[i].path in paths)
        yield (
            BaseRow(cls, base)
            for cls in classes
            for base in dict.fromkeys(program.bases(cls))
            if base not in self.compiled
        )
        yield sorted(
            OverrideRow(method, base)
            for base, found in self.overrides.items()
            for method in found
            if base not in self.compiled and program.file_of[method].path in paths
        )
        for file in files:
            if file.path in self.file_ids:
                refs, calls = RefRows(self.file_ids[file.path]), dict[tuple[int, int, int], None]()
                for scope, definition in enumerate(file.facts.definitions, file.first_id):
                    if definition.has_steps:
                        self._read(file, self.frames.uncached_frame(scope), refs, calls)
                yield refs.rows()
                yield Flat(CallRow, list(chain.from_iterable(calls)))
        yield (UnresolvedRow("python", name, count) for name, count in sorted(self.unresolved.items()))

    def _read(self, file: PythonFile, frame: Frame, refs: RefRows, calls: dict[tuple[int, int, int], None]) -> None:
        program, steps, scope = self.program, frame.steps, frame.scope
        roles, holders = dict[int, int](), set[int]()
        referring = []
        for position, step in enumerate(steps):
            if (kind := step.kind) in kinds.REFERRING:
                if step.place:
                    referring.append(position)
                if kind == kinds.ATTRIBUTE:
                    holders.add(step.operands[0])
            elif kind == kinds.CALL:
                roles[step.operands[0]] = CALL
            elif kind == kinds.OPERATOR and step.text == "base":
                roles[step.operands[0]] = BASE
        for position in referring:
            step = steps[position]
            kind, place = step.kind, step.place
            role, certain = roles.get(position, USE), True
            if kind == kinds.NAME:
                target = _symbol_of(frame, frame.named(step))
            elif kind == kinds.IMPORT:
                target, role = _symbol_of(frame, frame.value(position)), IMPORT
            else:
                name, holder = step.text, frame.value(step.operands[0])
                target = frame.attribute(holder, name).symbol_id
                certain = not (type(holder) is MaybeValue and holder.doubt)
                if kind == kinds.STORE:
                    role = WRITE
                if target is None and holder is None and name in self._member_names:
                    certain = False
                    if role == CALL:
                        target = self._guess(file.path, name, steps[step.operands[0]].name)
                    self.unresolved[name] += target is None
            if target is None or self.compiled.get(target) == 0:
                continue
            defined = program.definitions[target]
            is_its_own = defined.name == (step.member or step.text) and defined.kind != "constant"
            written = target if is_its_own else self._assignment_behind(frame, position) or target
            refs.add(place, self.compiled.get(written, written), scope, role, certain)
            is_passed_on = role == USE and position not in holders and defined.kind in ("function", "method")
            if certain and (role == CALL or is_passed_on) and defined.kind != "attribute":
                self.callees[scope].add(target)
                calls[scope, self.compiled.get(target, target), place >> COLUMN_BITS] = None

    def _assignment_behind(self, frame: Frame, position: int) -> int | None:
        """Most names are the module's own, and so have the same one in all its functions."""
        step, program = frame.steps[position], self.program
        is_function = frame.definition.is_function
        if (
            step.kind != kinds.NAME
            or not is_function
            or "<locals>" in frame.definition.qualified_name
            or step.text in program.bindings[frame.scope]
        ):
            return defining_assignment(frame, position)
        if (key := (program.file_of[frame.scope].first_id, step.text)) not in self._assignments:
            self._assignments[key] = defining_assignment(frame, position)
        return self._assignments[key]

    def _guess(self, path: str, name: str, receiver: str) -> int | None:
        """By the name alone: the one class that has such a method, or the one that the receiver is named after."""
        if name in BUILTIN_MEMBERS:
            return None
        if (key := (path, name, receiver)) not in self._guesses:
            program = self.program
            is_stale = path.startswith(STALE_KERAS)
            found = [
                m for m in self._roots.get(name, ()) if is_stale or not program.file_of[m].path.startswith(STALE_KERAS)
            ]
            words = {ABBREVIATIONS.get(word, word) for word in words_in(receiver)[-1:]}
            namesakes = [m for m in found if words.intersection(words_in(program.definitions[program.parent(m)].name))]
            found = namesakes or found
            same_file = [method for method in found if program.file_of[method].path == path]
            same_package = [method for method in found if program.file_of[method].path[:6] == path[:6]]
            self._guesses[key] = next((some[0] for some in (found, same_file, same_package) if len(some) == 1), None)
        return self._guesses[key]


def _symbol_of(frame: Frame, value: Value) -> int | None:
    return frame.program.symbol_of(value) if type(value) is str else function_of(value)
