"""Resolves the calls in Python functions to the definitions that they reach."""

from collections import defaultdict
from typing import NamedTuple

from tfindex.extract.python.facts import Use
from tfindex.link.python.program import CALLABLE_KINDS, File, Program, Thing, Value
from tfindex.store.rows import CallRow

# Where the work of calling an object is written. Keras's `__call__` only leads to these.
WORK_METHODS = ("call", "update_state", "update_step", "__call__")
CONSTRUCTORS = ("__init__", "__new__")
# A method of an unknown object is followed only if so few classes nearby have one of its name.
MAX_GUESSES = 3
GUESS_COST, OVERRIDE_COST, VALUE_COST, PROPERTY_COST = 1.0, 0.5, 0.25, 1.5
# The classes that an unknown object most often belongs to, wherever the call is.
COMMON_RECEIVERS = ("BaseResourceVariable", "ResourceVariable", "DatasetV2", "_GraphTensorArrayV2")
BUILTIN_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))


class Edge(NamedTuple):
    target: int | str  # A function's id, or the name of the op behind an operator.
    cost: float
    inferred: bool = False
    on_self: str | None = None  # The method's name, which a subclass may give another meaning.


class _Callee(NamedTuple):
    symbol_id: int | None  # None if it is only guessed.
    edges: list[Edge]  # With what they cost beyond the call itself.


class CallGraph:
    def __init__(self, program: Program, own_ops: set[str]) -> None:
        self.program = program
        self._own_ops = {op.lower(): op for op in own_ops}
        self.edges: dict[int, list[Edge]] = defaultdict(list)
        self.rows: list[CallRow] = []
        self._methods: dict[tuple[str, str], list[int]] = defaultdict(list)  # By file and name.
        self._overrides: dict[int, list[int]] = defaultdict(list)
        self._index_methods()
        for file in program.files:
            self._link(file)
        for method, overrides in self._overrides.items():
            if self._is_abstract(method) and len(overrides) <= 2 * MAX_GUESSES:
                self.edges[method] += [Edge(override, OVERRIDE_COST, True) for override in overrides]

    def _index_methods(self) -> None:
        program = self.program
        for symbol_id, definition in program.definitions.items():
            if definition.kind == "method" and definition.name not in BUILTIN_METHODS:
                owner = program.parent(symbol_id)
                self._methods[program.file_of[symbol_id].path, definition.name].append(symbol_id)
                if program.definitions[owner].name in COMMON_RECEIVERS:
                    self._methods["", definition.name].append(symbol_id)
                if isinstance(inherited := program.member(program.ancestry(owner)[1:], definition.name), Thing):
                    self._overrides[inherited.id].append(symbol_id)

    def _is_abstract(self, method: int) -> bool:
        return all(edge.cost >= 2 for edge in self.edges.get(method, ()))

    def _link(self, file: File) -> None:
        known: dict[tuple[int, str, int], _Callee] = {}
        for position, target, line, cost, use in file.facts.calls:
            edges = self.edges[caller := file.first_id + position]
            if use >= Use.OPERATOR:
                edges.append(Edge(target, cost, use == Use.OPERATOR))
                continue
            key = self._deciding_scope(caller, target.partition(".")[0]), target, use
            if (callee := known.get(key)) is None:
                callee = known[key] = self._callee(target, caller, use)
            if callee.symbol_id:
                self.rows.append(CallRow(caller, callee.symbol_id, line))
            edges += [Edge(to, cost + extra, guessed, on_self) for to, extra, guessed, on_self in callee.edges]

    def _deciding_scope(self, scope: int, head: str) -> int:
        """The functions in one scope mean the same by a name, unless they bind it themselves."""
        program = self.program
        wanted = "class" if head in ("self", "cls", "super") else "module"
        while head not in program.bindings.get(scope, ()) and program.definitions[scope].kind not in (wanted, "module"):
            scope = program.parent(scope)
        return scope

    def _callee(self, target: str, caller: int, use: int) -> _Callee:
        thing, name = self._resolve(target, caller), target.rpartition(".")[2]
        if "." in target and thing is None and (op := self._own_ops.get(name.replace("_", "").lower())):
            return _Callee(None, [Edge(op, 0)])  # `library.zero_out`, on what tf.load_op_library gave.
        if thing is None and use == Use.CALL and target.startswith(("?.", "self.")):
            guesses = self._methods.get(("", name)) or self._methods.get((self.program.file_of[caller].path, name), [])
            return _Callee(None, [Edge(guess, GUESS_COST, True) for guess in guesses if len(guesses) <= MAX_GUESSES])
        kind = self.program.kind(thing)
        if not isinstance(thing, Thing) or (use == Use.VALUE and (kind == "class" or thing.instance_of)):
            return _Callee(None, [])
        symbol_id = thing.id if kind in (*CALLABLE_KINDS, "class") else None
        if name == "__call__" and isinstance(made := self._resolve(target.rpartition(".")[0], caller), Thing):
            thing = Thing(made.id, instance_of=made.instance_of or made.id)  # `Dense(3)(x)`
        on_self = name if target == f"self.{name}" and not thing.instance_of else None
        extra = PROPERTY_COST if kind == "property" else VALUE_COST if use == Use.VALUE else 0
        return _Callee(symbol_id, [Edge(start, extra, False, on_self) for start in self.starts(thing)])

    def _resolve(self, target: str, caller: int) -> Value:
        program = self.program
        head, _, rest = target.partition(".")
        if head not in ("self", "cls", "super"):
            return None if head == "?" else program.resolve(target, caller)
        owner = caller
        while program.definitions[owner].kind not in ("class", "module"):
            owner = program.parent(owner)
        if program.definitions[owner].kind == "module" or not rest:
            return Thing(owner) if head == "cls" and program.definitions[owner].kind == "class" else None
        classes = program.ancestry(owner)[head == "super" :]
        name, *attributes = rest.split(".")
        value = program.member(classes, name) or program.member(classes, f"self.{name}")
        for attribute in attributes:
            value = value and program.attribute(value, attribute)
        return value

    def starts(self, thing: Thing) -> list[int]:
        """The functions that run first when the thing is called."""
        if thing.instance_of:
            return self.methods(thing.instance_of, WORK_METHODS)[:1]
        if self.program.definitions[thing.id].kind == "class":
            return self.methods(thing.id, CONSTRUCTORS)
        return [thing.id, *thing.bound]

    def methods(self, class_id: int, names: tuple[str, ...]) -> list[int]:
        found = (self.program.member(self.program.ancestry(class_id), name) for name in names)
        return [method.id for method in found if isinstance(method, Thing)]
