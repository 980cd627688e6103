"""An op's kernels: which ones a device would use, and how they group for reading."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from tfindex.dtypes import display_order
from tfindex.query.answers import KernelGroup, Op
from tfindex.query.reader import Reader
from tfindex.store.format import OWN_KERNEL, XLA_DEVICES

MAIN_DEVICES = ("CPU", "GPU", "XLA")
DEVICE_ORDER = {"CPU": 0, "GPU": 1, "DEFAULT": 2, "XLA": 3}
ENUM_IN_NAME = re.compile(r"DT_[A-Z\d_]+?(?=DT_|Op\b)")  # MlirAddV2GPUDT_HALFDT_HALFOp


class Kernel(NamedTuple):
    device: str
    label: str | None
    priority: int
    class_name: str | None
    in_runtime: int | None
    expected: int
    guard: str | None
    path: str | None
    line: int | None
    method_id: int | None
    logic_id: int | None
    functor_id: int | None
    cuda_path: str | None
    cuda_line: int | None
    runtime_class: str | None
    spelled_constraints: str

    @property
    def constraints(self) -> dict[str, list[str]]:
        return _parsed(self.spelled_constraints)

    @property
    def family(self) -> str:
        return "XLA" if self.device in XLA_DEVICES else self.device


_parsed: Callable[[str], dict[str, list[str]]] = lru_cache(4096)(json.loads)


class Kernels:
    def __init__(self, reader: Reader, op: Op) -> None:
        self.reader = reader
        self.op = op
        rows = reader.rows(
            """
            SELECT device, label, priority, class_name, in_runtime, _expected, guard, path, line,
                   method_id, logic_id, functor_id, cuda_path, cuda_line, _runtime_class, _constraints
            FROM kernels WHERE op = ? ORDER BY path IS NULL, path, line
            """,
            op.name,
        )
        self.all = list(map(Kernel._make, rows))
        self.usable = [kernel for kernel in self.all if self._is_usable(kernel)]
        self.attr = self._main_attr()
        self.allowed = next((attr.allowed for attr in op.attrs if attr.name == self.attr), None)

    def _is_usable(self, kernel: Kernel) -> bool:
        """The sources stand in where the runtime cannot know: a custom op, or GPU in a CPU-only wheel."""
        if kernel.in_runtime or not kernel.expected:
            return bool(kernel.in_runtime)
        is_unasked = kernel.family in MAIN_DEVICES and kernel.family not in self.reader.devices
        return not self.op.in_runtime or is_unasked or kernel.expected == OWN_KERNEL

    def _main_attr(self) -> str | None:
        """The type attr that people mean by "the op's dtype": that of the data, not of indices or shapes."""
        attrs = {attr.name: attr for attr in self.op.attrs if "type" in attr.type}
        in_order = [
            word for side in (self.op.inputs, self.op.outputs) for p in side for word in re.findall(r"\w+", p.type)
        ]
        names = [name for name in [*in_order, *attrs] if name in attrs]
        names = names or [attr for kernel in self.usable for attr in kernel.constraints if attr[0] == "T"]
        is_index = [
            name
            for name in attrs
            if (allowed := attrs[name].allowed) and all(t.startswith(("int", "uint")) for t in allowed)
        ]
        return min(names, key=lambda name: name in is_index, default=None)

    def on(self, device: str) -> list[Kernel]:
        """Those that TensorFlow would consider for an ordinary node. DEFAULT serves all devices but XLA's."""
        serving = (device,) if device.startswith("XLA") else (device, "DEFAULT")
        return [k for k in self.usable if not k.label and (k.device in serving or k.family in serving)]

    def dtypes_on(self, device: str) -> list[str] | None:
        """None stands for any dtype."""
        dtypes = self._dtypes(self.on(device))
        if dtypes is None:
            return self.allowed and sorted(self.allowed, key=display_order)
        return [dtype for dtype in dtypes if self.allowed is None or dtype in self.allowed]

    def _dtypes(self, kernels: list[Kernel]) -> list[str] | None:
        found: set[str] = set()
        for kernel in kernels:
            if (dtypes := kernel.constraints.get(self.attr or "")) is None:
                return None
            found.update(dtypes)
        return sorted(found, key=display_order)

    def accepting(self, device: str, dtype: str | None) -> list[Kernel]:
        if dtype is None or dtype in self._fixed_dtypes():
            return self.on(device)
        if self.attr is None or (self.allowed and dtype not in self.allowed):
            return []
        return [kernel for kernel in self.on(device) if dtype in kernel.constraints.get(self.attr, [dtype])]

    def _fixed_dtypes(self) -> list[str]:
        """Where no attr sets the type of an input, as in DecodeJpeg, the dtypes that the signature spells out."""
        if any(self.attr in re.findall(r"\w+", parameter.type) for parameter in self.op.inputs):
            return []
        parameters = self.op.inputs[:1] + ([] if self.attr else self.op.outputs)
        return [word for parameter in parameters for word in re.findall(r"\w+", parameter.type)]

    def describe(self, device: str | None, dtype: str | None, everything: bool) -> None:
        """Fills the op's `kernels`, and what is said of those it lacks."""
        op = self.op
        shown = self.all if everything else [k for k in self.usable if not k.label and k.family in DEVICE_ORDER]
        if not shown or (device and not everything):
            shown = self.on(device) if device else self.usable
        elif device:
            shown = [
                kernel for kernel in shown if device in (kernel.device, kernel.family) or kernel in self.on(device)
            ]
        if dtype and (fitting := [k for k in shown if dtype in k.constraints.get(self.attr or "", [dtype])]):
            shown = fitting
        op.kernels = self.groups(shown)
        asked = [device] if device else MAIN_DEVICES
        op.absent = {name: self.absence(name) for name in asked if not self.on(name) or self.is_unknown(name)}
        implemented = self._dtypes(self.on("CPU") + self.on("GPU"))
        if self.allowed and implemented:
            if not self.is_unknown("GPU"):
                op.unimplemented = sorted(set(self.allowed) - set(implemented), key=display_order)
            op.disallowed = [dtype for dtype in implemented if dtype not in self.allowed]

    def is_unknown(self, device: str) -> bool:
        if "TPU" in device:
            return device != "TPU_SYSTEM"
        family = "XLA" if device in XLA_DEVICES else device
        return family in MAIN_DEVICES and family not in self.reader.devices and not self.reader.meta["source"]

    def absence(self, device: str) -> str:
        if "TPU" in device and device != "TPU_SYSTEM":
            return "unknown: a TPU runs ops through XLA, with limits of its own; see --device XLA"
        if self.is_unknown(device):
            return f"unknown: this installation is not built for {device}, and the C++ sources are not indexed"
        others = [kernel for kernel in self.all if device in (kernel.device, kernel.family)]
        return f"no {device} kernel" + (" (only labelled ones, or in other builds: see --all)" if others else "")

    def groups(self, kernels: list[Kernel]) -> list[KernelGroup]:
        grouped: dict[object, list[Kernel]] = {}
        for k in kernels:
            name = (k.class_name or "").partition("<")[0]
            name = ENUM_IN_NAME.sub("", name) if "DT_" in name else name
            state = (k.in_runtime, None if k.in_runtime else k.guard)
            grouped.setdefault((k.family, k.label, name, k.method_id, state), []).append(k)
        groups = [self._group(members) for members in grouped.values()]
        return sorted(groups, key=_reading_order)

    def _group(self, kernels: list[Kernel]) -> KernelGroup:
        reader = self.reader
        typical = next((k for k in kernels if "float32" in k.constraints.get(self.attr or "", ())), kernels[0])
        others: dict[str, set[str]] = {}
        for kernel in kernels:
            for attr, values in kernel.constraints.items():
                if attr != self.attr:
                    others.setdefault(attr, set()).update(values)
        first_lines = {kernel.path: kernel.line for kernel in reversed(kernels)} | {typical.path: typical.line}
        places = (
            reader.location(path, first_lines[path]) for path in dict.fromkeys(k.path for k in [typical, *kernels])
        )
        return KernelGroup(
            typical.family,
            _common_spelling(typical.class_name, {kernel.class_name or "" for kernel in kernels}),
            self._dtypes(kernels),
            {attr: sorted(values, key=display_order) for attr, values in others.items()},
            [place for place in places if place],
            method=reader.symbol(typical.method_id),
            logic=reader.symbol(typical.logic_id),
            functor=reader.symbol(typical.functor_id),
            cuda=reader.location(typical.cuda_path, typical.cuda_line),
            label=typical.label,
            guard=typical.guard,
            in_runtime=None if typical.in_runtime is None else bool(typical.in_runtime),
        )


