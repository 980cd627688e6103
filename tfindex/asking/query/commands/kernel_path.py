"""The chain from a function through the op that it runs, and on into that op's kernel.

Every kernel overrides the one virtual `Compute`, so calls alone would lead from any function to any kernel.
"""

from itertools import pairwise
from typing import NamedTuple

from tfindex.asking.query.commands.call_path import Hop, Limits, hop_between, shortest_chain
from tfindex.asking.query.names.targets import Target
from tfindex.asking.query.ops.kernels import Kernel, Kernels
from tfindex.asking.query.ops.onednn import running_kernel, twin_of
from tfindex.asking.query.reader import Reader
from tfindex.common.grades import Grade

KERNEL_BASE = "tensorflow::OpKernel"
# What a debugger shows between a wrapper and a kernel, for an op that runs eagerly. The calls between are searched.
EAGER_STACK = (
    "TFE_Py_FastPathExecute_C",
    "tensorflow::EagerOperation::Execute",
    "tensorflow::EagerExecutor::SyncExecute",
    "tensorflow::EagerKernelExecute",
    "tensorflow::KernelAndDeviceFunc::Run",
    "tensorflow::ProcessFunctionLibraryRuntime::RunMultiDeviceSync",
    "tensorflow::FunctionLibraryRuntimeImpl::RunSync",
    "tensorflow::SingleThreadedExecutorImpl::Run",
    "tensorflow::ThreadPoolDevice::Compute",
    "tensorflow::OpKernel::Compute",
)
CPU_ONLY = "tensorflow::ThreadPoolDevice::Compute"


class OpWay(NamedTuple):
    """An op that the start may run, with the calls that lead to it."""

    op: str
    via: list[int]
    is_usual: bool


