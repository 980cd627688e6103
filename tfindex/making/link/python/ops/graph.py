"""Who may call whom, whatever the arguments. It tells the op search where to begin, and which calls to follow."""

from collections import defaultdict
from typing import NamedTuple

from tfindex.making.link.python.ops import knowledge
from tfindex.making.link.python.program import PythonProgram

MAX_HOPS = 6  # From a function that is worth following to the nearest op.


class CallGraph(NamedTuple):
    callers: dict[int, list[int]]  # By callee. No generated wrapper counts as one.
    overrides: dict[int, list[int]]  # By the method that they override.


def callers_of(
    program: PythonProgram, callees: dict[int, set[int]], earlier: dict[int, list[int]]
) -> dict[int, list[int]]:
    callers = defaultdict(list, {callee: list(known) for callee, known in earlier.items()})
    for caller, called in callees.items():
        if not program.file_of[caller].path.rpartition("/")[2].startswith("gen_"):
            for callee in called:
                callers[callee].append(caller)
    return dict(callers)


def wrapped_ops(program: PythonProgram) -> dict[int, str]:
    """By the id of each generated wrapper."""
    return {symbol_id: definition.op for symbol_id, definition in program.definitions.items() if definition.op}


def leading_to_ops(program: PythonProgram, graph: CallGraph) -> set[int]:
    """The functions and classes from which an op is a few calls away."""
    definitions = program.definitions
    ring = {symbol_id for symbol_id, one in definitions.items() if one.op or one.name in knowledge.OP_CREATORS}
    found = set(ring)
    for _ in range(MAX_HOPS):
        classes = {program.parent(one) for one in ring if definitions[one].name in knowledge.CONSTRUCTORS}
        ring = {caller for callee in ring | classes for caller in graph.callers.get(callee, ())} - found
        ring = {one for one in ring if not knowledge.PLUMBING.fullmatch(definitions[one].name)}
        found |= ring | classes
    return found
