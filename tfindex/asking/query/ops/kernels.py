"""An op's kernels, and the one place that chooses among them as TensorFlow does."""

import json
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from tfindex.asking.query.ops.definitions import read_op
from tfindex.asking.query.reader import Reader
from tfindex.common.dtypes import KNOWN, display_order
from tfindex.common.format import OWN_KERNEL, XLA_DEVICES
from tfindex.common.kernels import is_onednn_op

MAIN_DEVICES = ("CPU", "GPU", "XLA")
UNUSED_LABEL = "MklLayoutDependentOp"  # No pass has chosen these since oneDNN took TensorFlow's own layout.

# For each attr that is settled, its values. An attr that is not named may have any.
Attrs = Mapping[str, tuple[str, ...]]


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
    on_host: int | None
    id: int

    @property
    def constraints(self) -> dict[str, list[str]]:
        return _parsed(self.spelled_constraints)

    @property
    def family(self) -> str:
        return "XLA" if self.device in XLA_DEVICES else self.device

    def takes(self, attrs: Attrs) -> bool:
        return all(value in allowed for attr, allowed in self.constraints.items() for value in attrs.get(attr, ()))


_parsed: Callable[[str], dict[str, list[str]]] = lru_cache(4096)(json.loads)


class Kernels:
    def __init__(self, reader: Reader, name: str) -> None:
        self.reader = reader
        self.op = op = read_op(reader, name)
        rows = reader.rows(
            """
            SELECT device, label, priority, class_name, in_runtime, _expected, guard, path, line,
                   method_id, logic_id, functor_id, cuda_path, cuda_line, _runtime_class, _constraints, on_host, id
            FROM kernels WHERE op = ? ORDER BY path IS NULL, path, line
            """,
            op.name,
        )
        self.all = list(map(Kernel._make, rows))
        self.usable = [kernel for kernel in self.all if self._is_usable(kernel)]
        self.usual_label = self._usual_label()
        self.attr = self._main_attr()
        self.allowed = next((attr.allowed for attr in op.attrs if attr.name == self.attr), None)

    @property
    def only_dtype(self) -> str | None:
        """That of the op's data, where its one type attr is for an axis or an index: bool, for All."""
        is_index = self.allowed and all(dtype.startswith(("int", "uint")) for dtype in self.allowed)
        first, *others = [parameter.type for parameter in self.op.inputs] or [""]
        return (
            first if is_index and self.attr in others and first in KNOWN and first not in (self.allowed or ()) else None
        )

    def _usual_label(self) -> str | None:
        """A oneDNN op's kernels have a label, which the rewrite gives its node."""
        labels = {kernel.label for kernel in self.usable} if is_onednn_op(self.op.name) else set()
        return None if None in labels else min(labels, key=lambda label: (label == UNUSED_LABEL, label), default=None)

    def _is_usable(self, kernel: Kernel) -> bool:
        """The sources stand in where the runtime cannot know: a custom op, or GPU in a CPU-only wheel."""
        if kernel.in_runtime or not kernel.expected:
            return bool(kernel.in_runtime)
        is_unasked = kernel.family in MAIN_DEVICES and not self.reader.was_asked_about(kernel.device)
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

    def choose(self, device: str, attrs: Attrs, label: str | None = None) -> list[Kernel]:
        """Those that fit a node, the one that TensorFlow takes first. DEFAULT serves all devices but XLA's."""
        serving = (device,) if device.startswith("XLA") else (device, "DEFAULT")
        fitting = [
            kernel
            for kernel in self.usable
            if kernel.label == (label or self.usual_label) and (kernel.device in serving or kernel.family in serving)
            if not attrs or kernel.takes(attrs)
        ]
        return sorted(fitting, key=lambda kernel: (kernel.device == "DEFAULT", -kernel.priority))

    def on(self, device: str) -> list[Kernel]:
        return self.choose(device, {})

    def dtypes_on(self, device: str) -> list[str] | None:
        """None stands for any dtype."""
        if self.only_dtype and self.on(device):
            return [self.only_dtype]
        dtypes = self.dtypes_of(self.on(device))
        if dtypes is None:
            return self.allowed and sorted(self.allowed, key=display_order)
        return [dtype for dtype in dtypes if self.allowed is None or dtype in self.allowed]

    def dtypes_of(self, kernels: list[Kernel]) -> list[str] | None:
        found: set[str] = set()
        for kernel in kernels:
            if (dtypes := kernel.constraints.get(self.attr or "")) is None:
                return None
            found.update(dtypes)
        return sorted(found, key=display_order)

    def accepting(self, device: str, dtype: str | None) -> list[Kernel]:
        """Those that fit when the op's data has this dtype."""
        if dtype is None or dtype in self._fixed_dtypes():
            return self.on(device)
        if self.attr is None or self.only_dtype or (self.allowed and dtype not in self.allowed):
            return []
        return self.choose(device, {self.attr: (dtype,)})

    def _fixed_dtypes(self) -> list[str]:
        """Where no attr sets the type of an input, as in DecodeJpeg, the dtypes that the signature spells out."""
        if self.only_dtype:
            return [self.only_dtype]
        if any(self.attr in re.findall(r"\w+", parameter.type) for parameter in self.op.inputs):
            return []
        parameters = self.op.inputs[:1] + ([] if self.attr else self.op.outputs)
        return [word for parameter in parameters for word in re.findall(r"\w+", parameter.type)]

    def is_unknown(self, device: str) -> bool:
        """Whether the lack of a kernel there says nothing."""
        if "TPU" in device:
            return device != "TPU_SYSTEM"
        has_sources = self.reader.meta["source"] or any(kernel.expected == OWN_KERNEL for kernel in self.all)
        return not self.reader.was_asked_about(device) and not has_sources

    def why_unknown(self, device: str) -> str:
        if "TPU" in device:
            return "a TPU runs ops through XLA, with limits of its own; see --device XLA"
        return self.reader.why_not_asked(device)

    def absence(self, device: str) -> str:
        if self.is_unknown(device):
            return f"unknown: {self.why_unknown(device)}"
        others = [kernel for kernel in self.all if device in (kernel.device, kernel.family)]
        grounds = "" if self.reader.was_asked_about(device) else " in the sources"
        elsewhere = " (only labelled ones, or in other builds: see --all)" if others else ""
        return f"no {device} kernel{grounds}{elsewhere}"
