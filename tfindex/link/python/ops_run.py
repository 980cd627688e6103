"""Finds the ops that a function may run.

Plain reachability lists hundreds of ops for most functions. So this is a cheapest-path search, in
which a call costs more the further it is from its caller's main work, up to a budget.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

from tfindex.link.python.api import Entry
from tfindex.link.python.calls import CONSTRUCTORS, WORK_METHODS, CallGraph, Edge
from tfindex.link.python.op_ranking import OpRanking, Subject, subject_of, words_of
from tfindex.link.python.program import Program, Thing
from tfindex.store.rows import EntryOpRow

HOP, OPERATOR, BUDGET = 0.25, 0.75, 6.0
KERAS_HOP_SHARE = 0.5  # Keras puts three or four layers of its own before TensorFlow, so its calls cost less.
CONSTRUCTOR_COST = 1.5  # For a class whose objects are called, as layers are.
DETOUR_COST = 1.5  # For `conv1d` on the way from `Conv2D`, or a TensorFlow 1 variable.
DIMENSIONS = frozenset({"1d", "2d", "3d"})
MAX_OPS = 40
KERAS_FIT = 2.0  # TensorFlow's own function stands for an op better than the Keras one that calls it.
UNLISTED = 1000  # The preference of a function that has no public name.
CONVERSION = re.compile(r"(internal_)?convert_(n_|all_)?to_\w*tensor\w*")
# Nearly every function passes through these, and the ops behind them say nothing about it.
PLUMBING = re.compile(
    CONVERSION.pattern + r"|constant|constant_value\w*|_?name_scope\w*|init_scope|function|symbolic_call"
    r"|any_symbolic_tensors|executing_eagerly\w*|get_default_graph|context|device|colocate_with|as_dtype"
    r"|control_dependencies|map_structure\w*|flatten|pack_sequence_as|result_type|get_static_value"
)


class _Reach(NamedTuple):
    cost: float
    inferred: bool
    via: tuple[int, ...]


class _Start(NamedTuple):
    entry_id: int
    thing: Thing
    subject: Subject
    preference: int


class OpSearch:
    def __init__(self, program: Program, graph: CallGraph) -> None:
        self.program = program
        self.graph = graph
        definitions = program.definitions
        self.wrapped = {symbol_id: d.op for symbol_id, d in definitions.items() if d.op}
        self.plumbing = {i for i, d in definitions.items() if d.kind == "function" and PLUMBING.fullmatch(d.name)}
        self.edges = {caller: self._cheapest(caller, edges) for caller, edges in graph.edges.items() if edges}
        wrapper_floor = self._floors([(0.0, wrapper) for wrapper in self.wrapped])
        for edges in self.edges.values():
            if not self._handles_tensors(edges, wrapper_floor):
                edges[:] = [edge for edge in edges if isinstance(edge.target, int) or not edge.inferred]
        operators = [
            (e.cost, caller) for caller, edges in self.edges.items() for e in edges if isinstance(e.target, str)
        ]
        # No path is followed that cannot end at an op within the budget.
        self.floor = self._floors([*operators, *((cost, function) for function, cost in wrapper_floor.items())])
        for edges in self.edges.values():
            edges[:] = [e for e in edges if e.on_self or isinstance(e.target, str) or e.target in self.floor]

    def _cheapest(self, caller: int, edges: list[Edge]) -> list[Edge]:
        """One edge for each target, with its whole cost."""
        share = KERAS_HOP_SHARE if "keras/" in self.program.file_of[caller].path else 1
        cheapest: dict[int | str, Edge] = {}
        for edge in edges:
            if edge.target not in cheapest or edge.cost < cheapest[edge.target].cost:
                cheapest[edge.target] = edge
        return [
            Edge(target, (cost + (OPERATOR if isinstance(target, str) else HOP)) * share, inferred, on_self)
            for target, cost, inferred, on_self in cheapest.values()
        ]

    def _floors(self, queue: list[tuple[float, int]]) -> dict[int, float]:
        """For each function, the cost of its way to the nearest of these."""
        callers: dict[int | str, list[tuple[float, int]]] = defaultdict(list)
        for caller, edges in self.edges.items():
            for edge in edges:
                callers[edge.target].append((edge.cost, caller))
        floors: dict[int, float] = {}
        queue.sort()
        while queue:
            cost, function = heappop(queue)
            if function not in floors and cost <= BUDGET and function not in self.plumbing:
                floors[function] = cost
                for step, caller in callers[function]:
                    heappush(queue, (cost + step, caller))
        return floors

    def _handles_tensors(self, edges: list[Edge], wrapper_floor: dict[int, float]) -> bool:
        """Elsewhere `a * b` and `a[0]` are plain Python. A function of nothing but one operator is trusted."""
        functions = [edge.target for edge in edges if isinstance(edge.target, int) and not edge.inferred]
        if any(isinstance(e.target, str) and e.cost <= OPERATOR and e.target != "StridedSlice" for e in edges):
            return True
        return any(
            wrapper_floor.get(function, BUDGET) <= 1.5
            or (function in self.plumbing and CONVERSION.match(self.program.definitions[function].name))
            for function in functions
        )

    def rows(self, entries: list[Entry], others: set[int]) -> Iterator[EntryOpRow]:
        """For the public things, for `others`, and for every function that calls a wrapper itself."""
        starts = [start for entry in entries if (start := self._public_start(entry))]
        users = {caller for caller, edges in self.edges.items() if any(e.target in self.wrapped for e in edges)}
        for symbol_id in sorted((others | users | self.wrapped.keys()) - {entry.id for entry in entries}):
            subject = subject_of({self.program.definitions[symbol_id].name}, None, None)
            starts.append(_Start(symbol_id, Thing(symbol_id), subject, UNLISTED))
        found = [(start, reached) for start in starts if (reached := self._search(start))]
        ranking = OpRanking(Counter(op for _, reached in found for op in reached))
        definitions = self.program.definitions
        for start, reached in found:
            scored = sorted(
                (ranking.score(op, cost, guess, start.subject, [definitions[f].name for f in via[1:-2]]), op)
                for op, (cost, guess, via) in reached.items()
            )
            for rank, (score, op) in enumerate(scored[:MAX_OPS], 1):
                _, inferred, via = reached[op]
                is_keras = "keras/" in self.program.file_of[start.thing.id].path
                fit = score + start.preference / 4 + min(rank - 1, 3) + KERAS_FIT * is_keras
                yield EntryOpRow(start.entry_id, op, rank, inferred, score, fit, ",".join(map(str, via)))

    def _public_start(self, entry: Entry) -> _Start | None:
        first = entry.names[0]
        if first.thing is None or first.kind in ("module", "constant"):
            return None
        if (
            first.kind != "class"
            and not first.thing.bound
            and not self.edges.get(first.thing.id)
            and first.thing.id not in self.wrapped
        ):
            return None
        definition = self.program.definitions[first.thing.id]
        labels = {self.program.definitions[function].name for function in (first.thing.id, *first.thing.bound)}
        labels |= {name.name.rpartition(".")[2] for name in entry.names}
        if labels.intersection(WORK_METHODS + CONSTRUCTORS):
            labels.add(first.name.split(".")[-2])
        return _Start(entry.id, first.thing, subject_of(labels, definition.signature, definition.doc), first.preference)

    def _search(self, start: _Start) -> dict[str, _Reach]:
        program, floor = self.program, self.floor
        own_class, functions = self._first_functions(start.thing)
        ancestry = program.ancestry(own_class) if own_class else []
        wanted = DIMENSIONS.intersection(word for label in start.subject.labels for word in words_of(label))
        wanted |= {"2d"} if "1d" in wanted else set()  # That is how TensorFlow computes in one dimension.
        queue: list[tuple[float, bool, tuple[int, ...], bool]]
        queue = sorted((cost, False, (function,), True) for function, cost in functions)
        visited: set[int] = set()
        found: dict[str, _Reach] = {}
        while queue:
            cost, inferred, via, same_object = heappop(queue)
            if (function := via[-1]) in visited:
                continue
            visited.add(function)
            own_op = [Edge(self.wrapped[function], 0)] if function in self.wrapped else []
            for target, step, guessed, on_self in own_op or self.edges.get(function, []):
                if isinstance(target, str):
                    way = _Reach(cost + step, inferred or guessed, via)
                    if way.cost <= BUDGET and (target not in found or way < found[target]):
                        found[target] = way
                    continue
                if on_self and same_object and isinstance(own := program.member(ancestry, on_self), Thing):
                    target = own.id
                if target not in visited and cost + step + floor.get(target, BUDGET * (not on_self)) <= BUDGET:
                    stays = same_object and program.parent(target) in ancestry
                    total = cost + step + DETOUR_COST * self._is_detour(target, wanted)
                    heappush(queue, (total, inferred or guessed, (*via, target), stays))
        return found

    def _is_detour(self, function: int, wanted_dimensions: frozenset[str]) -> bool:
        definition = self.program.definitions[function]
        if wanted_dimensions and not DIMENSIONS.isdisjoint(words_of(definition.name)):
            return wanted_dimensions.isdisjoint(words_of(definition.name)) and function not in self.wrapped
        return definition.qualified_name.startswith("RefVariable.")

    def _first_functions(self, thing: Thing) -> tuple[int | None, list[tuple[int, float]]]:
        """The class of `self`, and the functions to start from with their costs."""
        kind = self.program.definitions[thing.id].kind
        if kind != "class":
            own_class = self.program.parent(thing.id) if kind in ("method", "property") else None
            return own_class, [(function, 0.0) for function in (*thing.bound, thing.id)]
        work = self.graph.methods(thing.id, WORK_METHODS)[:1]
        constructors = self.graph.methods(thing.id, CONSTRUCTORS)
        return thing.id, [*((m, 0.0) for m in work), *((m, CONSTRUCTOR_COST * bool(work)) for m in constructors)]
