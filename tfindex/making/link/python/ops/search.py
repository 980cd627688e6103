"""Finds the ops and the bindings that a function may run.

Plain reachability lists hundreds of ops for most functions. So this is a cheapest-path search, in
which a call costs more the further it is from its caller's main work, up to a budget.

What is found from one start does not depend on the others, so they can be shared out in any way.
"""

from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from tfindex.common.rows import EntryCallRow, FormRow, PassageRow
from tfindex.making.extract.facts import Records, new_record
from tfindex.making.link.python.frames import Frames
from tfindex.making.link.python.ops import knowledge
from tfindex.making.link.python.ops.alternative_ops import alternative_op_rows
from tfindex.making.link.python.ops.argument_flow import THE_ARGUMENT, argument_flow_rows
from tfindex.making.link.python.ops.compiled_calls import BindingCall, CompiledCalls
from tfindex.making.link.python.ops.edges import Edges
from tfindex.making.link.python.ops.graph import CallGraph, leading_to_ops, wrapped_ops
from tfindex.making.link.python.ops.knowledge import CONSTRUCTORS, PREPARING
from tfindex.making.link.python.ops.ranking import PathToOp
from tfindex.making.link.python.ops.runs import Run, Runs, TooManyRunsError
from tfindex.making.link.python.ops.starts import (
    UNLISTED,
    Start,
    first_runs,
    is_property_returning_function,
    unlisted_start,
)
from tfindex.making.link.python.ops.tensors import PRESUMED
from tfindex.making.link.python.values import Instance

BUDGET, UNUSUAL_BUDGET = 7.0, 5.0
MAX_CALLS = 2
MAX_DIRECT_COST = 1.75  # Of a wrapper's call that counts as its caller's main work.
STOPS = knowledge.EXTENSION_POINTS.union(knowledge.TRAIN_STEP_CALLS)


class Reached(NamedTuple):
    """All that is found from one start."""

    entry_id: int
    first_call: int  # The function in which a use of it begins.
    ways: list[PathToOp]  # The best to each op.
    direct: list[tuple[int, str]]  # A function, and an op that its own main work is to run.
    calls: list[EntryCallRow]
    forms: list[FormRow]
    passages: list[PassageRow]


class _SearchResult(NamedTuple):
    ways: dict[str, PathToOp]
    stops: dict[int, BindingCall]
    direct: list[tuple[int, str]]


