"""Follows one call of a function: with these arguments, its defaults for the rest, and the branches that they take."""

from collections import Counter
from collections.abc import Iterator
from typing import cast

from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import PythonStep
from tfindex.making.link.python.frames import UNSEEN, Evaluator, Frame, Frames, ResolvedMember, constant_of
from tfindex.making.link.python.ops import branches, knowledge, tensors
from tfindex.making.link.python.ops.arguments import DEFAULT, arguments_of, by_parameter, without_objects
from tfindex.making.link.python.ops.branches import A_DTYPE, THE_DTYPE, truth_of
from tfindex.making.link.python.ops.knowledge import ANY_DTYPE, CONSTRUCTORS, WORK_METHODS
from tfindex.making.link.python.ops.known_calls import NOT_A_KNOWN_CALL, known_builtin, known_call
from tfindex.making.link.python.ops.operators import operator_value
from tfindex.making.link.python.ops.reach import settle
from tfindex.making.link.python.ops.tensors import restrict_to_dtypes, tensor_in
from tfindex.making.link.python.program import ResolvedObject
from tfindex.making.link.python.values import (
    NONE,
    PLAIN,
    Arguments,
    Closure,
    Constant,
    EnclosingFrame,
    Instance,
    Items,
    MaybeValue,
    Method,
    Super,
    TensorValue,
    Truth,
    Value,
    function_of,
    unwrap_maybe,
)

# From one start of the search, a function may get this many runs, and one more for each step of the code that is
# entered. So only calls whose constants multiply can get there. TensorFlow's own need under a tenth of it.
MAX_NEW_RUNS = 1_000
MAX_NESTING = 1  # Of lists and closures in one argument. Else a function that calls itself could make runs without end.
MAX_ITEMS = 4
DTYPE_ATTRIBUTES = ("dtype", "compute_dtype", "variable_dtype")


class TooManyRunsError(Exception):
    """It leaves values half worked out, so the `Runs` that raised it must be dropped."""


