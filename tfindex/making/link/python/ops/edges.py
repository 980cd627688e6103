"""What each run calls, and how far each call is from its main work."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfindex.making.extract.facts import new_record
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import PythonStep
from tfindex.making.link.python.frames import UNSEEN
from tfindex.making.link.python.ops import knowledge
from tfindex.making.link.python.ops.arguments import arguments_of
from tfindex.making.link.python.ops.branches import truth_of
from tfindex.making.link.python.ops.operators import operator_op
from tfindex.making.link.python.ops.runs import Run, Runs
from tfindex.making.link.python.ops.tensors import PRESUMED, tensor_in
from tfindex.making.link.python.program import ResolvedObject
from tfindex.making.link.python.values import (
    Arguments,
    Closure,
    Constant,
    Instance,
    Method,
    TensorValue,
    Value,
    function_of,
    string_of,
    unwrap_maybe,
)

# What a call costs: by what becomes of its result; for each test around it that is not settled; and besides.
ROLES = RETURNED, FEEDS_RESULT, SIDE_EFFECT = 0.0, 0.5, 1.5
IF_COST, ELSE_COST, UNUSUAL_COST = 0.75, 0.25, 1.25
HOP, OPERATOR_COST, PASSED_ON_COST, OVERRIDE_COST = 0.25, 0.25, 0.5, 0.5
NAMED_COST = 3.0  # A function that is only named may never be called. If it is, that call is found too.
KERAS_SHARE = 0.4  # Keras puts three or four layers of its own before TensorFlow, so its calls cost less.
MAX_OVERRIDES = 6
ROUNDING = 1e-9


class Edge(NamedTuple):
    target: Run | str  # Another run, or an op.
    cost: float
    doubts: float  # The part of that cost which is for tests that are not settled.
    usual: bool  # On a branch that default arguments and ordinary tensors may take.
    inferred: bool
    entered: int | None  # The run's function, or the op's wrapper. None if an operator stands for the op.


class _EdgeTarget(NamedTuple):
    """An edge, but for what the place of its step adds."""

    target: Run | str
    cost: float
    inferred: bool = False
    wrapper: int | None = None


class _StepsByUse(NamedTuple):
    """The steps of a function whose values are all returned, or all feed the result, or are all dropped."""

    cost: float
    steps: list[int]


class _Function(NamedTuple):
    share: float
    roles: list[_StepsByUse]  # The cheapest first.
    least_costs: list[float]  # Of an edge in each of those.


class _CachedEdges(NamedTuple):
    function: _Function
    # Those of none of its roles, of the first, of the first two and so on, as far as they were needed.
    edges: list[list[Edge]]


class Edges:
    def __init__(self, runs: Runs, overrides: dict[int, list[int]]) -> None:
        self.runs = runs
        self.program = runs.program
        self.overrides = overrides
        self._runs: dict[Run, _CachedEdges] = {}
        self._functions: dict[int, _Function] = {}

    def of(self, run: Run, room: float) -> list[Edge]:
        """Calls that must cost more than `room` are left out, so that their arguments need not be worked out."""
        if (known := self._runs.get(run)) is None:
            known = self._runs[run] = _CachedEdges(self._function(run), [[]])
        function, edges = known
        within = bisect_right(function.least_costs, room + ROUNDING)
        while len(edges) <= within:
            found = self._find(run, function.roles[len(edges) - 1], function.share)
            edges.append(_cheapest(edges[-1] + found) if found else edges[-1])
        return edges[within]

    def _function(self, run: Run) -> _Function:
        if run.scope not in self._functions:
            share = KERAS_SHARE if "keras/" in self.program.file_of[run.scope].path else 1
            roles = _steps_by_role(run.steps, self.runs.fixed_values(run.scope))
            self._functions[run.scope] = _Function(share, roles, [(role.cost + HOP) * share for role in roles])
        return self._functions[run.scope]

    def _find(self, run: Run, role: _StepsByUse, share: float) -> list[Edge]:
        edges, branches = [], {0: 0.0}
        for position in role.steps:
            step = run.steps[position]
            if step.kind == kinds.CALL:
                targets = self._called(run, step.operands)
            elif step.kind == kinds.OPERATOR:
                targets = self._operator(run, step.text, step.operands)
            else:
                targets = self._passed_on(run, run.value(position))
            if targets:
                reached, doubts = run.reach(step.branch), _doubts(run, step.branch, branches)
                usual = bool(reached and reached.holds & knowledge.TYPICAL)
                besides = role.cost if usual else role.cost + UNUSUAL_COST
                for target, cost, inferred, wrapper in targets:
                    total, entered = (cost + besides) * share + doubts, target.scope if type(target) is Run else wrapper
                    edges.append(new_record(Edge, (target, total, doubts, usual, inferred, entered)))
        if role.cost == RETURNED and _is_abstract(run.steps):
            for inner in self._implementations(run):
                edges.append(
                    Edge(inner, OVERRIDE_COST * share, doubts=0.0, usual=True, inferred=True, entered=inner.scope)
                )
        return edges

    def _called(self, run: Run, operands: tuple[int, ...]) -> list[_EdgeTarget]:
        callee = unwrap_maybe(run.value(operands[0]))
        name = run.steps[operands[0]].name
        if name in knowledge.OP_CREATORS and operands[1:] and type(op := run.value(operands[1])) is Constant:
            return [] if string_of(op) is None else [_EdgeTarget(op.text, HOP)]
        if callee is None and (table := self._table_at(run, operands[0])):
            edges = (edge for one in table for edge in self._call_of(run, one, operands))
            return [edge._replace(cost=edge.cost + ELSE_COST) for edge in edges]
        if callee is None:
            own_op = self.runs.own_ops.get(name.replace("_", "").lower())  # On what tf.load_op_library gave.
            return [_EdgeTarget(own_op, HOP)] if own_op and run.steps[operands[0]].kind == kinds.ATTRIBUTE else []
        return self._call_of(run, callee, operands)

    def _table_at(self, run: Run, position: int) -> list[Value]:
        """For `TABLE[key]`, the functions in that list or dictionary of the module."""
        subscript = run.steps[position]
        if subscript.kind != kinds.OPERATOR or subscript.text != "[]":
            return []
        holder = run.steps[subscript.operands[0]]
        if holder.kind != kinds.NAME:
            return []
        file = self.program.file_of[run.scope]
        module = self.runs.open(file.first_id)
        tables = (module.steps[step] for step in file.facts.assigned.get(holder.text, ()))
        values = [module.value(item) for table in tables if table.kind == kinds.ITEMS for item in table.operands]
        return [
            value
            for value in values
            if self.program.kind(value if type(value) is ResolvedObject else None) == "function"
        ]

    def _call_of(self, run: Run, callee: Value, operands: tuple[int, ...]) -> list[_EdgeTarget]:
        function, is_conversion = function_of(callee), knowledge.is_conversion(run.steps[operands[0]].name)
        if function is None and type(callee) is not Instance and not is_conversion:
            return []
        definition = self.program.definitions[function] if function else None
        op = definition.op if definition else None
        if definition and not op and not is_conversion and knowledge.is_not_followed(definition.name):
            return []
        given = arguments_of(run, operands[1:])
        is_read = (op or is_conversion) and any(t and t.is_variable for t in map(tensor_in, given.values()))
        reads = [_EdgeTarget(knowledge.READ_VARIABLE, HOP)] if is_read and "Variable" not in (op or "") else []
        if op:
            return [_EdgeTarget(op, HOP, wrapper=function), *reads]
        inner = run.inner_run(callee, given)
        if inner and inner.definition.op:
            return [_EdgeTarget(inner.definition.op, HOP, wrapper=inner.scope)]
        return [_EdgeTarget(inner, HOP), *reads] if inner else reads

    def _operator(self, run: Run, sign: str, operands: tuple[int, ...]) -> list[_EdgeTarget]:
        if (op := operator_op(run, sign, operands)) is None:
            return []
        tensors = [value for step in operands if type(value := unwrap_maybe(run.value(step))) is TensorValue]
        is_presumed = all(tensor.presumed for tensor in tensors)
        if is_presumed and op == "StridedSlice":  # As likely a list.
            return []
        edges = [_EdgeTarget(op, OPERATOR_COST + PASSED_ON_COST if is_presumed else OPERATOR_COST, inferred=True)]
        if any(tensor.is_variable for tensor in tensors):
            edges.append(_EdgeTarget(knowledge.READ_VARIABLE, HOP))
        return edges

    def _passed_on(self, run: Run, value: Value) -> list[_EdgeTarget]:
        """A function that is handed to another, which is taken to call it."""
        value = unwrap_maybe(value)
        function = function_of(value)
        if function is None or self.program.definitions[function].kind not in ("function", "method"):
            return []
        if op := self.program.definitions[function].op:
            return [_EdgeTarget(op, NAMED_COST, wrapper=function)]
        inner = run.inner_run(value, usual_arguments(self.runs, value))
        cost = PASSED_ON_COST if type(value) in (Closure, Method) else NAMED_COST
        return [_EdgeTarget(inner, cost)] if inner else []

    def _implementations(self, run: Run) -> Iterator[Run]:
        """Of an abstract method, if they are few."""
        overrides = self.overrides.get(run.scope, ())
        for method in overrides if len(overrides) <= MAX_OVERRIDES else ():
            callee = (
                Method(
                    ResolvedObject(method), self.runs.open(method).value(self.program.definitions[method].parameters[0])
                )
                if self.program.definitions[method].parameters
                else None
            )
            if inner := self.runs.of(callee, usual_arguments(self.runs, callee)):
                yield inner


def _cheapest(edges: list[Edge]) -> list[Edge]:
    """One for each target."""
    best: dict[Run | str, Edge] = {}
    for edge in edges:
        if edge.target not in best or _rank(edge) < _rank(best[edge.target]):
            best[edge.target] = edge
    return list(best.values())


def _rank(edge: Edge) -> tuple[bool, bool, float]:
    return not edge.usual, edge.inferred, edge.cost


def _builds_a_message(branch: PythonStep) -> bool:
    """Whether this branch is the expression after `raise`, which the extractor records as a handler with no exception
    name."""
    return branch.kind == kinds.HANDLING and not branch.text


def _is_abstract(steps: Sequence[PythonStep]) -> bool:
    last = steps[-1]
    refuses = last.kind == kinds.RAISE and last.text == "NotImplementedError"
    return refuses and all(step.kind != kinds.RETURN for step in steps)


def usual_arguments(runs: Runs, callee: Value, first: TensorValue = PRESUMED) -> Arguments:
    """A tensor for each parameter that needs a value and is not known to take something else."""
    function = callee.bound[0] if type(callee) is ResolvedObject and callee.bound else function_of(callee)
    if type(callee) is Method and callee.function.bound:
        function = callee.function.bound[0]
    definition = runs.program.definitions[function] if function else None
    steps = [definition.steps[position] for position in definition.parameters] if definition else []
    if type(callee) is Method:
        steps = steps[1:]
    names = [step.text for step in steps if not step.operands[0] and not step.text.startswith("*")]
    twins = (names[0], knowledge.SAME_DTYPE_PARAMETERS.get(names[0])) if names else ()
    named: list[tuple[str, Value]] = []
    for name in names:
        if knowledge.PLAIN_PARAMETER.fullmatch(name):
            named.append((name, None))
        else:
            named.append((name, first if name in twins else PRESUMED))
    return Arguments(named=tuple(named))


def _doubts(run: Run, branch: int, known: dict[int, float]) -> float:
    chain = []
    while branch not in known:
        chain.append(branch)
        step = run.steps[branch]
        branch = min(step.operands) if step.kind == kinds.EITHER else step.operands[0]
    cost = known[branch]
    for branch in reversed(chain):
        step = run.steps[branch]
        kind, operands = step.kind, step.operands
        if kind == kinds.EITHER:
            cost = min(known.get(arm, cost) for arm in operands)
            cost = max(cost - IF_COST, 0.0) if run.steps[min(operands)].kind == kinds.WHEN else cost
        elif kind == kinds.WHEN or (kind == kinds.UNLESS and step.text in ("else", "")):
            truth = truth_of(run.value(operands[1]))
            if truth.holds & truth.fails & knowledge.TYPICAL:
                cost += IF_COST if kind == kinds.WHEN else ELSE_COST
        known[branch] = cost
    return cost


def _steps_by_role(steps: Sequence[PythonStep], fixed: list[Value]) -> list[_StepsByUse]:
    """Groups a function's steps by how their values are used. Steps that can never lead to an op are left out."""
    by_role: dict[float, list[int]] = {role: [] for role in ROLES}
    for position, role in _roles(steps).items():
        step, value = steps[position], fixed[position]
        is_no_function = value is not UNSEEN and type(value) is not ResolvedObject
        is_idle = step.kind == kinds.OPERATOR and (role == SIDE_EFFECT or step.text not in knowledge.OP_SIGNS)
        if not (is_no_function or is_idle or _builds_a_message(steps[step.branch])):
            by_role[role].append(position)
    return [_StepsByUse(role, found) for role, found in by_role.items() if found or role == RETURNED]