class OpSearch:
    def __init__(self, frames: Frames, graph: CallGraph, compiled: dict[int, int], own_ops: set[str]) -> None:
        self.frames = frames
        self.program = program = frames.program
        self.graph = graph
        self.compiled = compiled
        self.own_ops = own_ops
        self.wrapped = wrapped_ops(program)
        self.leading = leading_to_ops(program, graph)
        stubs = (callee for callee in sorted(graph.callers) if program.file_of[callee].path.endswith(".pyi"))
        named = {stub: program.definitions[stub].name for stub in stubs if compiled.get(stub) != 0}
        self.compiled_calls = CompiledCalls(named, graph.callers)
        self.edges = self._new_edges(sees_arguments=True)
        self._rough_edges = self._new_edges(sees_arguments=False)
        self._on_the_way: set[int] = set()

    def _new_edges(self, sees_arguments: bool) -> Edges:
        return Edges(Runs(self.frames, self.leading, self.own_ops, sees_arguments), self.graph.overrides)

    def run(self, starts: list[Start], taken: set[int]) -> list[Reached]:
        """Adds the functions on a public thing's usual ways to its ops, but for those that are `taken`."""
        results, on_the_way = Records[Reached](), set[int]()
        for start in starts:
            results.append(reached := self._within_budget(start))
            if start.preference != UNLISTED:
                on_the_way.update(function for way in reached.ways if not way.unusual for function in way.via)
        for function in sorted(on_the_way - taken - self._on_the_way):
            results.append(self._within_budget(unlisted_start(self.program, function)))
        self._on_the_way |= on_the_way
        return results

    def _within_budget(self, start: Start) -> Reached:
        """Calls that fan out into ever more combinations of constants are followed with no arguments instead."""
        for _attempt in ("with what is known", "alone"):
            self.edges.runs.renew_budget()
            try:
                return self._reached(start, self.edges)
            except TooManyRunsError:
                self.edges = self._new_edges(sees_arguments=True)
        return self._reached(start, self._rough_edges)

    def _reached(self, start: Start, edges: Edges) -> Reached:
        thing, forms, passages = start.thing, [], []
        function = next(iter(thing.bound), thing.id)  # A factory may have been given the wrapper.
        is_listed = start.preference != UNLISTED
        # Following the dtypes of an argument makes more runs, and only a public function gets a verdict on them.
        gets_a_verdict = is_listed and self.program.kind(thing) == "function" and thing.id not in self.wrapped
        firsts = (
            []
            if thing.id in self.wrapped
            else first_runs(edges.runs, thing, THE_ARGUMENT if gets_a_verdict else PRESUMED)
        )
        if is_listed and is_property_returning_function(self.program, thing, firsts):
            return Reached(start.entry_id, thing.id, ways=[], direct=[], calls=[], forms=[], passages=[])
        if op := self.wrapped.get(function):
            walk = _SearchResult({op: PathToOp(False, False, 0.0, 0.0, (function,), op)}, stops={}, direct=[])
        else:
            walk = self._walk(firsts, edges)
        if walk.ways and gets_a_verdict:
            forms = list(alternative_op_rows(self.program, start.entry_id, walk.ways))
            passages = [row for run, _ in firsts[:1] for row in argument_flow_rows(start.entry_id, run)]
        return Reached(
            entry_id=start.entry_id,
            first_call=next((run.scope for run, _ in firsts), thing.id),
            ways=Records(walk.ways.values()),
            direct=walk.direct,
            calls=self._call_rows(start, walk),
            forms=forms,
            passages=passages,
        )

    def _walk(self, firsts: list[tuple[Run, float]], edges: Edges) -> _SearchResult:
        """The usual ways come first, so an op has an unusual one only if it has no other."""
        walk, order, visited = _SearchResult({}, {}, []), count(), set[Run]()
        # The fields of a `PathToOp` but for its op, in a plain tuple since there are a million of them.
        queue: list[tuple[bool, bool, float, float, tuple[int, ...], int, Run]]
        ways, queue = walk.ways, [(False, False, cost, 0.0, (run.scope,), next(order), run) for run, cost in firsts]
        while queue:
            unusual, inferred, cost, doubts, via, _, run = heappop(queue)
            if run in visited:
                continue
            visited.add(run)
            if run.definition.name in STOPS and len(via) > 1 and not unusual and not inferred:
                is_inherited = self.program.definitions[via[-2]].name == run.definition.name  # `super().call(...)`
                if not is_inherited:
                    walk.stops.setdefault(run.scope, BindingCall(round(cost, 2), run.scope, via[:-1]))
            room = (UNUSUAL_BUDGET if unusual else BUDGET) - cost
            for target, added_cost, added_doubts, is_usual, is_inferred, entered in edges.of(run, room):
                total, is_unusual = cost + added_cost, unusual or not is_usual
                if total > (UNUSUAL_BUDGET if is_unusual else BUDGET) or target in visited:
                    continue
                onward, is_inferred = (*via, entered) if entered else via, inferred or is_inferred
                if not isinstance(target, str):
                    heappush(
                        queue, (is_unusual, is_inferred, total, doubts + added_doubts, onward, next(order), target)
                    )
                    continue
                way = new_record(PathToOp, (is_unusual, is_inferred, total, doubts + added_doubts, onward, target))
                if target not in ways or way < ways[target]:
                    ways[target] = way
                if len(via) == 1 and entered and added_cost < MAX_DIRECT_COST:
                    walk.direct.append((run.scope, target))
        return walk

    def _call_rows(self, start: Start, walk: _SearchResult) -> list[EntryCallRow]:
        definitions, function = self.program.definitions, start.thing.id
        has_ops = any(not way.unusual and way.op not in PREPARING for way in walk.ways.values())
        is_class = self.program.kind(start.thing) == "class"
        if is_class and (constructor := self.edges.runs.method(Instance(function), CONSTRUCTORS)):
            function = constructor.function.id
        parts = [stop for stop in walk.stops.values() if definitions[stop.function].name in knowledge.TRAIN_STEP_CALLS]
        stops = sorted({*walk.stops.values()} - {*parts})
        stops = stops or sorted(self.compiled_calls.of(function, start.subject, has_ops))
        stops = [stop for stop in stops[:MAX_CALLS] if stop.score < stops[0].score + 1]
        shown = {start.thing.id, *(stop.function for stop in stops)}
        for part in (part for part in parts if not shown.isdisjoint(part.via[-2:])):
            stops.append(
                part._replace(score=BUDGET + knowledge.TRAIN_STEP_CALLS.index(definitions[part.function].name))
            )
        return [
            EntryCallRow(
                start.entry_id,
                self.compiled.get(stop.function, stop.function),
                stop.score,
                ",".join(map(str, stop.via)),
            )
            for stop in stops
        ]