class KernelPaths:
    """From one start."""

    def __init__(self, reader: Reader, start: Target, starts: list[int]) -> None:
        self.reader = reader
        self.starts = starts
        self.ways = _ways_of(reader, start)
        self._kernel_classes = _descendants(reader, KERNEL_BASE)

    def chain_to(self, ends: list[int]) -> list[Hop]:
        """Empty if there is none. The ops come in the order of their rank, so that the usual way is the one shown."""
        in_no_kernel = Limits(closed_classes=self._kernel_classes)
        direct = shortest_chain(self.reader, self.starts, ends, in_no_kernel)
        if not self.ways:
            return direct or self._with_any_op(ends)
        if direct and not self._passes_a_wrapper(direct):
            return direct
        for way in self.ways:
            if set(self._wrappers(way.op)).intersection(ends):
                return self._to_the_wrapper(way)
        serving = self._ops_that_reach(ends)
        for way in (way for way in self.ways if serving.intersection(self._with_twin(way.op))):
            for kernel in self._kernels(way.op):
                if kernel.method_id and (inside := self._inside(kernel, ends)):
                    return self._through(way, kernel, inside)
        onward = self._from_the_wrapper(self.ways[0].op, ends, "CPU")
        return self._to_the_wrapper(self.ways[0]) + onward[1:] if onward else direct

    def chain_to_kernel(self, op: str, kernel: Kernel) -> list[Hop]:
        way = next((way for way in self.ways if way.op == op), None)
        (method,) = self.reader.symbols([kernel.method_id or 0])
        return self._through(way, kernel, [Hop(method, "start", None, Grade.KNOWN)]) if way else []

    def is_in_a_kernel(self, ends: list[int]) -> bool:
        return bool(self._ops_that_reach(ends))

    def _with_any_op(self, ends: list[int]) -> list[Hop]:
        """No op is known, so any kernel may follow: but not once the chain has passed the wrapper of one."""
        wrappers = frozenset(self.reader.column("SELECT symbol_id FROM wrappers"))
        return shortest_chain(self.reader, self.starts, ends, Limits(avoided=wrappers))

    def _passes_a_wrapper(self, chain: list[Hop]) -> bool:
        return any(map(self._is_wrapper, chain))

    def _is_wrapper(self, hop: Hop) -> bool:
        query = "SELECT 1 FROM symbols JOIN wrappers ON symbol_id = id WHERE path = ? AND line = ?"
        at = hop.symbol.location
        return at is not None and self.reader.row(query, at.path, at.line) is not None

    def _wrappers(self, op: str) -> list[int]:
        return self.reader.column("SELECT symbol_id FROM wrappers WHERE op = ?", op)

    def _with_twin(self, op: str) -> list[str]:
        twin = twin_of(self.reader, op)
        return [op, twin.name] if twin else [op]

    def _kernels(self, op: str) -> list[Kernel]:
        """The one that runs here comes first. Each method stands once."""
        own, twin = Kernels(self.reader, op), twin_of(self.reader, op)
        running = running_kernel(own, "CPU", None)
        kernels = [*filter(None, [running]), *own.on("CPU"), *own.usable, *(twin.kernels.usable if twin else [])]
        distinct: dict[object, Kernel] = {}
        for kernel in kernels:
            distinct.setdefault((kernel.method_id, kernel.logic_id, kernel.functor_id), kernel)
        return list(distinct.values())

    def _ops_that_reach(self, ends: list[int]) -> set[str]:
        """A cheap first sieve: the ops with a kernel from whose code some calls lead to the end."""
        rows = self.reader.column(
            """
            WITH RECURSIVE reaching(id, hops) AS (
                SELECT value, 0 FROM json_each(?1)
                UNION SELECT caller_id, hops + 1 FROM reaching JOIN calls ON callee_id = id WHERE hops < 8
                UNION SELECT base_id, hops + 1 FROM reaching JOIN overrides ON symbol_id = id
                      WHERE hops < 8 AND (SELECT name FROM symbols WHERE symbols.id = base_id) NOT GLOB 'Compute'
            )
            SELECT DISTINCT op FROM kernels
            WHERE method_id IN (SELECT id FROM reaching) OR functor_id IN (SELECT id FROM reaching)
            """,
            str(ends),
        )
        return set(rows)

    def _inside(self, kernel: Kernel, ends: list[int]) -> list[Hop]:
        """From the kernel's method on. Of the virtual methods of kernels, only its own class's can follow."""
        (class_id,) = self.reader.row("SELECT class_id FROM kernels WHERE id = ?", kernel.id)
        limits = Limits(closed_classes=self._kernel_classes - _ancestors(self.reader, class_id))
        method = kernel.method_id or 0
        if chain := shortest_chain(self.reader, [method], ends, limits):
            return chain
        in_functor = shortest_chain(self.reader, [kernel.functor_id], ends, limits) if kernel.functor_id else []
        if not in_functor:
            return []
        first = Hop(self.reader.symbols([method])[0], "start", None, Grade.KNOWN)
        return [first, hop_between(self.reader, method, kernel.functor_id or 0), *in_functor[1:]]

    def _through(self, way: OpWay, kernel: Kernel, inside: list[Hop]) -> list[Hop]:
        """Where the C++ between the wrapper and the kernel is not indexed, the kernel follows the wrapper."""
        dispatch = self._from_the_wrapper(way.op, _named(self.reader, EAGER_STACK[-1]), kernel.device)
        is_running = kernel == running_kernel(Kernels(self.reader, way.op), "CPU", None)
        entered = Hop(inside[0].symbol, "kernel", None, Grade.known_if(is_running and way.is_usual))
        return [*self._to_the_wrapper(way), *dispatch[1:], entered, *inside[1:]]

    def _to_the_wrapper(self, way: OpWay) -> list[Hop]:
        wrappers = self._wrappers(way.op)
        via = way.via if set(wrappers).intersection(way.via) else way.via + wrappers[:1]
        if self.starts and self.starts[0] not in via:  # A class, whose work a method does.
            via = [self.starts[0], *via]
        first = Hop(self.reader.symbols(via[:1])[0], "start", None, Grade.KNOWN)
        return [first, *(hop_between(self.reader, caller, callee) for caller, callee in pairwise(via))]

    def _from_the_wrapper(self, op: str, ends: list[int], device: str) -> list[Hop]:
        """It keeps to the eager stack, and leaves that at the frame which is nearest to the end."""
        limits = Limits(closed_classes=self._kernel_classes)
        stack = [_named(self.reader, name) for name in EAGER_STACK if device == "CPU" or name != CPU_ONLY]
        frames = [self._wrappers(op), *filter(None, stack)]
        if not (last := shortest_chain(self.reader, [one for frame in frames for one in frame], ends, limits)):
            return []
        chain = shortest_chain(self.reader, frames[0], frames[0])
        for frame, following in pairwise(frames):
            if chain[-1].symbol.name == last[0].symbol.name:
                break
            leg = shortest_chain(self.reader, frame, following, limits)
            if not leg and not self.reader.meta["source"]:
                return []
            chain += leg[1:] or [hop_between(self.reader, frame[0], following[0])]
        return chain + last[1:]


def _ways_of(reader: Reader, start: Target) -> list[OpWay]:
    if start.kind == "op":
        wrappers = reader.column("SELECT symbol_id FROM wrappers WHERE op = ?", start.name)
        return [OpWay(start.name, wrappers[:1], is_usual=True)] if wrappers else []
    rows = reader.rows("SELECT op, via, usual FROM _entry_ops WHERE entry = ? ORDER BY rank", start.entry)
    return [OpWay(op, [int(one) for one in via.split(",")], bool(usual)) for op, via, usual in rows]


def _named(reader: Reader, name: str) -> list[int]:
    query = "SELECT DISTINCT coalesce(definition_id, id) FROM symbols WHERE name = ? AND qualified_name = ?"
    return reader.column(query, name.rpartition("::")[2], name)


def _descendants(reader: Reader, base: str) -> frozenset[int]:
    query = """
        WITH RECURSIVE family(id) AS (
            SELECT value FROM json_each(?) UNION SELECT symbol_id FROM family JOIN bases ON base_id = id)
        SELECT id FROM family
    """
    return frozenset(reader.column(query, str(_named(reader, base))))


def _ancestors(reader: Reader, class_id: int | None) -> frozenset[int]:
    query = """
        WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT base_id FROM family JOIN bases ON symbol_id = id)
        SELECT id FROM family
    """
    return frozenset(reader.column(query, class_id))
