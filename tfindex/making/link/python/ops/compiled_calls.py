"""Finds the bindings in which a function's work is done: those named like it, or all that it calls."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.making.link.python.ops.ranking import RankedFunction, likeness

MAX_HOPS, MAX_UNNAMED_HOPS = 6, 2
MAX_REACH = 400  # A binding that more functions lead to is plumbing.
NAMED = 0.25
BOOKKEEPING = re.compile(r"Monitoring|^Add\w+(Duration|Saved)$|^(Increment|Record)|^TF_(New|Get|Delete)(Buffer|Status)")


class BindingCall(NamedTuple):
    score: float
    function: int
    via: tuple[int, ...]


class CompiledCalls:
    def __init__(self, stubs: dict[int, str], callers: dict[int, list[int]]) -> None:
        self.stubs = stubs
        self.ways: dict[int, dict[int, tuple[int, ...]]] = defaultdict(dict)  # By function and stub.
        for stub in (stub for stub, name in stubs.items() if not BOOKKEEPING.search(name)):
            ways: dict[int, tuple[int, ...]] = {caller: (caller,) for caller in callers.get(stub, ())}
            order = list(ways)
            for function in order:
                if len(ways[function]) < MAX_HOPS and len(order) < MAX_REACH:
                    new = [caller for caller in callers.get(function, ()) if caller not in ways]
                    ways |= {caller: (caller, *ways[function]) for caller in new}
                    order += new
            for function, via in ways.items():
                if len(via) == 1 or len(order) < MAX_REACH:
                    self.ways[function][stub] = via

    def of(self, function: int, subject: RankedFunction, has_ops: bool) -> Iterator[BindingCall]:
        for stub, via in self.ways.get(function, {}).items():
            named = max(likeness(self.stubs[stub], label) for label in subject.labels)
            if named >= NAMED or (len(via) <= MAX_UNNAMED_HOPS and not has_ops):
                yield BindingCall(round(0.5 * len(via) - 6 * named, 2), stub, via)