class Runs(Evaluator):
    """The runs of all functions. What holds for any call is left to the general frames."""

    def __init__(self, frames: Frames, leading: set[int], own_ops: set[str], sees_arguments: bool = True) -> None:
        """`leading` are the functions from which an op or a binding is a few calls away."""
        super().__init__(frames.program)
        self.general = frames
        self.leading = leading
        self.sees_arguments = sees_arguments  # Else each function has one run, and they cannot be too many.
        self._new_runs = Counter[int]()  # By function, since the search last began.
        self._budget = MAX_NEW_RUNS
        self.own_ops = {op.lower(): op for op in own_ops}
        definitions = self.program.definitions
        self.is_version_2 = "tensorflow._api.v2" in self.program.packages
        self.variable_class = next((i for i, d in definitions.items() if d.name == knowledge.VARIABLE_CLASS), None)
        self._runs: dict[tuple[int, tuple[Value, ...], EnclosingFrame | None], Run] = {}
        self._parameters: dict[int, tuple[str, ...]] = {}
        self._fixed: dict[int, list[Value]] = {}
        self._fields: dict[Instance, dict[str, list[tuple[Run, int]]]] = {}

    def renew_budget(self) -> None:
        self._new_runs.clear()
        self._budget = MAX_NEW_RUNS

    def open(self, scope: int) -> Frame:
        return self.general.open(scope)

    def member(self, cls: int, name: str, after: int = 0) -> ResolvedMember:
        return self.general.member(cls, name, after)

    def of(self, callee: Value, arguments: Arguments) -> "Run | None":
        """The run that begins when a function, a method or an object is called."""
        if type(callee) is Instance:
            callee = self.work_method(callee)
        elif type(callee) is ResolvedObject and self.program.kind(callee) == "class":
            callee = self.method(Instance(callee.id, arguments), CONSTRUCTORS)
        if type(callee) is Method:
            arguments = Arguments((callee.receiver, *arguments.positional), arguments.named, arguments.is_whole)
            callee = callee.function
        if (
            type(callee) is ResolvedObject and callee.bound
        ):  # What a factory made does the work of what the factory was given.
            callee = ResolvedObject(callee.bound[0])
        if (function := function_of(callee)) is None or not self.program.definitions[function].has_steps:
            return None
        if (parameters := self._parameters.get(function)) is None:
            definition = self.program.definitions[function]
            parameters = self._parameters[function] = tuple(definition.steps[one].text for one in definition.parameters)
        if self.sees_arguments:
            given, outer = by_parameter(parameters, arguments), callee.outer if type(callee) is Closure else None
        else:
            given, outer = (None,) * len(parameters), None
        return self._runs.get((function, given, outer)) or self._new(function, given, outer)

    def _new(self, function: int, given: tuple[Value, ...], outer: EnclosingFrame | None) -> "Run":
        nestings = list(map(_nesting, given))
        if max(nestings, default=0) > MAX_NESTING:
            given = tuple([None if n > MAX_NESTING else value for value, n in zip(given, nestings, strict=True)])
            return self._runs.get((function, given, outer)) or self._new(function, given, outer)
        if function not in self._new_runs:
            self._budget += len(self.program.definitions[function].steps)
        self._new_runs[function] += 1
        if self._new_runs[function] > self._budget:
            raise TooManyRunsError
        run = self._runs[function, given, outer] = Run(self, function, given, outer)
        run.nesting = max([*nestings, outer.nesting if type(outer) is Run else 0])
        return run

    def fixed_values(self, function: int) -> list[Value]:
        """Those of its steps that are the same in every run: constants, the names of its module, and their members."""
        if function not in self._fixed:
            values: list[Value] = [None]
            for step in self.program.definitions[function].steps[1:]:
                kind, value = step.kind, cast(Value, UNSEEN)
                if kind == kinds.NAME:
                    if not step.operands and self.program.definitions[function].is_function:
                        value = self.held(self.program.free_name(step.text, function))
                elif kind == kinds.ATTRIBUTE:
                    if type(holder := values[step.operands[0]]) is str:
                        value = self.declared(holder, step.text).value
                elif kind in kinds.CONSTANTS:
                    value = constant_of(step.text, kind)
                values.append(value)
            self._fixed[function] = values
        return self._fixed[function]

    def held(self, value: Value) -> Value:
        if type(value) is ResolvedObject and value.instance_of and not branches.dtype_bit(self.program, value):
            return Instance(value.instance_of)
        return value

    def method(self, instance: Instance, names: tuple[str, ...]) -> Method | None:
        found = (self.member(instance.cls, name).value for name in names)
        return next((Method(method, instance) for method in found if type(method) is ResolvedObject), None)

    def work_method(self, instance: Instance) -> Method | None:
        return self.method(instance, WORK_METHODS)

    def field(self, instance: Instance, name: str) -> Value:
        """What `build`, or else the constructors, leave in an attribute. DEFAULT if they leave nothing."""
        if instance not in self._fields:
            fields = dict[str, list[tuple[Run, int]]]()
            for names, arguments in ((CONSTRUCTORS, instance.arguments), (("build",), Arguments(is_whole=False))):
                if run := self.of(self.method(instance, names), arguments or Arguments()):
                    for setter, position in run.stores(depth=0, seen=set()):
                        fields.setdefault(setter.steps[position].text, []).append((setter, position))
            self._fields[instance] = fields
        values = []
        for run, position in reversed(self._fields[instance].get(name, ())):
            if reached := run.reach(run.steps[position].branch):
                values.append(run.value(position))
                if reached.fails == 0:
                    break
        return self.joined(values) if values else DEFAULT

    def common(self, one: Value, other: Value) -> Value:
        if type(one) is TensorValue and type(other) is TensorValue:
            return tensors.either(one, other)
        for tensor in (one, other):
            if type(tensor) is TensorValue:
                return TensorValue(touched=tensor.touched, presumed=True)
        if Truth in (type(one), type(other)):
            a, b = truth_of(one), truth_of(other)
            return Truth(a.holds | b.holds, a.fails | b.fails)
        return super().common(one, other)