def _roles(steps: Sequence[PythonStep]) -> dict[int, float]:
    """The calls, the operators and the names that are handed on, each with the cost of what becomes of its value."""
    returned = {step.operands[0] for step in steps if step.kind == kinds.RETURN}
    feeding = returned | {step.operands[1] for step in steps if step.kind == kinds.STORE}
    returns_nothing = all(steps[position].kind in kinds.CONSTANTS for position in returned)
    handed: set[int] = set(feeding)
    roles: dict[int, float] = {}
    for position in range(len(steps) - 1, 0, -1):
        kind, operands = steps[position].kind, steps[position].operands
        if kind == kinds.CHOICE:
            operands = operands[1:]
        if position in feeding:
            feeding.update(operands)
        if position in returned and kind in (kinds.CHOICE, kinds.ITEMS, kinds.ELEMENT):
            returned.update(operands)
        if kind in (kinds.CALL, kinds.KEYWORD, kinds.ITEMS, kinds.CHOICE):
            handed.update(operands[1:] if kind == kinds.CALL else operands)
        if kind in (kinds.CALL, kinds.OPERATOR) or (kind in (kinds.NAME, kinds.ATTRIBUTE) and position in handed):
            is_work = (
                position in feeding
                or (returns_nothing and kind != kinds.OPERATOR)
                or (returns_nothing and position in handed)
            )
            if position in returned:
                roles[position] = RETURNED
            else:
                roles[position] = FEEDS_RESULT if is_work else SIDE_EFFECT
            if is_work and returns_nothing:
                feeding.update(operands)
    return dict(reversed(roles.items()))
