"""Resolves the calls in Python functions to the definitions that they reach."""

from collections import defaultdict
from typing import NamedTuple

from tfindex.extract.python.facts import Call, Use
from tfindex.link.python.program import CALLABLE_KINDS, File, Program, Thing, Value
from tfindex.store.rows import CallRow

# Where the work of calling an object is written. Keras's `__call__` only leads to these.
WORK_METHODS = ("call", "update_state", "update_step", "__call__")
CONSTRUCTORS = ("__init__", "__new__")
# A method of an unknown object is followed only if so few classes nearby have one of its name.
MAX_GUESSES = 3
GUESS_COST, OVERRIDE_COST, VALUE_COST = 1.0, 0.5, 0.25
# The classes that an unknown object most often belongs to, wherever the call is.
COMMON_RECEIVERS = ("BaseResourceVariable", "ResourceVariable", "DatasetV2", "_GraphTensorArrayV2")
BUILTIN_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))


class Edge(NamedTuple):
    target: int | str  # A function's id, or the name of the op behind an operator.
    cost: float
    inferred: bool = False
    on_self: str | None = None  # The method's name, which a subclass may give another meaning.


class CallGraph:
    def __init__(self, program: Program) -> None:
        self.program = program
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
                if isinstance(
                    inherited := program.member(program.ancestry(owner)[1:], definition.name), Thing
                ):
                    self._overrides[inherited.id].append(symbol_id)

    def _is_abstract(self, method: int) -> bool:
        return all(edge.cost >= 2 for edge in self.edges.get(method, ()))

    def _link(self, file: File) -> None:
        resolved: dict[tuple[int, str], Value] = {}
        for call in file.facts.calls:
            caller = file.first_id + call.caller
            if call.use == Use.OPERATOR:
                self.edges[caller].append(Edge(call.target, call.cost, True))
                continue
            if (caller, call.target) not in resolved:
                resolved[caller, call.target] = self._resolve(call.target, caller)
            value = resolved[caller, call.target]
            if isinstance(value, Thing):
                self._add(caller, call, value)
            elif call.use == Use.CALL and call.target.startswith(("?.", "self.")) and value is None:
                name = call.target.rpartition(".")[2]
                guesses = self._methods.get(("", name)) or self._methods.get((file.path, name), [])
                if len(guesses) <= MAX_GUESSES:
                    self.edges[caller] += [Edge(guess, call.cost + GUESS_COST, True) for guess in guesses]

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

    def _add(self, caller: int, call: Call, thing: Thing) -> None:
        kind = self.program.kind(thing)
        if call.use == Use.VALUE and kind not in CALLABLE_KINDS:
            return
        is_object = thing.instance_of is not None
        if not is_object and kind in (*CALLABLE_KINDS, "class"):
            self.rows.append(CallRow(caller, thing.id, call.line))
        if call.target.endswith(".__call__") and not call.target.startswith("super."):
            is_object = kind == "method"
            thing = (
                Thing(thing.id, instance_of=self._class_called(call.target, caller)) if is_object else thing
            )
        head, _, name = call.target.partition(".")
        on_self = name if head == "self" and "." not in name and not is_object else None
        cost = call.cost + (VALUE_COST if call.use == Use.VALUE else 0)
        self.edges[caller] += [Edge(target, cost, False, on_self) for target in self.starts(thing)]

    def _class_called(self, target: str, caller: int) -> int | None:
        made = self._resolve(target.removesuffix(".__call__"), caller)
        return made.instance_of or made.id if isinstance(made, Thing) else None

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
