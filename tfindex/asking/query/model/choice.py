"""What becomes of one node on one device: its kernel, a fall back to the CPU, a failure, or no telling."""

import re
from enum import StrEnum
from typing import Any, NamedTuple

from tfindex.asking.query.answers import Place
from tfindex.asking.query.ops.kernels import Attrs, Kernel, Kernels
from tfindex.asking.query.ops.onednn import OneDnnReplacement, onednn_replacement_of
from tfindex.asking.query.ops.support import ON_HOST, computes_on_host
from tfindex.asking.query.reader import Reader
from tfindex.common import dtypes

NODE_DEVICE = re.compile(r"/(?:device:)?(?!job:|replica:|task:)([A-Za-z_]+)(?::[\d*]+)?$")
# XLA has no kernel for these because it turns them into parameters or functional control flow.
REWRITTEN_BY_XLA = frozenset({"Placeholder", "Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond"})
CALLS = ("PartitionedCall", "StatefulPartitionedCall")
LACKING = ("",)  # The values of an attr that the node should have and has not. No kernel takes them.


class NodeOutcome(StrEnum):
    RUNS = "runs"
    FALLS_BACK = "falls_back"  # To the CPU, by soft placement.
    FAILS = "fails"
    UNKNOWN = "unknown"


class KernelRequest(NamedTuple):
    """All of a node that the choice depends on. A large model has few distinct ones."""

    op: str
    device: str
    label: str | None
    attrs: tuple[tuple[str, tuple[str, ...]], ...]  # With no values where a function's caller sets them.


class NodeKernelChoice(NamedTuple):
    kernels: list[Kernel]  # Several only if an attr is left to a function's caller.
    status: str  # ok, no_kernel, unknown_op or unknown.
    outcome: NodeOutcome
    reason: str | None = None


def device_in(placement: str) -> str:
    placed = NODE_DEVICE.search("/" + placement) if placement else None
    return placed[1].upper() if placed else "CPU"


