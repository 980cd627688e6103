"""Finds the ops and the bindings that a function may run.

Plain reachability lists hundreds of ops for most functions. So this is a cheapest-path search, in
which a call costs more the further it is from its caller's main work, up to a budget.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from tfindex.common.kernels import CARRIERS
from tfindex.making.link.python.api import Entry
from tfindex.making.link.python.frames import Frames
from tfindex.making.link.python.ops import knowledge
from tfindex.making.link.python.ops.compiled_calls import CompiledCalls, Stop
from tfindex.making.link.python.ops.edges import IF_COST, Edges, usual_arguments
from tfindex.making.link.python.ops.forms import form_rows
from tfindex.making.link.python.ops.knowledge import CONSTRUCTORS, PREPARING, WORK_METHODS
from tfindex.making.link.python.ops.observed import KERAS_3_FILE, Observed, as_observed, observed_ops
from tfindex.making.link.python.ops.passages import THE_ARGUMENT, Passages
from tfindex.making.link.python.ops.ranking import (
    Features,
    Subject,
    Way,
    features_of,
    is_part_of_name,
    score_of,
    subject_of,
)
from tfindex.making.link.python.ops.runs import Run, Runs
from tfindex.making.link.python.program import Thing
from tfindex.making.link.python.references import References
from tfindex.making.link.python.values import Arguments, Instance, Method, Value, function_of, sure
from tfindex.making.store.rows import EntryCallRow, EntryOpRow

BUDGET, UNUSUAL_BUDGET = 7.0, 5.0
SECONDARY_COST = 1.0  # For what a loss or a metric does around its own method.
MAX_HOPS = 6  # From a function that is worth following to the nearest op.
MAX_DOUBTS, MAX_PREPARING_DOUBTS = 2.5, 0.75  # Behind so many tests that are not settled, an op is unusual.
MAX_CALLS = 2
MAX_DIRECT_COST = 1.75  # Of a wrapper's call that counts as its caller's main work.
STOPS = knowledge.EXTENSION_POINTS.union(knowledge.STEP_PARTS)

NAMESAKE = 0.5  # The likeness from which an op is taken to be what a function is named after.
MAX_THIN = 2  # Ops that compute, in a function that one of them stands for.
MAX_THIN_PATH, MAX_PREPARING_PATH = 9, 6  # Calls from such a function to that op.
KERAS_FIT = 2.0  # TensorFlow's own function stands for an op better than the Keras one that calls it.
UNUSUAL_FIT = 3.0
UNLISTED = 1000  # The preference of a function that has no public name.


class _Start(NamedTuple):
    entry_id: int
    thing: Thing
    subject: Subject
    preference: int
    observed: Observed | None = None
    only_constructs: bool = False  # A constructor, or a class whose objects are not called.
    runs_a_function: bool = False  # As `tf.map_fn` does. Its own ops only steer that.
    is_side_method: bool = False  # Any but the one that does its object's work.


class _Result(NamedTuple):
    start: _Start
    ways: dict[str, Way]  # The best to each op.
    stops: list[Stop]


class _Ranked(NamedTuple):
    score: float
    op: str
    way: Way
    features: Features


@dataclass
class Found:
    rows: list[list[tuple[object, ...]]] = field(default_factory=list)  # Each list is of one table.
    searched: set[int] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)  # How many of those reach each op.
    direct: dict[int, set[str]] = field(default_factory=dict)  # The ops that each function's own main work is to run.


class OpSearch:
    def __init__(self, references: References, hidden: set[int], own_ops: set[str]) -> None:
        """The `hidden` definitions are not seen as callers, overrides or wrappers."""
        self.program = program = references.program
        self.compiled = references.compiled
        seen = {symbol_id: d for symbol_id, d in program.definitions.items() if symbol_id not in hidden}
        self.wrapped = {symbol_id: d.op for symbol_id, d in seen.items() if d.op}
        self.ops = frozenset(self.wrapped.values())
        self.callers: dict[int, list[int]] = defaultdict(list)
        for caller, callees in references.callees.items():
            if caller in seen and not program.file_of[caller].path.rpartition("/")[2].startswith("gen_"):
                for callee in callees:
                    self.callers[callee].append(caller)
        stubs = (callee for callee in sorted(self.callers) if program.file_of[callee].path.endswith(".pyi"))
        named = {stub: program.definitions[stub].name for stub in stubs if self.compiled.get(stub) != 0}
        self.compiled_calls = CompiledCalls(named, self.callers)
        creators = {symbol_id for symbol_id, d in seen.items() if d.name in knowledge.OP_CREATORS}
        leading = self._near({*self.wrapped, *creators}, MAX_HOPS)
        # Frames of its own: what a frame makes of a cycle depends on where it was first entered.
        self.runs = Runs(Frames(program), leading, own_ops)
        overrides = {base: [one for one in methods if one in seen] for base, methods in references.overrides.items()}
        self.edges = Edges(self.runs, overrides)
        self._direct: dict[int, set[str]] = {}
        has_keras_3 = not program.legacy_keras and any(file.path == KERAS_3_FILE for file in program.files)
        self._observed = observed_ops() if has_keras_3 else {}

    def _near(self, ring: set[int], hops: int) -> set[int]:
        found, program = set(ring), self.program
        for _ in range(hops):
            classes = {program.parent(f) for f in ring if program.definitions[f].name in CONSTRUCTORS}
            ring = {caller for callee in ring | classes for caller in self.callers.get(callee, ())} - found
            ring = {f for f in ring if not knowledge.PLUMBING.fullmatch(program.definitions[f].name)}
            found |= ring | classes
        return found

    def run(self, entries: list[Entry], others: set[int], earlier: Found) -> Found:
        """Adds the public things, `others`, and every function that calls a wrapper or is on a way to one."""
        results = [self._search(start) for entry in entries if (start := self._public_start(entry))]
        wrapping = (caller for wrapper in self.wrapped for caller in self.callers.get(wrapper, ()))
        on_the_way = (step for one in results for way in one.ways.values() if not way.unusual for step in way.via)
        searched = earlier.searched | {entry.id for entry in entries}
        others = {*others, *self.wrapped, *wrapping, *on_the_way} - searched
        for symbol_id in sorted(others):
            subject = subject_of({self.program.definitions[symbol_id].name}, None)
            results.append(self._search(_Start(symbol_id, Thing(symbol_id), subject, UNLISTED)))
        counts = earlier.counts + Counter(op for one in results for op in one.ways)
        return Found(
            rows=[*earlier.rows, *self._rows(results, counts)],
            searched=searched | others,
            counts=counts,
            direct=self._direct | earlier.direct,
        )

    def _rows(self, results: list[_Result], counts: Counter[str]) -> list[list[tuple[object, ...]]]:
        ops, calls, forms, passed = (list[tuple[object, ...]]() for _ in range(4))
        passages = Passages()
        for start, ways, stops in results:
            own_calls = self._call_rows(start, stops, ways)
            calls += own_calls
            read = list(self._op_rows(start, ways, counts, has_calls=bool(own_calls)))
            ops += self._observed_rows(start, start.observed, read, counts) if start.observed else read
            is_function = start.preference != UNLISTED and self.program.kind(start.thing) == "function"
            if ways and is_function and start.thing.id not in self.wrapped:
                forms += form_rows(self.program, start.entry_id, ways)
                for run, _ in self._first_runs(start.thing)[:1]:
                    passed += passages.rows(start.entry_id, run)
        return [ops, calls, forms, passed]

    def _op_rows(
        self, start: _Start, ways: dict[str, Way], counts: Counter[str], has_calls: bool
    ) -> Iterator[EntryOpRow]:
        definitions, ranked = self.program.definitions, list[_Ranked]()
        for op, way in ways.items():
            names = [definitions[function].name for function in way.via[1:] if function not in self.wrapped]
            features = features_of(op, way, start.subject, names, counts)
            is_aside = op in PREPARING or start.only_constructs
            is_doubtful = way.doubts >= (MAX_PREPARING_DOUBTS if is_aside else MAX_DOUBTS)
            is_unlikely = way.unusual or is_doubtful or start.runs_a_function
            is_unusual = (is_unlikely and features.named < 1) or bool(features.other_dimension)
            ranked.append(_Ranked(score_of(features), op, way._replace(unusual=is_unusual), features))
        ranked.sort(key=lambda one: (one.way.unusual, one.score, one.op))
        must_run_one = not (start.only_constructs or start.runs_a_function)
        doubted = [one for one in ranked if must_run_one and not ways[one.op].unusual]
        if doubted and ranked[0].way.unusual:
            ranked.remove(doubted[0])  # Something runs, and this is the likeliest.
            ranked.insert(0, doubted[0]._replace(way=ways[doubted[0].op]))
        if leader := next((one for one in ranked if not one.way.inferred and not one.way.unusual), None):
            ranked.insert(0, ranked.pop(ranked.index(leader)))
        is_class = self.program.kind(start.thing) == "class"
        is_keras = "keras/" in self.program.file_of[start.thing.id].path
        for rank, (score, op, way, _) in enumerate(ranked, 1):
            fit = score + start.preference / 4 + min(rank - 1, 3)
            if is_keras:
                fit += KERAS_FIT
            if way.unusual:
                fit += UNUSUAL_FIT
            yield EntryOpRow(
                entry=start.entry_id,
                op=op,
                rank=rank,
                inferred=way.inferred,
                score=round(score, 2),
                fit=round(fit, 2),
                via=",".join(map(str, way.via)),
                usual=not way.unusual,
                works=rank == 1 and _does_the_work(ranked, start, has_calls, is_class),
                observed=False,
            )

    def _observed_rows(
        self, start: _Start, observed: Observed, read: list[EntryOpRow], counts: Counter[str]
    ) -> list[EntryOpRow]:
        """An op that the search reaches only in a branch that was not taken, or not at all, stands under `call`."""
        first_call = next((run.scope for run, _ in self._first_runs(start.thing)), start.thing.id)
        unreached = Way(unusual=False, inferred=False, cost=BUDGET, doubts=0.0, via=(first_call,))
        ways = dict.fromkeys(sorted(self.ops.intersection(observed.usual + observed.in_training)), unreached)
        return as_observed(
            observed, read, list(self._op_rows(start, ways, counts + Counter(ways.keys()), has_calls=True))
        )

    def _call_rows(self, start: _Start, stops: list[Stop], ops: dict[str, Way]) -> list[EntryCallRow]:
        has_ops = any(not way.unusual and op not in PREPARING for op, way in ops.items())
        constructor = (
            self.runs.method(Instance(start.thing.id), CONSTRUCTORS)
            if self.program.kind(start.thing) == "class"
            else None
        )
        function = constructor.function.id if constructor else start.thing.id
        parts = [stop for stop in stops if self.program.definitions[stop.function].name in knowledge.STEP_PARTS]
        stops = sorted({*stops} - {*parts}) or sorted(self.compiled_calls.of(function, start.subject, has_ops))
        stops = [stop for stop in stops[:MAX_CALLS] if stop.score < stops[0].score + 1]
        shown = {start.thing.id, *(stop.function for stop in stops)}
        for part in (part for part in parts if not shown.isdisjoint(part.via[-2:])):
            order = knowledge.STEP_PARTS.index(self.program.definitions[part.function].name)
            stops.append(part._replace(score=BUDGET + order))
        return [
            EntryCallRow(
                start.entry_id,
                self.compiled.get(stop.function, stop.function),
                stop.score,
                ",".join(map(str, stop.via)),
            )
            for stop in stops
        ]

    def _public_start(self, entry: Entry) -> _Start | None:
        first = entry.names[0]
        if first.thing is None or first.kind in ("module", "constant"):
            return None
        definition = self.program.definitions[first.thing.id]
        labels = {self.program.definitions[function].name for function in (first.thing.id, *first.thing.bound)}
        labels |= {name.name.rpartition(".")[2] for name in entry.names}
        if labels.intersection(WORK_METHODS + CONSTRUCTORS):
            labels.add(first.name.split(".")[-2])
        observed = next((self._observed[name.name] for name in entry.names if name.name in self._observed), None)
        is_member = first.kind in ("method", "property")
        cls = self.program.parent(first.thing.id) if is_member else first.thing.id
        is_called = self.program.definitions[cls].kind == "class" and self.runs.work_method(Instance(cls)) is not None
        is_constructor = definition.name in CONSTRUCTORS
        if (is_constructor and is_called) or self._only_describes(first.thing):
            return None
        return _Start(
            entry_id=entry.id,
            thing=first.thing,
            subject=subject_of(labels, definition.doc),
            preference=first.preference,
            observed=observed,
            only_constructs=is_constructor or (first.kind == "class" and not is_called),
            runs_a_function="fn" in [definition.steps[one].text for one in definition.parameters[:2]],
            is_side_method=is_member and definition.name not in WORK_METHODS,
        )

    def _only_describes(self, thing: Thing) -> bool:
        """It names the functions that its object works with, and runs none of them."""
        if self.program.kind(thing) == "property":
            return any(function_of(sure(run.result())) for run, _ in self._first_runs(thing))
        return self.program.definitions[thing.id].name in knowledge.DESCRIBING

    def _search(self, start: _Start) -> _Result:
        """The usual ways come first, so an op has an unusual one only if it has no other."""
        function = next(iter(start.thing.bound), start.thing.id)  # A factory may have been given the wrapper.
        if function in self.wrapped:
            return _Result(start, {self.wrapped[function]: Way(False, False, 0.0, 0.0, (function,))}, [])
        order, ops, stops, visited = count(), dict[str, Way](), dict[int, Stop](), set[Run]()
        queue = [
            (Way(False, False, cost, 0.0, (run.scope,)), next(order), run)
            for run, cost in self._first_runs(start.thing)
        ]
        while queue:
            (unusual, inferred, cost, doubts, via), _, run = heappop(queue)
            if run in visited:
                continue
            visited.add(run)
            if run.definition.name in STOPS and len(via) > 1 and not unusual and not inferred:
                is_inherited = self.program.definitions[via[-2]].name == run.definition.name  # `super().call(...)`
                if not is_inherited:
                    stops.setdefault(run.scope, Stop(round(cost, 2), run.scope, via[:-1]))
            for edge in self.edges.of(run):
                target, total = edge.target, cost + edge.cost
                if total > (UNUSUAL_BUDGET if unusual or not edge.usual else BUDGET) or target in visited:
                    continue
                entered = target.scope if isinstance(target, Run) else edge.wrapper
                onward = (*via, entered) if entered else via
                way = Way(unusual or not edge.usual, inferred or edge.inferred, total, doubts + edge.doubts, onward)
                if isinstance(target, Run):
                    heappush(queue, (way, next(order), target))
                else:
                    ops[target] = min(ops.get(target, way), way)
                    if len(via) == 1 and edge.wrapper and edge.cost < MAX_DIRECT_COST:
                        self._direct.setdefault(run.scope, set()).add(target)
        return _Result(start, ops, list(stops.values()))

    def _first_runs(self, thing: Thing) -> list[tuple[Run, float]]:
        """Where a use of the thing begins, each with its cost. An object is made with its defaults, and then called."""
        runs, kind = self.runs, self.program.definitions[thing.id].kind
        callees: list[tuple[Value, float]] = [(thing._replace(kind=None), 0.0)]
        if kind == "class" or (kind in ("method", "property") and not thing.bound):
            cls = thing.id if kind == "class" else self.program.parent(thing.id)
            constructor = runs.method(Instance(cls), CONSTRUCTORS)
            made = usual_arguments(runs, constructor)
            work = runs.work_method(Instance(cls))
            instance = Instance(cls, Arguments(named=tuple((name, None) for name, _ in made.named)) if work else made)
            callees = self._object_calls(instance) if kind == "class" else [self._method_call(thing, instance)]
        usual = ((callee, usual_arguments(runs, callee, THE_ARGUMENT).named, cost) for callee, cost in callees)
        found = ((runs.of(callee, Arguments(named=named)), cost) for callee, named, cost in usual)
        return [(run, cost) for run, cost in found if run]

    def _method_call(self, method: Thing, instance: Instance) -> tuple[Value, float]:
        definition = self.program.definitions[method.id]
        first = definition.steps[definition.parameters[0]].text if definition.parameters else ""
        if first == "self":
            return Method(method, instance), 0.0
        if first == "cls":
            return Method(method, Thing(instance.cls)), 0.0
        return method, 0.0

    def _object_calls(self, instance: Instance) -> list[tuple[Value, float]]:
        if (work := self.runs.work_method(instance)) is None:
            return [(self.runs.method(instance, CONSTRUCTORS), 0.0)]
        definitions = self.program.definitions
        finishing = self.runs.method(
            instance, (knowledge.FINISHING_METHODS.get(definitions[work.function.id].name, ""),)
        )
        if finishing and definitions[self.program.parent(finishing.function.id)].name not in knowledge.GENERAL_CLASSES:
            return [(work, 0.0), (finishing, SECONDARY_COST)]
        return [(work, 0.0)]


def _does_the_work(ranked: list[_Ranked], start: _Start, has_calls: bool, is_class: bool) -> bool:
    """Whether the first op stands for the function: as its namesake, or as nearly all that it computes."""
    first = ranked[0]
    if first.way.inferred or first.way.unusual:
        return False
    computing = [one for one in ranked if not one.way.unusual and one.op not in PREPARING and one.way.doubts < 1]
    if first.features.named < 1 and is_part_of_name(first.op, start.subject) and len(computing) > MAX_THIN:
        return False  # Log is one step of `logdet`, and Sin one of `sinc`.
    if first.features.named >= NAMESAKE:  # A layer that is only partly its namesake often has other ways to do it.
        is_settled = first.way.doubts < (IF_COST if is_class else 2 * IF_COST)
        return first.features.named == 1 or (is_settled and first.op not in knowledge.INCIDENTAL)
    if has_calls or start.only_constructs or first.op in knowledge.INCIDENTAL or len(first.way.via) > MAX_THIN_PATH:
        return False
    is_direct = len(first.way.via) == 2
    if start.is_side_method and not is_direct and (first.way.doubts >= MAX_PREPARING_DOUBTS or first.op in CARRIERS):
        return False
    if first.op in PREPARING:
        return not computing and first.way.cost <= 1.5 and len(first.way.via) <= MAX_PREPARING_PATH
    return first.way.doubts <= 1 and len(computing) <= MAX_THIN
