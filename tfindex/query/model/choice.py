"""Chooses a node's kernel by TensorFlow's rules: attr defaults, constraints, label, priority, then DEFAULT."""

import re
from typing import Any, NamedTuple

from tfindex import dtypes
from tfindex.query.kernels import Kernel, Kernels
from tfindex.query.ops import read_op
from tfindex.query.reader import Reader

NODE_DEVICE = re.compile(r"/(?:device:)?(?!job:|replica:|task:)([A-Za-z_]+)(?::[\d*]+)?$")
# XLA has no kernel for these because it turns them into parameters or functional control flow.
REWRITTEN_BY_XLA = frozenset({"Placeholder", "Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond"})

# An attr's values; None if a function's caller sets it.
Values = tuple[str, ...] | None


class Request(NamedTuple):
    """All of a node that the choice depends on. A large model has few distinct ones."""

    op: str
    device: str
    label: str | None
    attrs: tuple[tuple[str, Values], ...]


class Choice(NamedTuple):
    kernels: list[Kernel]  # Several only if an attr is left to a function's caller.
    status: str  # ok, no_kernel or unknown_op.
    reason: str | None


class Chooser:
    def __init__(self, reader: Reader, dtype_names: dict[int, str]) -> None:
        self.reader = reader
        self.dtype_names = {number: dtypes.python_name(name) for number, name in dtype_names.items()}
        self._kernels: dict[str, Kernels] = {}
        self._constrained: dict[str, list[str]] = {}

    def request(self, node: Any, device: str | None) -> Request:
        op, attrs = node.op, node.attr
        if op not in self._kernels:
            self._kernels[op] = Kernels(self.reader, read_op(self.reader, op))
            self._constrained[op] = sorted({attr for kernel in self._kernels[op].usable for attr in kernel.constraints})
        if device is None:
            placed = NODE_DEVICE.search("/" + node.device) if node.device else None
            device = placed[1].upper() if placed else "CPU"
        label = attrs["_kernel"].s.decode(errors="replace") if "_kernel" in attrs else None
        given = tuple((name, self._values(attrs[name])) for name in self._constrained[op] if name in attrs)
        return Request(op, device, label or None, given)

    def _values(self, attr: Any) -> Values:
        match attr.WhichOneof("value"):
            case "type":
                return (self.dtype_names.get(attr.type, "unknown"),)
            case "list":
                return tuple(sorted({self.dtype_names.get(number, "unknown") for number in attr.list.type}))
            case "s":
                return (attr.s.decode(errors="replace"),)
            case "i" | "b" as field:
                return (str(getattr(attr, field)),)
        return None

    def choose(self, request: Request) -> Choice:
        kernels = self._kernels[request.op]
        if not kernels.all and not self.reader.has_op(request.op):
            return Choice(
                [], "unknown_op", f"not an op of TensorFlow {self.reader.version}; if it is yours, build with --extra"
            )
        defaults = {
            a.name: tuple(re.findall(r'[^\[\]", ]+', a.default)) for a in kernels.op.attrs if a.default is not None
        }
        values: dict[str, Values] = {**defaults, **dict(request.attrs)}
        device = "XLA_CPU_JIT" if request.device == "XLA" else request.device
        for candidate_device in [device] if device.endswith("_JIT") else [device, "DEFAULT"]:
            fitting = [
                kernel
                for kernel in kernels.usable
                if kernel.device == candidate_device and kernel.label == request.label and _accepts(kernel, values)
            ]
            if fitting:
                is_open = None in values.values()
                chosen = fitting if is_open else [max(fitting, key=lambda kernel: kernel.priority)]
                absent = all(kernel.in_runtime == 0 for kernel in chosen)
                return Choice(chosen, "ok", "by the sources; not in this installation" if absent else None)
        if device.endswith("_JIT") and request.op in REWRITTEN_BY_XLA:
            return Choice([], "ok", "XLA rewrites it and needs no kernel")
        return Choice([], "no_kernel", _why_not(kernels, request, values))


def _accepts(kernel: Kernel, values: dict[str, Values]) -> bool:
    return all(
        attr in values and set(values[attr] or ()) <= set(allowed) for attr, allowed in kernel.constraints.items()
    )


def _why_not(kernels: Kernels, request: Request, values: dict[str, Values]) -> str:
    available = kernels.on(request.device)
    if request.label:
        return f"no {request.device} kernel with the label {request.label!r} fits"
    if not available or kernels.is_unknown(request.device):
        return kernels.absence(request.device)
    for attr in sorted({attr for kernel in available for attr in kernel.constraints}):
        if attr not in values:
            return f"the node lacks the attr {attr}"
        taken = {value for kernel in available for value in kernel.constraints.get(attr, values[attr] or ())}
        if rejected := [value for value in values[attr] or () if value not in taken]:
            listed = " ".join(sorted(taken, key=dtypes.display_order))
            return f"no {request.device} kernel for {attr}={','.join(rejected)}; it takes {listed}"
    given = ", ".join(f"{attr}={','.join(listed or ())}" for attr, listed in request.attrs)
    return f"no {request.device} kernel for {given} together"