class Chooser:
    def __init__(self, reader: Reader, dtype_names: dict[int, str]) -> None:
        self.reader = reader
        self.dtype_names = {number: dtypes.python_name(name) for number, name in dtype_names.items()}
        self._kernels: dict[str, Kernels] = {}
        self._twins: dict[str, OneDnnReplacement | None] = {}
        self._constrained: dict[str, list[str]] = {}

    def _load(self, op: str) -> None:
        if op not in self._kernels:
            self._kernels[op] = Kernels(self.reader, op)
            self._constrained[op] = sorted({attr for kernel in self._kernels[op].usable for attr in kernel.constraints})

    def choose_by_types(self, op: str, device: str, types: Attrs) -> Kernel | None:
        self._load(op)
        return next(iter(self._kernels[op].choose(device, types)), None)

    def replacement(self, op: str, types: Attrs, has_onednn: bool) -> str | None:
        """The oneDNN op that is likely to take the place of such a node on the CPU."""
        if op not in self._twins:
            self._twins[op] = onednn_replacement_of(self.reader, op)
        twin = self._twins[op]
        return twin.name if has_onednn and twin and twin.kernel_for(types) else None

    def location_of(self, kernel: Kernel | None) -> Place | None:
        """Of its own code if that is known, else of its registration."""
        code = self.reader.symbol(kernel.logic_id or kernel.method_id) if kernel else None
        return code.location if code else self.reader.place(kernel.path, kernel.line) if kernel else None

    def request(self, node: Any, device: str) -> KernelRequest:
        op, attrs = node.op, node.attr
        self._load(op)
        label = attrs["_kernel"].s.decode(errors="replace") if "_kernel" in attrs else None
        given = tuple((name, self._values(attrs[name])) for name in self._constrained[op] if name in attrs)
        return KernelRequest(op=op, device=device, label=label or None, attrs=given)

    def _values(self, attr: Any) -> tuple[str, ...]:
        match attr.WhichOneof("value"):
            case "type":
                return (self.dtype_names.get(attr.type, "unknown"),)
            case "list":
                return tuple(sorted({self.dtype_names.get(number, "unknown") for number in attr.list.type}))
            case "s":
                return (attr.s.decode(errors="replace"),)
            case "i" | "b" as field:
                return (str(getattr(attr, field)),)
        return ()

    def attrs_of(self, request: KernelRequest) -> Attrs:
        """A saved graph leaves out those that have their default."""
        kernels = self._kernels[request.op]
        defaults = {
            a.name: tuple(re.findall(r'[^\[\]", ]+', a.default)) for a in kernels.op.attrs if a.default is not None
        }
        return dict.fromkeys(self._constrained[request.op], LACKING) | defaults | dict(request.attrs)

    def choose(self, request: KernelRequest) -> NodeKernelChoice:
        kernels = self._kernels[request.op]
        if not kernels.all and not self.reader.has_op(request.op):
            reason = f"not an op of TensorFlow {self.reader.version}; if it is yours, build with --extra"
            return NodeKernelChoice([], "unknown_op", NodeOutcome.FAILS, reason)
        attrs = self.attrs_of(request)
        device = "XLA_CPU_JIT" if request.device == "XLA" else request.device
        chosen = _best(kernels, device, attrs, request)
        if device.endswith("_JIT") and request.op in CALLS:
            return NodeKernelChoice([], "ok", NodeOutcome.RUNS, "XLA compiles the function in its place")
        if chosen:
            if computes_on_host(device, chosen):
                return NodeKernelChoice(chosen, "ok", NodeOutcome.RUNS, ON_HOST)
            is_absent = all(kernel.in_runtime == 0 for kernel in chosen)
            return NodeKernelChoice(
                chosen, "ok", NodeOutcome.RUNS, "by the sources; not in this installation" if is_absent else None
            )
        if device.endswith("_JIT") and (request.op in REWRITTEN_BY_XLA or _is_text_constant(request)):
            return NodeKernelChoice([], "ok", NodeOutcome.RUNS, "XLA rewrites it and needs no kernel")
        if kernels.is_unknown(device):
            return NodeKernelChoice([], "unknown", NodeOutcome.UNKNOWN, kernels.why_unknown(device))
        can_move = device == "GPU" and _best(kernels, "CPU", attrs, request)
        return NodeKernelChoice(
            [],
            "no_kernel",
            NodeOutcome.FALLS_BACK if can_move else NodeOutcome.FAILS,
            _why_not(kernels, request, attrs),
        )


def _best(kernels: Kernels, device: str, attrs: Attrs, request: KernelRequest) -> list[Kernel]:
    fitting = kernels.choose(device, attrs, request.label)
    is_open = any(not values for _, values in request.attrs)
    return [kernel for kernel in fitting if kernel.device == fitting[0].device] if is_open else fitting[:1]


def _is_text_constant(request: KernelRequest) -> bool:
    """The message of an Assert, which XLA drops with it."""
    return request.op == "Const" and ("dtype", ("string",)) in request.attrs


def _why_not(kernels: Kernels, request: KernelRequest, attrs: Attrs) -> str:
    available = kernels.on(request.device)
    if request.label:
        return f"no {request.device} kernel with the label {request.label!r} fits"
    if not available:
        return kernels.absence(request.device)
    for attr in sorted({attr for kernel in available for attr in kernel.constraints}):
        if attrs[attr] is LACKING:
            return f"the node lacks the attr {attr}"
        taken = {value for kernel in available for value in kernel.constraints.get(attr, attrs[attr])}
        if rejected := [value for value in attrs[attr] if value not in taken]:
            listed = " ".join(sorted(taken, key=dtypes.display_order))
            return f"no {request.device} kernel for {attr}={','.join(rejected)}; it takes {listed}"
    given = ", ".join(f"{attr}={','.join(listed)}" for attr, listed in request.attrs)
    return f"no {request.device} kernel for {given} together"
