"""All Python files as one program, in which a name can be followed to its definition."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.common.format import FIRST_PYTHON_ID
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import MODULE, Definition, NameBinding, PythonFacts, PythonStep
from tfindex.making.extract.python.spelling import SpelledCall, call_at, dotted_at, string_at, unwrapped

CALLABLE_KINDS = ("function", "method", "property")
MAX_DEPTH = 60
MAX_NESTING = 8  # Of calls in one value. In a function, each `x = f(x, x)` would double the work.
AT_THE_END = 1 << 30  # As a line.


class PythonFile(NamedTuple):
    path: str
    module: str
    first_id: int  # The symbol id of the module; its definitions follow.
    facts: PythonFacts


class ResolvedObject(NamedTuple):
    """What a name means, unless it is a module, which is just its dotted name."""

    id: int
    bound: tuple[int, ...] = ()  # For what a factory made: the functions that the factory was given.
    instance_of: int | None = None
    kind: str | None = None  # Where it differs from the definition's.


Value = ResolvedObject | str | None


class _CachedValue(NamedTuple):
    value: Value
    depth: int  # Of the look-ups that it took. They count against the limit again wherever it is used.


def module_name(path: str) -> str:
    return canonical(path.rpartition(".")[0].removesuffix("/__init__").replace("/", "."))


def canonical(module: str) -> str:
    """TensorFlow 1.15 forwards `tensorflow.x` to `tensorflow_core.x`."""
    return module.replace("tensorflow_core", "tensorflow", 1) if module.startswith("tensorflow_core") else module


class PythonProgram:
    def __init__(self, facts: dict[str, PythonFacts], legacy_keras: bool) -> None:
        self.files: list[PythonFile] = []
        self.definitions: dict[int, Definition] = {}
        self.file_of: dict[int, PythonFile] = {}
        self.bindings: dict[int, dict[str, list[NameBinding]]] = defaultdict(dict)  # By scope and name.
        self.patches: dict[int | str, dict[str, Value]] = defaultdict(dict)  # By class or module.
        for path, found in facts.items():
            self._add(PythonFile(path, module_name(path), FIRST_PYTHON_ID + len(self.definitions), found))
        self.modules = {file.module: file for file in sorted(self.files, key=lambda file: file.path.endswith(".py"))}
        self.packages = {name.rsplit(".", up)[0] for name in self.modules for up in range(name.count(".") + 1)}
        self.legacy_keras = legacy_keras
        self._known: dict[tuple[int, str], _CachedValue] = {}
        self._pending: set[tuple[int, str, int]] = set()
        self._cuts = 0  # How often a cycle was cut. What is found meanwhile depends on where it was entered.
        self._deepest = 0  # The most that were pending during the look-up at hand.
        self._starred_into: dict[str, set[int]] = {}  # By name: the modules whose `*` it has been sought through.
        self._ancestries: dict[int, list[int]] = {}
        self._open_classes = 0
        self._free: dict[tuple[int, str], Value] = {}

    def _add(self, file: PythonFile) -> None:
        self.files.append(file)
        for symbol_id, definition in enumerate(file.facts.definitions, file.first_id):
            self.definitions[symbol_id] = definition
            self.file_of[symbol_id] = file
        for binding in file.facts.bindings:
            self.bindings[file.first_id + binding.scope].setdefault(binding.name, []).append(binding)

    def step(self, scope: int, position: int) -> PythonStep:
        return self.definitions[scope].steps[position]

    def parent(self, symbol_id: int) -> int:
        return self.file_of[symbol_id].first_id + self.definitions[symbol_id].parent

    def kind(self, value: Value) -> str | None:
        if isinstance(value, ResolvedObject):
            return value.kind or self.definitions[value.id].kind
        return value and "module"

    def patch(self, owner: int | str, name: str, value: Value) -> None:
        self.patches[owner][name] = value
        self._known.clear()

    def resolve(self, dotted: str, scope: int, before: int | None = None) -> Value:
        head, *attributes = dotted.split(".")
        value, file = self.lookup(scope, head, before), self.file_of[scope]
        while value is None and scope != file.first_id:
            scope = self.parent(scope)
            if self.definitions[scope].kind != "class":
                value = self.lookup(scope, head)
        if value == "sys" and attributes == ["modules"]:  # sys.modules[__name__]
            return file.module
        for name in attributes:
            value = value and self.attribute(value, name)
        return value

    def free_name(self, name: str, function: int) -> Value:
        """What a name means in a function that has no variable of that name yet."""
        module = self.file_of[function].first_id
        parent = module + self.definitions[function].parent
        if parent != module and self.definitions[parent].kind != "class":
            return self.resolve(name, parent)  # It may be a function that is defined further down.
        if (module, name) not in self._free:
            self._free[module, name] = self.lookup(module, name)
        return self._free[module, name]

    def symbol_of(self, value: Value) -> int | None:
        if isinstance(value, str):
            return self.modules[value].first_id if value in self.modules else None
        return value and value.id

    def attribute(self, owner: ResolvedObject | str, name: str) -> Value:
        if isinstance(owner, ResolvedObject):
            class_id = owner.instance_of or owner.id
            return self.member(self.mro_of(class_id), name) if self.definitions[class_id].kind == "class" else None
        if owner in self.patches and name in self.patches[owner]:
            return self.patches[owner][name]
        file, submodule = self.modules.get(owner), f"{owner}.{name}"
        return (file and self.lookup(file.first_id, name)) or (submodule if submodule in self.packages else None)

    def member(self, classes: list[int], name: str) -> Value:
        for class_id in classes:
            if class_id in self.patches and name in self.patches[class_id]:
                return self.patches[class_id][name]
            if name in self.bindings[class_id]:
                return self.lookup(class_id, name)
        return None

    def lookup(self, scope: int, name: str, before: int | None = None) -> Value:
        """What `name` means in this very scope: at its end, or just before a line."""
        bindings = self.bindings[scope].get(name, ())
        if before is not None and bindings and bindings[-1].line >= before:
            earlier = [binding for binding in bindings if binding.line < before]
            return self._last(scope, name, earlier) or self._starred(scope, name)
        depth = len(self._pending)
        if (known := self._known.get((scope, name))) and depth + known.depth <= MAX_DEPTH:
            self._deepest = max(self._deepest, depth + known.depth)
            return known.value
        cuts, deepest, self._deepest = self._cuts, self._deepest, depth
        value = (self._last(scope, name, bindings) if bindings else None) or self._starred(scope, name)
        if cuts == self._cuts:
            self._known[scope, name] = _CachedValue(value, self._deepest - depth + 1)
        self._deepest = max(deepest, self._deepest)
        return value

    def _last(self, scope: int, name: str, bindings: list[NameBinding]) -> Value:
        start = len(bindings) - 1
        while start > 0 and bindings[start].fallback:
            start -= 1
        constant = None
        for binding in bindings[start:]:
            key = scope, name, binding.line
            if key in self._pending or len(self._pending) > MAX_DEPTH:
                self._cuts += 1
                continue
            self._pending.add(key)
            self._deepest = max(self._deepest, len(self._pending))
            value = self.evaluate(scope, binding.value, binding.line)
            self._pending.remove(key)
            own = None if binding.constant is None else self.file_of[scope].first_id + binding.constant
            if isinstance(value, ResolvedObject) and value.instance_of and own:
                return value._replace(id=own, kind=None)
            if value:
                return value
            if own and not constant:
                # `Point = namedtuple(...)`, or a protobuf class that is exported by a call.
                is_called = self.step(scope, binding.value).kind == kinds.CALL
                is_class = is_called and name[0].isupper() and not name.isupper()
                constant = ResolvedObject(own, kind="class" if is_class else None)
        return constant

    def _starred(self, scope: int, name: str) -> Value:
        if "*" not in self.bindings[scope]:
            return None
        is_first, key = name not in self._starred_into, (scope, name, 0)
        if scope in self._starred_into.get(name, ()) or len(self._pending) > MAX_DEPTH:
            self._cuts += 1
            return None
        self._starred_into.setdefault(name, set()).add(scope)
        self._pending.add(key)
        self._deepest = max(self._deepest, len(self._pending))
        try:
            for file in self.starred_files(scope):
                listed = file.facts.listed_names.get("__all__")
                is_exported = name in listed if listed else not name.startswith("_")
                if is_exported and (value := self.lookup(file.first_id, name)):
                    return value
            return None
        finally:
            self._pending.remove(key)
            if is_first:
                del self._starred_into[name]

    def starred_files(self, scope: int) -> Iterator[PythonFile]:
        for binding in reversed(self.bindings[scope].get("*", ())):
            if file := self.modules.get(self.imported(self.step(scope, binding.value), scope)):
                yield file

    def imports_of(self, file: PythonFile) -> Iterator[PythonStep]:
        steps = (file.facts.definitions[binding.scope].steps[binding.value] for binding in file.facts.bindings)
        return (step for step in steps if step.kind == kinds.IMPORT)

    def imported(self, statement: PythonStep, scope: int) -> str:
        """The whole name of the module, which a relative import leaves out."""
        name = statement.text.lstrip(".")
        if levels := len(statement.text) - len(name):
            package = self.file_of[scope].path.split("/")[:-levels]
            name = ".".join([*package, name] if name else package)
        return canonical(name)

    def _real_module(self, module: str) -> str:
        """`tensorflow.compat.v2`, which Keras 2 imports, has no file: TensorFlow extends its own `__path__`."""
        if module in self.packages or not module.startswith("tensorflow."):
            return module
        package, _, name = module.rpartition(".")
        found = self.attribute(self._real_module(package), name)
        return found if isinstance(found, str) else module

    def evaluate(self, scope: int, position: int, line: int, nesting: int = 0) -> Value:
        """A step's value as its file is imported, where names mean what they do before that line."""
        steps = self.definitions[scope].steps
        step = steps[position := unwrapped(steps, position)]
        if step.kind == kinds.IMPORT:
            return self._import(step, scope)
        if step.kind == kinds.DEFINED:
            return ResolvedObject(self.file_of[scope].first_id + step.definition)
        if dotted := dotted_at(steps, position):
            return self.resolve(dotted, scope, line)
        call = call_at(steps, position) if nesting < MAX_NESTING else None
        return call and self._called(call, scope, position, line, nesting + 1)

    def _import(self, step: PythonStep, scope: int) -> Value:
        module = self._real_module(self.imported(step, scope))
        if not step.member:
            return module
        if module == self.file_of[scope].module and f"{module}.{step.member}" in self.packages:
            return f"{module}.{step.member}"
        return self.attribute(module, step.member)

    def _called(self, call: SpelledCall, scope: int, position: int, line: int, nesting: int) -> Value:
        name = call.name
        if name.endswith("KerasLazyLoader"):
            return self._keras_module(call, scope)
        callee = self.evaluate(scope, call.callee, line, nesting) if name else None
        values = (self.evaluate(scope, one, line, nesting) for one in [*call.arguments, *call.keywords.values()])
        given = [value for value in values if isinstance(value, ResolvedObject) and self.kind(value) != "constant"]
        if isinstance(callee, ResolvedObject):
            definition = self.definitions[callee.id]
            if definition.kind == "class":
                return ResolvedObject(callee.id, instance_of=callee.id, kind="constant")
            is_factory = definition.returns and not definition.copies_metadata
            made = self.evaluate(callee.id, definition.returns, AT_THE_END, nesting) if is_factory else None
            if isinstance(made, ResolvedObject) and self.parent(made.id) == callee.id:
                if made.kind == "property" and (own := self._assigned(scope, position)):
                    return ResolvedObject(own, kind="property")  # Else all that one factory makes would be its getter.
                return made._replace(bound=tuple(thing.id for thing in given))
        if not given or (self.kind(given[0]) == "class" and name and "deprecat" not in name):
            return None
        if name == "partial" and len(given) > 1:
            return given[0]._replace(bound=tuple(thing.id for thing in given[1:]))
        return given[0]._replace(kind="property") if name == "property" else given[0]

    def _assigned(self, scope: int, call: int) -> int | None:
        """The definition that the statement `name = call` makes."""
        bindings = (binding for named in self.bindings[scope].values() for binding in named)
        made = next((binding.constant for binding in bindings if binding.value == call), None)
        return made and self.file_of[scope].first_id + made

    def _keras_module(self, loader: SpelledCall, scope: int) -> str | None:
        keywords = {name: string_at(self.definitions[scope].steps, step) for name, step in loader.keywords.items()}
        api = "api._v1.keras" if keywords.get("mode") == "v1" else "api._v2.keras"
        choices = [f"tf_keras.{api}"] if self.legacy_keras else ["keras._tf_keras.keras", f"keras.{api}"]
        package = next((choice for choice in choices if choice in self.modules), "")
        module = ".".join(filter(None, [package, keywords.get("submodule")]))
        return module if package and module in self.modules else None

    def compute_mros(self) -> None:
        """In the order of the files, since a cycle of bases is cut where it is first entered."""
        for symbol_id, definition in self.definitions.items():
            if definition.bases:
                self.mro_of(symbol_id)

    def mro_of(self, class_id: int) -> list[int]:
        """The class and its bases in the order in which Python searches them."""
        if class_id not in self._ancestries:
            self._ancestries[class_id] = [class_id]  # Ends a cycle.
            self._open_classes += 1
            lines = [self.mro_of(base) for base in self.bases(class_id) if self._open_classes < MAX_DEPTH]
            self._open_classes -= 1
            # Keeping the last mention of each class gives C3's order for all but contrived hierarchies.
            backwards = dict.fromkeys(ancestor for line in reversed(lines) for ancestor in reversed(line))
            self._ancestries[class_id] = [class_id, *reversed(backwards)][:MAX_DEPTH]
        return self._ancestries[class_id]

    def bases(self, class_id: int) -> Iterator[int]:
        definition = self.definitions[class_id]
        scope = self.parent(class_id)
        for base in definition.bases:
            call = call_at(self.definitions[scope].steps, base)
            for position in call.arguments[1:] if call and call.name == "with_metaclass" else [base]:
                value = self.evaluate(scope, position, definition.line)
                if isinstance(value, ResolvedObject) and not value.kind and self.kind(value) == "class":
                    yield value.id

    def module_statements(self) -> Iterator[tuple[PythonFile, NameBinding]]:
        """The module-level statements that change another object: `a.b = c`, setattr, bare calls."""
        for file in self.files:
            for binding in file.facts.bindings:
                if binding.scope == MODULE and ("." in binding.name or not binding.name):
                    yield file, binding
