"""Joins the runtime's kernels, which say what exists, to the sources' registrations, which say where."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tfindex.common import dtypes
from tfindex.common.format import OWN_KERNEL, XLA_DEVICES, XLA_PLACEHOLDER_CLASS
from tfindex.common.rows import KernelRow
from tfindex.making.extract.cpp.facts import CONSTANT, Registrations
from tfindex.making.extract.cpp.registrations import ANY_XLA_DEVICE
from tfindex.making.extract.ops import KernelConstraint, KernelDef
from tfindex.making.link.cpp.implementations import Implementation
from tfindex.making.link.cpp.program import CppProgram
from tfindex.making.link.cpp.templates import comparable

DROPPED_LABELS = ("JITCompiledKernel",)  # The runtime takes these off when it loads a kernel.


class SourceRegistration(NamedTuple):
    kernel: KernelDef
    path: str


class Joined(NamedTuple):
    kernel: KernelDef  # The runtime's, if it has one.
    source: SourceRegistration | None
    in_runtime: bool | None
    class_name: str | None

    def row(self, kernel_id: int, found: Implementation, is_own: bool) -> KernelRow:
        kernel, source, method = self.kernel, self.source, found.method
        return KernelRow(
            id=kernel_id,
            op=kernel.op,
            device=kernel.device,
            label=kernel.label,
            priority=kernel.priority,
            class_name=self.class_name and unbracketed(self.class_name),
            in_runtime=self.in_runtime,
            guard=source.kernel.guard if source else None,
            path=source.path if source else None,
            line=source.kernel.line if source else None,
            method_path=method.path if method else None,
            method_line=method.symbol.line if method else None,
            class_id=found.cls.id if found.cls else None,
            method_id=method.id if method else None,
            logic_id=found.logic.id if found.logic else None,
            functor_id=found.functor.id if found.functor else None,
            cuda_path=found.cuda[0] if found.cuda else None,
            cuda_line=found.cuda[1] if found.cuda else None,
            host_memory=",".join(kernel.host_memory) or None,
            constraints=_spelled(kernel.constraints),
            runtime_class=kernel.class_name if self.in_runtime else None,
            expected=OWN_KERNEL if is_own else int(source is None or source.kernel.live),
        )


@cache
def _spelled(constraints: tuple[KernelConstraint, ...]) -> str:
    return json.dumps({attr: values for attr, values, _ in constraints}, separators=(",", ":"))


def unbracketed(class_name: str) -> str:
    """A class is put in brackets to get its commas through a macro."""
    return class_name[1:-1] if class_name.startswith("(") else class_name


def join_kernels(
    program: CppProgram, registrations: dict[str, Registrations], runtime: list[KernelDef] | None
) -> list[Joined]:
    sources: dict[tuple[str, str], list[SourceRegistration]] = defaultdict(list)
    for path, found in registrations.items():
        for kernel in found.kernels:
            for settled in _settled(program, kernel, path):
                sources[settled.op, settled.device].append(SourceRegistration(settled, path))
    live: dict[tuple[str, str], list[KernelDef]] = defaultdict(list)
    for kernel in sorted(runtime or [], key=lambda k: (k.constraints, k.label or "", k.priority, k.class_name or "")):
        live[kernel.op, kernel.device].append(kernel)
    joined: list[Joined] = []
    for key in sorted(sources.keys() | live.keys()):
        joined += _join_group(live.get(key, []), sources.get(key, []), runtime is not None)
    return joined


def _settled(program: CppProgram, kernel: KernelDef, path: str) -> Iterator[KernelDef]:
    """The registration with its named constants looked up, once for each device that it is for."""

    def text(spelling: str) -> str:
        return (program.constant(spelling, path) or (spelling.removeprefix(CONSTANT),))[0]

    constraints = []
    for attr, values, is_type in kernel.constraints:
        if values and values[0].startswith(CONSTANT):
            values = tuple(sorted(set(map(dtypes.python_name, program.constant(values[0], path) or ()))))
        if values and (not is_type or all(value in dtypes.KNOWN for value in values)):  # Else a local typedef.
            constraints.append(KernelConstraint(text(attr), values, is_type))
    label = kernel.label and text(kernel.label)
    kernel = kernel._replace(
        op=text(kernel.op),
        constraints=tuple(sorted(constraints)),
        label=None if label in DROPPED_LABELS else label or None,
        host_memory=tuple(map(text, kernel.host_memory)),
    )
    for device in XLA_DEVICES if kernel.device == ANY_XLA_DEVICE else [kernel.device]:
        if kernel.op and device:
            yield kernel._replace(device=device)


def _join_group(runtime: list[KernelDef], sources: list[SourceRegistration], was_asked: bool) -> Iterator[Joined]:
    """The kernels of one op on one device: first by their constraints and label, then by what is left."""
    exact: dict[object, list[int]] = defaultdict(list)
    for position, (written, _) in enumerate(sources):
        exact[written.constraints, written.label].append(position)
    used: set[int] = set()
    top_priority = max((kernel.priority for kernel in runtime), default=0)
    for kernel in runtime:
        candidates = exact.get((kernel.constraints, kernel.label)) or [
            position for position, source in enumerate(sources) if _compatible(kernel, source.kernel)
        ]
        source: SourceRegistration | None = None
        if candidates:
            best = candidates[0]
            if len(candidates) > 1:
                best = max(candidates, key=lambda c: (*_likeness(kernel, sources[c].kernel), c not in used))
            used.add(best)
            source = sources[best]
        # The runtime names the class that wins for a node, which a kernel of higher priority may be.
        shadowed = kernel.priority < top_priority and any(_shadows(other, kernel) for other in runtime)
        class_name = None if shadowed else kernel.class_name
        if source and class_name in (None, XLA_PLACEHOLDER_CLASS):
            class_name = source.kernel.class_name
        yield Joined(kernel, source, True, class_name)
    for position, unused in enumerate(sources):
        if position not in used:
            yield Joined(unused.kernel, unused, False if was_asked else None, unused.kernel.class_name)


def _compatible(runtime: KernelDef, source: KernelDef) -> bool:
    """The source may say less than the runtime: the C API and XLA add their dtypes at run time."""
    known = {constraint.attr: set(constraint.values) for constraint in runtime.constraints}
    overlap = all(not known.get(attr) or not known[attr].isdisjoint(values) for attr, values, _ in source.constraints)
    return overlap and runtime.label == source.label


def _likeness(runtime: KernelDef, source: KernelDef) -> tuple[bool, bool, bool, int]:
    same_class = comparable(runtime.class_name or "") == comparable(source.class_name or "")
    return runtime.priority == source.priority, same_class, source.live, len(source.constraints)


def _shadows(winner: KernelDef, kernel: KernelDef) -> bool:
    return winner.priority > kernel.priority and _compatible(kernel, winner)