class Run(Frame):
    """The frame of one call, whose arguments are known."""

    __slots__ = ("_reached", "given", "nesting", "outer")
    frames: Runs

    def __init__(self, runs: Runs, function: int, given: tuple[Value, ...], outer: EnclosingFrame | None) -> None:
        super().__init__(runs, function, runs.program.definitions[function].steps, runs.fixed_values(function).copy())
        self.nesting = 0  # The deepest of its arguments.
        self.given = given  # A value for each parameter.
        self.outer = outer
        self._reached: dict[int, Truth | None] = {0: branches.YES}

    def reach(self, branch: int) -> Truth | None:
        """For which dtypes a branch may be entered and may be passed over. None if it never is entered."""
        if branch not in self._reached:
            settle(self, branch, self._reached)
        return self._reached[branch]

    def returned(self) -> Value:
        values: list[Value] = []
        for step in self.steps:
            if step.kind == kinds.RETURN and (reached := self.reach(step.branch)):
                values.append(
                    None if step.text == "yield" else restrict_to_dtypes(self.value(step.operands[0]), reached.holds)
                )
        return self.frames.joined(values)

    def annotated(self, position: int) -> Value:
        return None

    def stores(self, depth: int, seen: set["Run"]) -> Iterator[tuple["Run", int]]:
        """The steps that set attributes of `self`, those of the base classes' constructors too, in their order."""
        seen.add(self)
        for position, step in enumerate(self.steps):
            kind, operands = step.kind, step.operands
            if kind == kinds.STORE and operands[0] in self.definition.parameters[:1]:
                yield self, position
            elif kind == kinds.CALL and self.steps[operands[0]].name == self.definition.name and depth < 12:
                inner = self.frames.of(self.value(operands[0]), arguments_of(self, operands[1:]))
                yield from inner.stores(depth + 1, seen) if inner and inner not in seen else ()

    def choice(self, test: int, chosen: int, other: int) -> Value:
        truth = branches.NO if self.steps[test].kind == kinds.HANDLING else truth_of(self.value(test))
        if not truth.holds or not truth.fails:
            return self.value(chosen if truth.holds else other)
        return self.frames.joined(
            [restrict_to_dtypes(self.value(chosen), truth.holds), restrict_to_dtypes(self.value(other), truth.fails)]
        )

    def enclosing(self, function: int) -> EnclosingFrame:
        frame = self.outer
        while frame is not None and frame.scope != function:
            frame = frame.outer if isinstance(frame, Run) else None
        return frame or self.frames.open(function)

    def parameter(self, name: str, operands: tuple[int, ...], position: int) -> Value:
        parameters = self.definition.parameters
        given = self.given[parameters.index(position)] if position in parameters else None
        if given == DEFAULT:
            return self.value(operands[0])
        return given or self.frames.open(self.scope).value(position)

    def collection(self, step: PythonStep) -> Value:
        kind, text, operands = step.kind, step.text, step.operands
        if kind == kinds.ITEMS and text != "lambda":
            is_whole = text == "all" and len(operands) <= 4 * MAX_ITEMS
            values = [self.value(item) for item in operands[: 4 * MAX_ITEMS if is_whole else MAX_ITEMS]]
            if text == "grown" and type(values[0]) is Arguments:
                return values[0]._replace(is_whole=False)
            return Items(tuple([tensor_in(v) if type(v) is Items else v for v in values]), is_whole)
        if kind == kinds.ELEMENT:
            return tensors.element(self.value(operands[0]), step.position)
        return None

    def attribute(self, holder: Value, name: str) -> ResolvedMember:
        known = unwrap_maybe(holder)
        if type(known) is TensorValue:
            if name == "dtype":
                return ResolvedMember(None, THE_DTYPE if known.given == ANY_DTYPE else A_DTYPE)
            if name in ("shape", "ndim", "get_shape", "_rank", "_shape_tuple"):
                return ResolvedMember(None, PLAIN)
            if name in ("value", "handle", "T"):
                return ResolvedMember(None, known)
        elif known in (THE_DTYPE, A_DTYPE):
            if bits := knowledge.DTYPE_TESTS.get(name):
                return ResolvedMember(None, branches.of_dtype(known, bits))
            return ResolvedMember(None, known if name in ("base_dtype", "name") else None)
        elif known == PLAIN:
            return ResolvedMember(None, PLAIN)
        elif name in DTYPE_ATTRIBUTES and type(known) not in (str, ResolvedObject):
            return ResolvedMember(None, A_DTYPE)
        if (
            (known is None or type(known) is TensorValue)
            and self.frames.variable_class
            and knowledge.VARIABLE_METHOD.fullmatch(name)
        ):
            return super().attribute(Instance(self.frames.variable_class), name)
        member = super().attribute(holder, name)
        if type(holder) is Instance and holder.arguments is not None and type(member.value) is not Method:
            field = self.frames.field(holder, name)
            is_set_later = field == NONE and function_of(unwrap_maybe(member.value)) is not None
            return member if field == DEFAULT or is_set_later else ResolvedMember(member.symbol_id, field)
        return member

    def property(self, getter: ResolvedObject, receiver: Value) -> Value:
        is_particular = type(receiver) is Instance and receiver.arguments is not None
        run = self.frames.of(Method(ResolvedObject(getter.id), receiver), Arguments()) if is_particular else None
        return run.result() if run else super().property(getter, receiver)

    def operator(self, sign: str, operands: tuple[int, ...]) -> Value:
        return operator_value(self, sign, operands)

    def called(self, operands: tuple[int, ...]) -> Value:
        callee = self.steps[operands[0]]
        if callee.kind in (kinds.NAME, kinds.ATTRIBUTE):
            known = known_call(self, callee, operands[1:], self.frames.is_version_2)
            if known is not NOT_A_KNOWN_CALL:
                return known
        return super().called(operands)

    def builtin(self, name: str, arguments: tuple[int, ...]) -> Value:
        known = known_builtin(self, name, arguments)
        return super().builtin(name, arguments) if known is NOT_A_KNOWN_CALL else known

    def call(self, callee: Value, arguments: tuple[int, ...]) -> Value:
        function = function_of(callee)
        if function is None and type(callee) is not Instance:
            return PLAIN if callee == PLAIN else None
        given = arguments_of(self, arguments)
        definition = self.program.definitions[function] if function else None
        if definition and definition.op:
            return tensors.output(definition.op, given)
        if type(callee) is ResolvedObject and self.program.kind(callee) == "class":
            return Instance(callee.id, without_objects(given))
        run = self.inner_run(callee, given)
        return run.result() if run else super().call(callee, arguments)

    def inner_run(self, callee: Value, given: Arguments) -> "Run | None":
        """None for a call that can have nothing to do with ops."""
        function = function_of(callee)
        if function and knowledge.is_not_followed(self.program.definitions[function].name):
            return None
        is_of_interest = function is None or function in self.frames.leading or type(callee) is Closure
        return self.frames.of(callee, given) if is_of_interest or any(map(tensor_in, given.values())) else None


def _nesting(value: Value) -> int:
    """How many lists and closures stand inside one another in it."""
    if value is None or type(value) is Constant or type(value) is TensorValue:
        return 0
    if type(value) is Closure:
        return 1 + (value.outer.nesting if type(value.outer) is Run else 0)
    if type(value) is Items:
        return 1 + max(map(_nesting, value.values), default=-1)
    if type(value) is Arguments:
        return 1 + max(map(_nesting, value.values()), default=-1)
    if type(value) is Instance:
        return max(map(_nesting, value.arguments.values()), default=0) if value.arguments else 0
    if type(value) is Method or type(value) is Super:
        return _nesting(value.receiver)
    return _nesting(value.value) if type(value) is MaybeValue else 0
