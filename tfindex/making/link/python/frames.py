"""Finds the values of one scope's steps: which function, class or object each name and attribute stands for."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from tfindex.making.extract.facts import COLUMN_BITS
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import PythonStep
from tfindex.making.link.python.postponing import Needed, Postponed, resume
from tfindex.making.link.python.program import PythonProgram, ResolvedObject
from tfindex.making.link.python.values import (
    NONE,
    PLAIN,
    Closure,
    Constant,
    EnclosingFrame,
    Instance,
    Items,
    MaybeValue,
    Method,
    Super,
    Value,
    function_of,
    unwrap_maybe,
)

# An object of this Keras class stands for the backend in use.
BACKEND_SWITCH, BACKEND = "DynamicBackend", "keras.src.backend.tensorflow"
PLAIN_BUILTINS = frozenset(
    {"len", "int", "float", "str", "bool", "range", "repr", "dict", "set", "isinstance", "hasattr"}
)
MAX_DEPTH = 40  # Of values that wait for one another on Python's stack. Deeper ones are postponed.
MAX_OPTION = 46  # A longer string is a message. It settles no test, and would only tell calls apart.
UNSEEN, _WAITING = Constant("unseen", kinds.UNKNOWN), Constant("waiting", kinds.UNKNOWN)


class ResolvedMember(NamedTuple):
    symbol_id: int | None  # What the name leads to.
    value: Value


NO_MEMBER = ResolvedMember(None, None)


@cache
def constant_of(text: str, kind: int) -> Constant:
    return Constant("", kinds.SOME_STRING) if kind == kinds.STRING and len(text) > MAX_OPTION else Constant(text, kind)


class Evaluator(ABC):
    """What a frame needs from outside its own scope."""

    def __init__(self, program: PythonProgram) -> None:
        self.program = program
        self.depth = 0
        self._declared: dict[tuple[ResolvedObject | str, str], ResolvedMember] = {}

    @abstractmethod
    def open(self, scope: int) -> "Frame":
        """The frame that holds for any call."""

    @abstractmethod
    def member(self, cls: int, name: str, after: int = 0) -> ResolvedMember:
        """Of an object of this class; with `after`, as `super()` finds it."""

    def declared(self, holder: ResolvedObject | str, name: str) -> ResolvedMember:
        """Of a module or a class."""
        if (member := self._declared.get((holder, name))) is None:
            found = self.program.attribute(holder, name)
            member = self._declared[holder, name] = ResolvedMember(self.program.symbol_of(found), self.held(found))
        return member

    def held(self, value: Value) -> Value:
        """The object behind a module's variable, where there is one."""
        if type(value) is ResolvedObject and value.instance_of:
            return Instance(value.instance_of)
        return value

    def joined(self, values: Iterable[Value]) -> Value:
        """What holds for whichever of them it is."""
        found: Value = None
        doubt = has_none = False
        for value in values:
            if type(value) is MaybeValue:
                doubt, has_none, value = doubt or value.doubt, True, value.value
            if value is None:
                doubt = True
            elif value == NONE:
                has_none = True
            elif found is None or found == value:
                found = value
            elif (found := self.common(found, value)) is None:
                return None
        if found is None:
            return NONE if has_none and not doubt else None
        return MaybeValue(found, doubt) if doubt or has_none else found

    def common(self, one: Value, other: Value) -> Value:
        if type(one) is Instance and type(other) is Instance:
            theirs = self.program.mro_of(other.cls)
            return next((Instance(cls) for cls in self.program.mro_of(one.cls) if cls in theirs), None)
        return PLAIN if type(one) is Constant and type(other) is Constant else None


class Frames(Evaluator):
    """The frames that hold for any call, and what objects of each class hold."""

    def __init__(self, program: PythonProgram) -> None:
        super().__init__(program)
        self._open: dict[int, Frame] = {}
        self._members: dict[tuple[int, int, str], ResolvedMember] = {}
        self.attributes: dict[int, dict[str, int]] = defaultdict(dict)  # By class and name.
        self.stores: dict[int, list[tuple[int, int]]] = defaultdict(list)  # By attribute: the methods and steps.
        for file in program.files:
            for attribute, method, step in file.facts.stores:
                symbol_id = file.first_id + attribute
                self.attributes[program.parent(symbol_id)][program.definitions[symbol_id].name] = symbol_id
                self.stores[symbol_id].append((file.first_id + method, step))

    def open(self, scope: int) -> "Frame":
        if (frame := self._open.get(scope)) is None:
            frame = self._open[scope] = Frame(self, scope, self.program.definitions[scope].steps)
        return frame

    def forget(self) -> None:
        """Frees the memory of all functions' frames. Any that is needed again gets the same values."""
        for frame in self._open.values():
            if frame.definition.is_function:
                frame.definition.keep_only_packed()
        self._open.clear()
        self._members.clear()

    def uncached_frame(self, scope: int) -> "Frame":
        """A frame that is not kept. Most functions are read once, for their references."""
        definition = self.program.definitions[scope]
        return self.open(scope) if not definition.is_function else Frame(self, scope, definition.steps_uncached())

    def member(self, cls: int, name: str, after: int = 0) -> ResolvedMember:
        if (found := self._members.get(key := (cls, after, name))) is None:
            classes = self.program.mro_of(cls)
            found = self._members[key] = self._member(
                classes[classes.index(after) + 1 :] if after in classes else classes, name
            )
        return found

    def _member(self, classes: list[int], name: str) -> ResolvedMember:
        declared = self.program.member(classes, name)
        if isinstance(declared, ResolvedObject) and self.program.kind(declared) != "constant":
            return ResolvedMember(declared.id, declared)
        attributes = [self.attributes[cls][name] for cls in classes if name in self.attributes.get(cls, ())]
        if not attributes:
            return ResolvedMember(declared.id if isinstance(declared, ResolvedObject) else None, declared)
        stored = (self.open(method).value(step) for method, step in self.stores[attributes[0]])
        return ResolvedMember(attributes[-1], self.joined(stored))


