"""The chain from a function through the op that it runs, and on into that op's kernel.

Every kernel overrides the one virtual `Compute`, so calls alone would lead from any function to any kernel.
"""

from itertools import pairwise
from typing import NamedTuple

from tfindex.asking.query.commands.call_path import Hop, Limits, hop_between, shortest_chain
from tfindex.asking.query.names.family import with_bases, with_subclasses
from tfindex.asking.query.names.targets import Target
from tfindex.asking.query.ops.kernels import Kernel, Kernels
from tfindex.asking.query.ops.onednn import onednn_replacement_of, running_kernel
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
ON_A_GPU = {"tensorflow::ThreadPoolDevice::Compute": "tensorflow::BaseGPUDevice::Compute"}
UNDER_XLA = ("tensorflow::XlaOpKernel::Compute",)  # The compiler calls it, and no executor.


class OpWay(NamedTuple):
    """An op that the start may run, with the calls that lead to it."""

    op: str
    via: list[int]
    is_usual: bool
    has_wrapper: bool = True  # `tf.constant` makes its op by itself.


class KernelPaths:
    """From one start."""

    def __init__(self, reader: Reader, start: Target, starts: list[int]) -> None:
        self.reader = reader
        self.starts = starts
        self.ways = _ways_of(reader, start)
        self._kernel_classes = frozenset(with_subclasses(reader, _named(reader, KERNEL_BASE)))

    def chain_to(self, ends: list[int]) -> list[Hop]:
        """Empty if there is none. The ops come in the order of their rank, so that the usual way is the one shown."""
        direct = shortest_chain(self.reader, self.starts, ends, Limits(closed_classes=self._kernel_classes))
        if not self.ways:
            return direct or self._with_any_op(ends)
        if direct and not any(map(self._is_wrapper, direct)):
            return direct
        for way in self.ways:
            if set(self.reader.wrappers(way.op)).intersection(ends):
                return self._to_the_wrapper(way)
        if not (ways := self.ways_that_allow(ends)):
            return []
        serving = self._ops_that_reach(ends)
        for way in (way for way in ways if serving.intersection(self._with_twin(way.op))):
            for kernel in self._kernels(way.op):
                if kernel.method_id and (inside := self._inside(kernel, ends)):
                    return self._through(way, kernel, inside)
        way = ways[0]
        onward = self._from_the_wrapper(way.op, ends, "CPU") if way.has_wrapper else []
        return self._to_the_wrapper(way) + onward[1:] if onward else direct

    def chain_to_kernel(self) -> list[Hop]:
        """To the one that runs on this CPU, for the first op that has one."""
        for way in self.ways:
            kernel = running_kernel(Kernels(self.reader, way.op), "CPU", None)
            if kernel and kernel.method_id:
                return self._through(way, kernel, [self._start(kernel.method_id)])
        return []

    def ways_that_allow(self, ends: list[int]) -> list[OpWay]:
        """If the end is a kernel's class, or a virtual method of one, only the ops with such a kernel lead there."""
        query = """
            SELECT id, (SELECT parent_id FROM overrides WHERE symbol_id = id OR base_id = id)
            FROM symbols WHERE id IN (SELECT value FROM json_each(?))
        """
        classes = self._kernel_classes.intersection(one for row in self.reader.rows(query, str(ends)) for one in row)
        if not classes:
            return self.ways
        return [way for way in self.ways if any(classes & self._lineage(one) for one in self._kernels(way.op))]

    def _start(self, symbol_id: int) -> Hop:
        return Hop(self.reader.symbols([symbol_id])[0], "start", None, Grade.KNOWN)

    def _lineage(self, kernel: Kernel) -> frozenset[int]:
        own = self.reader.column("SELECT class_id FROM kernels WHERE id = ? AND class_id NOT NULL", kernel.id)
        return frozenset(with_bases(self.reader, own))

    def _with_any_op(self, ends: list[int]) -> list[Hop]:
        """No op is known, so any kernel may follow: but not once the chain has passed the wrapper of one."""
        wrappers = frozenset(self.reader.column("SELECT symbol_id FROM wrappers"))
        return shortest_chain(self.reader, self.starts, ends, Limits(avoided=wrappers))

    def _is_wrapper(self, hop: Hop) -> bool:
        query = "SELECT 1 FROM symbols JOIN wrappers ON symbol_id = id WHERE path = ? AND line = ?"
        at = hop.symbol.location
        return at is not None and self.reader.row(query, at.path, at.line) is not None

    def _with_twin(self, op: str) -> list[str]:
        twin = onednn_replacement_of(self.reader, op)
        return [op, twin.name] if twin else [op]

    def _kernels(self, op: str) -> list[Kernel]:
        """The one that runs here comes first. Each method stands once."""
        own, twin = Kernels(self.reader, op), onednn_replacement_of(self.reader, op)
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
                      WHERE hops < 8 AND (SELECT name FROM symbols WHERE symbols.id = base_id) != 'Compute'
            )
            SELECT DISTINCT op FROM kernels
            WHERE method_id IN (SELECT id FROM reaching) OR logic_id IN (SELECT id FROM reaching)
               OR functor_id IN (SELECT id FROM reaching) OR class_id IN (SELECT id FROM reaching)
            """,
            str(ends),
        )
        return set(rows)

    def _inside(self, kernel: Kernel, ends: list[int]) -> list[Hop]:
        """From the kernel's method on. Of the virtual methods of kernels, only its own class's can follow."""
        lineage, method = self._lineage(kernel), kernel.method_id or 0
        if lineage.intersection(ends):  # The class stands for its method.
            return [self._start(method)]
        limits = Limits(closed_classes=self._kernel_classes - lineage)
        if chain := shortest_chain(self.reader, [method], ends, limits):
            return chain
        for part in filter(None, [kernel.logic_id, kernel.functor_id]):  # A template's argument leads to these.
            if chain := shortest_chain(self.reader, [part], ends, limits):
                return [self._start(method), hop_between(self.reader, method, part), *chain[1:]]
        return []

    def _through(self, way: OpWay, kernel: Kernel, inside: list[Hop]) -> list[Hop]:
        """Where the C++ between the wrapper and the kernel is not indexed, the kernel follows the wrapper."""
        last_frame = _named(self.reader, _stack_for(kernel.family)[-1])
        dispatch = self._from_the_wrapper(way.op, last_frame, kernel.family) if way.has_wrapper else []
        is_running = kernel == running_kernel(Kernels(self.reader, way.op), "CPU", None)
        entered = Hop(inside[0].symbol, "kernel", None, Grade.known_if(is_running and way.is_usual and way.has_wrapper))
        return [*self._to_the_wrapper(way), *dispatch[1:], entered, *inside[1:]]

    def _to_the_wrapper(self, way: OpWay) -> list[Hop]:
        wrappers = self.reader.wrappers(way.op) if way.has_wrapper else []
        via = way.via if set(wrappers).intersection(way.via) else way.via + wrappers[:1]
        if self.starts and self.starts[0] not in via:  # A class, whose work a method does.
            via = [self.starts[0], *via]
        return [self._start(via[0]), *(hop_between(self.reader, caller, callee) for caller, callee in pairwise(via))]

    def _from_the_wrapper(self, op: str, ends: list[int], device: str) -> list[Hop]:
        """It keeps to the stack, and leaves that at the frame which is nearest to the end."""
        limits = Limits(closed_classes=self._kernel_classes)
        frames = [self.reader.wrappers(op), *filter(None, (_named(self.reader, one) for one in _stack_for(device)))]
        last = shortest_chain(self.reader, [one for frame in frames for one in frame], ends, limits)
        if not (last and frames[0]):
            return []
        chain = [self._start(frames[0][0])]
        for frame, following in pairwise(frames):
            if chain[-1].symbol.name == last[0].symbol.name:
                break
            leg = [] if device == "XLA" else shortest_chain(self.reader, frame, following, limits)
            if not leg and not self.reader.meta["source"]:
                return []
            chain += leg[1:] or [hop_between(self.reader, frame[0], following[0])]
        return chain + last[1:]


def _stack_for(device: str) -> tuple[str, ...]:
    if device == "XLA":
        return UNDER_XLA
    return tuple(ON_A_GPU.get(frame, frame) for frame in EAGER_STACK) if device == "GPU" else EAGER_STACK


def _ways_of(reader: Reader, start: Target) -> list[OpWay]:
    if start.kind == "op":
        wrappers = reader.wrappers(start.name)
        return [OpWay(start.name, wrappers[:1], is_usual=True)] if wrappers else []
    rows = reader.rows("SELECT op, via, usual, inferred FROM _entry_ops WHERE entry = ? ORDER BY rank", start.entry)
    ways = []
    for op, joined, usual, inferred in rows:
        via = [int(one) for one in joined.split(",")]
        ways.append(OpWay(op, via, bool(usual), has_wrapper=bool(inferred) or via[-1] in reader.wrappers(op)))
    return ways


def _named(reader: Reader, name: str) -> list[int]:
    query = "SELECT DISTINCT coalesce(definition_id, id) FROM symbols WHERE name = ? AND qualified_name = ?"
    return reader.column(query, name.rpartition("::")[2], name)