def _reading_order(group: KernelGroup) -> tuple[object, ...]:
    dtypes = group.dtypes or ["float32"]
    is_special = group.in_runtime is False, group.label is not None
    return is_special, DEVICE_ORDER.get(group.device, 9), group.device, "float32" not in dtypes, -len(dtypes)


def _common_spelling(typical: str | None, names: set[str]) -> str | None:
    """`Op<CPUDevice, T>` for `Op<CPUDevice, float>` and `Op<CPUDevice, Eigen::half>`."""
    if typical is None or len(names) == 1:
        return typical
    if "<" not in typical:
        return ENUM_IN_NAME.sub("*", typical).replace("**", "*")
    parts = re.split(r"([<>,])", typical)
    others = [split for name in sorted(names) if len(split := re.split(r"([<>,])", name)) == len(parts)]
    letters: dict[tuple[str, ...], str] = {}  # Arguments that vary together share one.
    for position, part in enumerate(parts):
        if len(set(values := tuple(_unqualified(other[position]) for other in others))) > 1:
            letter = "Device" if "Device" in part else letters.setdefault(values, "TUVWXYZ"[min(len(letters), 6)])
            parts[position] = " " * part.startswith(" ") + letter
    return "".join(parts).replace(" >", ">")


def _unqualified(argument: str) -> str:
    return (
        argument.rpartition(":")[2].strip().replace("ThreadPoolDevice", "CPUDevice").replace("GpuDevice", "GPUDevice")
    )