class Frame:
    """Nothing is known here of the arguments but their annotations, and any branch may be taken."""

    __slots__ = ("_result", "_values", "definition", "frames", "program", "scope", "steps")

    def __init__(
        self, frames: Evaluator, scope: int, steps: list[PythonStep], known: list[Value] | None = None
    ) -> None:
        """`known` has a value for each step, or UNSEEN."""
        self.frames = frames
        self.program = frames.program
        self.scope = scope
        self.definition = self.program.definitions[scope]
        self.steps = steps
        self._values: list[Value] = [None] + [UNSEEN] * (len(self.steps) - 1) if known is None else known
        self._result: Value = UNSEEN

    def value(self, position: int) -> Value:
        value = self._values[position]
        if value is not UNSEEN and value is not _WAITING:
            return value
        frames, values = self.frames, self._values
        depth = frames.depth
        if value is _WAITING or depth > MAX_DEPTH:
            raise Postponed(Needed(self, position))
        values[position], frames.depth = _WAITING, depth + 1
        try:
            values[position] = self.evaluate(self.steps[position], position)
        except Postponed as postponed:
            postponed.waiting.append(Needed(self, position))
            if depth:
                raise
            resume(postponed)
        finally:
            frames.depth = depth
        return values[position]

    def is_waiting(self, position: int) -> bool:
        return self._values[position] is _WAITING

    def stop_waiting(self, position: int) -> None:
        if self.is_waiting(position):
            self._values[position] = UNSEEN

    def give_up(self, position: int) -> None:
        self._values[position] = None

    def result(self) -> Value:
        """What a call returns."""
        if self._result is UNSEEN:
            self._result = self.annotated(self.definition.result) or self.returned()
        return self._result

    def returned(self) -> Value:
        returns = [step for step in self.steps if step.kind == kinds.RETURN]
        if any(step.text == "yield" for step in returns):
            return None
        return self.frames.joined([self.value(step.operands[0]) for step in returns])

    def evaluate(self, step: PythonStep, position: int) -> Value:
        kind, text, operands = step.kind, step.text, step.operands
        if kind == kinds.NAME:
            return self.frames.held(self.named(step))
        if kind == kinds.ATTRIBUTE:
            return self.attribute(self.value(operands[0]), text).value
        if kind == kinds.CALL:
            return self.called(operands)
        if kind == kinds.PARAMETER:
            return self.parameter(text, operands, position)
        if kind in (kinds.KEYWORD, kinds.STORE):
            return self.value(operands[-1])
        if kind in kinds.CONSTANTS:
            return constant_of(text, kind)
        if kind == kinds.CHOICE:
            return self.choice(*operands)
        if kind == kinds.OPERATOR:
            return self.operator(text, operands)
        if kind == kinds.DEFINED:
            symbol_id = self.program.file_of[self.scope].first_id + step.definition
            return (
                Closure(symbol_id, self)
                if self.program.definitions[symbol_id].kind == "function"
                else ResolvedObject(symbol_id)
            )
        if kind == kinds.OUTER:
            return self.enclosing(self.program.file_of[self.scope].first_id + step.definition).value(step.position)
        if kind == kinds.IMPORT:
            return self.program.evaluate(self.scope, position, 0)
        if kind == kinds.ENTERED and type(entered := unwrap_maybe(self.value(operands[0]))) is Instance:
            method = self.frames.member(entered.cls, "__enter__").value
            given = self.frames.open(method.id).result() if isinstance(method, ResolvedObject) else None
            return entered if type(given) is Instance and given.cls in self.program.mro_of(entered.cls) else given
        return self.collection(step)

    def choice(self, test: int, chosen: int, other: int) -> Value:
        return self.frames.joined([self.value(chosen), self.value(other)])

    def collection(self, step: PythonStep) -> Value:
        return PLAIN if step.kind == kinds.ITEMS and step.text != "lambda" else None

    def enclosing(self, function: int) -> EnclosingFrame:
        return self.frames.open(function)

    def named(self, step: PythonStep) -> Value:
        operands = step.operands
        if not self.definition.is_function:
            found = self.program.resolve(step.text, self.scope, step.place >> COLUMN_BITS or None)
            return found or (self.value(operands[0]) if operands else None)
        return self.value(operands[0]) if operands else self.program.free_name(step.text, self.scope)

    def attribute(self, holder: Value, name: str) -> ResolvedMember:
        if holder is None:
            return NO_MEMBER
        if type(holder) is str or type(holder) is ResolvedObject:
            return self.frames.declared(holder, name)
        if type(holder) is MaybeValue:
            symbol_id, value = self.attribute(
                self._as_defining_base(holder.value, name) if holder.doubt else holder.value, name
            )
            return ResolvedMember(symbol_id, MaybeValue(unwrap_maybe(value), True) if holder.doubt and value else value)
        if type(holder) is Instance:
            if self.program.definitions[holder.cls].name == BACKEND_SWITCH and BACKEND in self.program.modules:
                return self.attribute(BACKEND, name)
            return self.bound(self.frames.member(holder.cls, name), holder, name)
        if type(holder) is Super:
            receiver = holder.receiver
            cls = receiver.cls if type(receiver) is Instance else holder.after
            return self.bound(self.frames.member(cls, name, holder.after), receiver, name)
        return ResolvedMember(
            None, PLAIN if type(holder) in (Constant, Items) and holder != NONE and name in ("join", "format") else None
        )

    def _as_defining_base(self, sample: Value, name: str) -> Value:
        """Returns an instance of the most basic class that defines the method `name`, for an object whose exact class
        is uncertain. Other values are returned unchanged."""
        if type(sample) is not Instance or type(self.frames.member(sample.cls, name).value) is not ResolvedObject:
            return sample
        having = [cls for cls in self.program.mro_of(sample.cls) if name in self.program.bindings[cls]]
        return Instance(having[-1]) if having else sample

    def bound(self, member: ResolvedMember, receiver: Value, name: str) -> ResolvedMember:
        symbol_id, value = member
        if type(value) is not ResolvedObject or symbol_id != value.id:
            return member
        kind = self.program.kind(value)
        if kind == "property":
            return ResolvedMember(symbol_id, self.property(value, receiver))
        return ResolvedMember(
            symbol_id, Method(value, receiver) if kind in ("method", "function") else self.frames.held(value)
        )

    def property(self, getter: ResolvedObject, receiver: Value) -> Value:
        return self.frames.open(getter.id).result()

    def parameter(self, name: str, operands: tuple[int, ...], position: int) -> Value:
        if position == self.definition.parameters[0] and name in ("self", "cls"):
            owner = self.program.parent(self.scope)
            if self.program.definitions[owner].kind == "class":
                return Instance(owner) if name == "self" else ResolvedObject(owner)
        return PLAIN if name.startswith("*") else self.annotated(operands[1])

    def annotated(self, position: int) -> Value:
        """An object of the class that an annotation names."""
        if not position:
            return None
        step = self.steps[position]
        if step.kind == kinds.OPERATOR and len(step.operands) == 2:
            left, right = step.operands
            if step.text == "[]" and self.steps[left].name == "Optional":
                return (value := self.annotated(right)) and MaybeValue(value, False)
            if step.text == "|" and self.steps[right].kind == kinds.LITERAL and self.steps[right].text == "None":
                return (value := self.annotated(left)) and MaybeValue(value, False)
        is_quoted = step.kind == kinds.STRING and step.text.replace(".", "_").isidentifier()
        named = self.program.resolve(step.text, self.scope) if is_quoted else self.value(position)
        return (
            Instance(named.id)
            if type(named) is ResolvedObject and not named.kind and self.program.kind(named) == "class"
            else None
        )

    def operator(self, sign: str, operands: tuple[int, ...]) -> Value:
        if sign == ":":
            return self.annotated(operands[1]) or self.value(operands[0])
        return self.frames.joined([self.value(step) for step in operands]) if sign == "or" else None

    def called(self, operands: tuple[int, ...]) -> Value:
        callee = self.value(operands[0])
        if callee is None and self.steps[operands[0]].kind == kinds.NAME:
            return self.builtin(self.steps[operands[0]].text, operands[1:])
        given = self.call(unwrap_maybe(callee), operands[1:])
        return MaybeValue(unwrap_maybe(given), True) if given and type(callee) is MaybeValue and callee.doubt else given

    def builtin(self, name: str, arguments: tuple[int, ...]) -> Value:
        if name == "super":
            frame: EnclosingFrame = self
            while frame.definition.kind != "module":
                if self.program.definitions[owner := self.program.parent(frame.scope)].kind == "class":
                    break
                frame = frame.enclosing(owner)
            else:
                return None
            named = self.value(arguments[0]) if arguments else None
            receiver = frame.value(frame.definition.parameters[0]) if frame.definition.parameters else None
            return Super(receiver, named.id if type(named) is ResolvedObject else owner)
        return PLAIN if name in PLAIN_BUILTINS else None

    def call(self, callee: Value, arguments: tuple[int, ...]) -> Value:
        function = function_of(callee)
        if function is None or (type(callee) is ResolvedObject and callee.kind):
            return None
        return (
            Instance(function)
            if self.program.definitions[function].kind == "class"
            else self.frames.open(function).result()
        )
