"""Where the op search begins: at a function, or at the call of an object that was made with its defaults."""

from typing import NamedTuple

from tfindex.making.link.python.api import ApiObject
from tfindex.making.link.python.ops import knowledge
from tfindex.making.link.python.ops.edges import usual_arguments
from tfindex.making.link.python.ops.knowledge import CONSTRUCTORS, WORK_METHODS
from tfindex.making.link.python.ops.observed import KERAS_3_FILE, Observed, observed_ops
from tfindex.making.link.python.ops.ranking import RankedFunction, subject_of
from tfindex.making.link.python.ops.runs import Run, Runs
from tfindex.making.link.python.program import PythonProgram, ResolvedObject
from tfindex.making.link.python.values import Arguments, Instance, Method, TensorValue, Value, function_of, unwrap_maybe

SECONDARY_COST = 1.0  # For what a loss or a metric does around its own method.
UNLISTED = 1000  # The preference of a function that has no public name.


class Start(NamedTuple):
    entry_id: int
    thing: ResolvedObject
    subject: RankedFunction
    preference: int
    observed: Observed | None = None
    only_constructs: bool = False  # A constructor, or a class whose objects are not called.
    runs_a_function: bool = False  # As `tf.map_fn` does. Its own ops only steer that.
    runs_a_layer: bool = False  # As `TimeDistributed` does. None of its own ops stands for it.
    is_secondary_method: bool = False  # Any but the one that does its object's work.


def unlisted_start(program: PythonProgram, function: int) -> Start:
    return Start(function, ResolvedObject(function), subject_of({program.definitions[function].name}, None), UNLISTED)


def public_starts(runs: Runs, entries: list[ApiObject]) -> list[Start]:
    program = runs.program
    has_keras_3 = not program.legacy_keras and any(file.path == KERAS_3_FILE for file in program.files)
    observed = observed_ops() if has_keras_3 else {}
    return [start for entry in entries if (start := _public_start(runs, entry, observed))]


def _public_start(runs: Runs, entry: ApiObject, observed: dict[str, Observed]) -> Start | None:
    program, first = runs.program, entry.names[0]
    if first.thing is None or first.kind in ("module", "constant"):
        return None
    definition = program.definitions[first.thing.id]
    labels = {program.definitions[function].name for function in (first.thing.id, *first.thing.bound)}
    labels |= {name.name.rpartition(".")[2] for name in entry.names}
    if labels.intersection(WORK_METHODS + CONSTRUCTORS):
        labels.add(first.name.split(".")[-2])
    is_member = first.kind in ("method", "property")
    cls = program.parent(first.thing.id) if is_member else first.thing.id
    is_called = program.definitions[cls].kind == "class" and runs.work_method(Instance(cls)) is not None
    constructor = runs.method(Instance(cls), CONSTRUCTORS) if is_called else None
    is_constructor = definition.name in CONSTRUCTORS
    is_property = program.kind(first.thing) == "property"
    if (is_constructor and is_called) or (definition.name in knowledge.METADATA_METHODS and not is_property):
        return None
    return Start(
        entry_id=entry.id,
        thing=first.thing,
        subject=subject_of(labels, definition.doc),
        preference=first.preference,
        observed=next((observed[name.name] for name in entry.names if name.name in observed), None),
        only_constructs=is_constructor or (first.kind == "class" and not is_called),
        runs_a_function=_takes(program, first.thing.id, "fn"),
        runs_a_layer=constructor is not None and _takes(program, constructor.function.id, "layer"),
        is_secondary_method=is_member and definition.name not in WORK_METHODS,
    )


def _takes(program: PythonProgram, function: int, parameter: str) -> bool:
    """Whether one of its first two parameters has this name."""
    definition = program.definitions[function]
    return parameter in [definition.steps[one].text for one in definition.parameters[:2]]


def is_property_returning_function(
    program: PythonProgram, thing: ResolvedObject, first_runs: list[tuple[Run, float]]
) -> bool:
    """Such a property names what its object works with, and runs nothing."""
    return program.kind(thing) == "property" and any(function_of(unwrap_maybe(run.result())) for run, _ in first_runs)


def first_runs(runs: Runs, thing: ResolvedObject, argument: TensorValue) -> list[tuple[Run, float]]:
    """Where a use of the thing begins, each with its cost. `argument` is its first."""
    program = runs.program
    kind = program.definitions[thing.id].kind
    callees: list[tuple[Value, float]] = [(thing._replace(kind=None), 0.0)]
    if kind == "class" or (kind in ("method", "property") and not thing.bound):
        cls = thing.id if kind == "class" else program.parent(thing.id)
        made = usual_arguments(runs, runs.method(Instance(cls), CONSTRUCTORS))
        work = runs.work_method(Instance(cls))
        instance = Instance(cls, Arguments(named=tuple((name, None) for name, _ in made.named)) if work else made)
        callees = _object_calls(runs, instance) if kind == "class" else [(_bound(program, thing, instance), 0.0)]
    found = ((runs.of(callee, usual_arguments(runs, callee, argument)), cost) for callee, cost in callees)
    return [(run, cost) for run, cost in found if run]


def _bound(program: PythonProgram, method: ResolvedObject, instance: Instance) -> Value:
    definition = program.definitions[method.id]
    first = definition.steps[definition.parameters[0]].text if definition.parameters else ""
    if first == "self":
        return Method(method, instance)
    return Method(method, ResolvedObject(instance.cls)) if first == "cls" else method


def _object_calls(runs: Runs, instance: Instance) -> list[tuple[Value, float]]:
    if (work := runs.work_method(instance)) is None:
        return [(runs.method(instance, CONSTRUCTORS), 0.0)]
    program = runs.program
    name = knowledge.FINISHING_METHODS.get(program.definitions[work.function.id].name, "")
    finishing = runs.method(instance, (name,))
    if finishing and program.definitions[program.parent(finishing.function.id)].name not in knowledge.GENERAL_CLASSES:
        return [(work, 0.0), (finishing, SECONDARY_COST)]
    return [(work, 0.0)]
