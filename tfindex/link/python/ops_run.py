"""Finds the ops that a function may run, and ranks the one that does the work first.

Plain reachability lists hundreds of ops for most functions. So this is a cheapest-path search, in
which a call costs more the further it is from its caller's main work, up to a budget. The ops found
are then ranked by that cost, less a reward for being named like the function.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from heapq import heappop, heappush
from typing import NamedTuple

from tfindex.link.python.api import Entry
from tfindex.link.python.calls import CONSTRUCTORS, WORK_METHODS, CallGraph, Edge
from tfindex.link.python.program import Program, Thing
from tfindex.store.rows import EntryOpRow

HOP, OPERATOR, BUDGET = 0.25, 0.75, 6.0
CONSTRUCTOR_COST = 2.5  # For a class whose objects are called, as layers are.
LIKENESS_REWARD, PATH_LIKENESS_REWARD, ARRANGING_PENALTY = 6.0, 2.0, 1.5
MAX_OPS = 40
# Nearly every function passes through these, and the ops behind them say nothing about it.
PLUMBING = re.compile(
    r"(internal_)?convert_(n_|all_)?to_\w*tensor\w*|constant|constant_value\w*|_?name_scope\w*|init_scope|function"
    r"|symbolic_call|any_symbolic_tensors|executing_eagerly\w*|get_default_graph|context|device|colocate_with"
    r"|control_dependencies|map_structure\w*|flatten|pack_sequence_as|as_dtype|result_type|get_static_value"
)
# Ops that mostly arrange data for another op.
ARRANGING_OPS = frozenset(
    {"Assert", "Cast", "ConcatV2", "Const", "ExpandDims", "Fill", "Identity", "NoOp", "Pack", "Range", "Rank"}
    | {"Reshape", "Shape", "ShapeN", "Size", "Slice", "Squeeze", "StridedSlice", "Transpose", "Unpack"}
    | {"ReadVariableOp", "Switch", "Merge", "All", "Equal", "ZerosLike", "BroadcastTo"}
)
WORD = re.compile(r"\d[dD]|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
VERSION_SUFFIX = re.compile(r"_?[vV]\d+$")
SYNONYMS = {"convolution": "conv", "pooling": "pool", "average": "avg", "multiply": "mul", "subtract": "sub"}
FILLER_WORDS = frozenset({"reduce", "dataset", "op", "ops", "call", "init", "with", "from", "to", "impl"})


class _Reach(NamedTuple):
    cost: float
    inferred: bool
    via: tuple[int, ...]


class OpSearch:
    def __init__(self, program: Program, graph: CallGraph) -> None:
        self.program = program
        self.graph = graph
        self.wrapped = {symbol_id: d.op for symbol_id, d in program.definitions.items() if d.op}
        self.plumbing = {
            symbol_id
            for symbol_id, definition in program.definitions.items()
            if definition.kind == "function" and PLUMBING.fullmatch(definition.name)
        }
        self.floor = self._floors()
        self.edges = {caller: self._useful(edges) for caller, edges in graph.edges.items()}

    def _floors(self) -> dict[int, float]:
        """For each function, the cost of its nearest op. No path is followed that cannot end within budget."""
        callers: dict[int | str, list[tuple[float, int]]] = defaultdict(list)
        for caller, edges in self.graph.edges.items():
            for edge in edges:
                callers[edge.target if isinstance(edge.target, int) else "operator"].append(
                    (edge.cost + HOP, caller)
                )
        floors: dict[int, float] = {}
        queue = sorted([(0.0, wrapper) for wrapper in self.wrapped] + callers["operator"])
        while queue:
            cost, function = heappop(queue)
            if function not in floors and cost <= BUDGET and function not in self.plumbing:
                floors[function] = cost
                for step, caller in callers[function]:
                    heappush(queue, (cost + step, caller))
        return floors

    def _useful(self, edges: list[Edge]) -> list[Edge]:
        cheapest = {edge.target: edge for edge in sorted(edges, key=lambda edge: -edge.cost)}
        return [
            e for e in cheapest.values() if e.on_self or isinstance(e.target, str) or e.target in self.floor
        ]

    def direct_users(self) -> set[int]:
        """The functions that call a wrapper themselves."""
        return {
            caller for caller, edges in self.edges.items() if any(e.target in self.wrapped for e in edges)
        }

    def rows(self, entry: Entry) -> Iterator[EntryOpRow]:
        first = entry.names[0]
        if first.thing is None or first.kind in ("module", "constant"):
            return
        labels = {
            self.program.definitions[function].name for function in (first.thing.id, *first.thing.bound)
        }
        labels |= {name.name.rpartition(".")[2] for name in entry.names}
        if labels.intersection(WORK_METHODS + CONSTRUCTORS):
            labels.add(first.name.split(".")[-2])
        yield from self.ranked(entry.id, first.thing, labels, first.preference)

    def ranked(self, entry_id: int, thing: Thing, labels: set[str], preference: int) -> Iterator[EntryOpRow]:
        scored = sorted(
            (self._score(op, reach, labels), op, reach) for op, reach in self._search(thing).items()
        )
        for rank, (score, op, reach) in enumerate(scored[:MAX_OPS], 1):
            fit = score + preference / 4 + min(rank - 1, 3)
            yield EntryOpRow(entry_id, op, rank, reach.inferred, fit, ",".join(map(str, reach.via)))

    def _score(self, op: str, reach: _Reach, labels: set[str]) -> float:
        likeness = max(_likeness(op, label) for label in labels)
        # The public function may be `dense` while the function that it delegates to is `matmul`.
        on_path = max((_likeness(op, self.program.definitions[f].name) for f in reach.via[1:-2]), default=0.0)
        penalty = ARRANGING_PENALTY * (op in ARRANGING_OPS) * (1 - likeness)
        return (
            reach.cost + penalty - LIKENESS_REWARD * likeness - PATH_LIKENESS_REWARD * on_path * (not penalty)
        )

    def _search(self, thing: Thing) -> dict[str, _Reach]:
        program, floor = self.program, self.floor
        own_class, starts = self._starts(thing)
        ancestry = program.ancestry(own_class) if own_class else []
        queue = sorted((cost, False, (start,), True) for start, cost in starts)
        visited: set[int] = set()
        found: dict[str, _Reach] = {}

        def reach(op: str, way: _Reach) -> None:
            if way.cost <= BUDGET and (op not in found or way < found[op]):
                found[op] = way

        while queue:
            cost, inferred, via, same_object = heappop(queue)
            if (function := via[-1]) in visited:
                continue
            visited.add(function)
            if function in self.wrapped:
                reach(self.wrapped[function], _Reach(cost, inferred, via))
            for target, step, guessed, on_self in self.edges.get(function, ()):
                if isinstance(target, str):
                    reach(target, _Reach(cost + step + OPERATOR, True, via))
                    continue
                if on_self and same_object and isinstance(own := program.member(ancestry, on_self), Thing):
                    target = own.id
                if (
                    target not in visited
                    and cost + step + HOP + floor.get(target, BUDGET * (not on_self)) <= BUDGET
                ):
                    stays = same_object and program.parent(target) in ancestry
                    heappush(queue, (cost + step + HOP, inferred or guessed, (*via, target), stays))
        return found

    def _starts(self, thing: Thing) -> tuple[int | None, list[tuple[int, float]]]:
        """The class of `self`, and the functions to start from with their costs."""
        kind = self.program.definitions[thing.id].kind
        if kind != "class":
            own_class = self.program.parent(thing.id) if kind in ("method", "property") else None
            return own_class, [(start, 0.0) for start in (*thing.bound, thing.id)]
        work = self.graph.methods(thing.id, WORK_METHODS)[:1]
        constructors = self.graph.methods(thing.id, CONSTRUCTORS)
        return thing.id, [
            *((m, 0.0) for m in work),
            *((m, CONSTRUCTOR_COST * bool(work)) for m in constructors),
        ]


@cache
def _words(name: str) -> tuple[str, ...]:
    words = (word.lower() for word in WORD.findall(VERSION_SUFFIX.sub("", name.strip("_"))))
    return tuple(SYNONYMS.get(word, word) for word in words if word not in FILLER_WORDS)


@cache
def _likeness(op: str, name: str) -> float:
    """1 for the same name in another style, 0 for no word in common."""
    ours, theirs = _words(op), _words(name)
    if not ours or not theirs:
        return 0.0
    joined, their_joined = "".join(ours), "".join(theirs)
    if joined == their_joined:
        return 1.0
    shared = sum(len(word) for word in ours if word in theirs or (len(word) > 2 and word in their_joined))
    return 0.8 * min(2 * shared / (len(joined) + len(their_joined)), 1)
