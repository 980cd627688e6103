"""Groups an op's kernels for reading, and says which it lacks."""

import re

from tfindex.asking.query.answers import KernelGroup, Op
from tfindex.asking.query.ops.kernels import MAIN_DEVICES, Kernel, Kernels
from tfindex.asking.query.ops.onednn import OneDnnReplacement, onednn_is_on, onednn_replacement_of
from tfindex.asking.query.ops.traits import libraries_of
from tfindex.common.dtypes import display_order
from tfindex.common.grades import Grade
from tfindex.common.kernels import ENUM_IN_NAME

DEVICE_ORDER = {"CPU": 0, "GPU": 1, "DEFAULT": 2, "XLA": 3}


def describe_kernels(kernels: Kernels, device: str | None, dtype: str | None, everything: bool) -> None:
    """Fills the op's `kernels`, and what is said of those it lacks."""
    op = kernels.op
    shown = (
        kernels.all
        if everything
        else [k for k in kernels.usable if k.label == kernels.usual_label and k.family in DEVICE_ORDER]
    )
    if not shown or (device and not everything):
        shown = kernels.on(device) if device else kernels.usable
    elif device:
        shown = [kernel for kernel in shown if device in (kernel.device, kernel.family) or kernel in kernels.on(device)]
    if dtype and (fitting := [kernel for kernel in shown if kernel.takes({kernels.attr or "": (dtype,)})]):
        shown = fitting
    op.kernels = _groups(kernels, shown)
    if device in (None, "CPU") and (twin := onednn_replacement_of(kernels.reader, op.name)):
        _add_twin(
            op, twin, [one for one in twin.dtypes if dtype in (None, one) and kernels.accepting("CPU", one)], dtype
        )
    asked = [device] if device else MAIN_DEVICES
    op.absent = {name: kernels.absence(name) for name in asked if not kernels.on(name) or kernels.is_unknown(name)}
    implemented = kernels.dtypes_of(kernels.on("CPU") + kernels.on("GPU"))
    if kernels.allowed and implemented:
        if not kernels.is_unknown("GPU"):
            op.unimplemented = sorted(set(kernels.allowed) - set(implemented), key=display_order)
        op.disallowed = [dtype for dtype in implemented if dtype not in kernels.allowed]


def _add_twin(op: Op, twin: OneDnnReplacement, replaced: list[str], dtype: str | None) -> None:
    """Of the CPU's kernels, the one that runs here comes first."""
    groups = _groups(twin.kernels, twin.taking(replaced))[:1]
    for group in groups:
        op.onednn = onednn_is_on(twin.kernels.reader)
        group.dtypes = replaced
        group.runs_as, group.runs_here = twin.name, twin.runs_here
        group.condition, group.rule = twin.condition, twin.rule
        group.certainty = Grade.known_if(twin.was_seen)
    own = [group for group in op.kernels if group.device == "CPU"]
    for group in own if groups and twin.runs_here else ():
        group.replaced_for = [one for one in replaced if group.dtypes is None or one in group.dtypes]
        group.runs_here = group.dtypes is None or group.replaced_for != group.dtypes
        if dtype:
            group.runs_here = False
    position = 0 if twin.runs_here else len(own)
    op.kernels[position:position] = groups


def _groups(kernels: Kernels, shown: list[Kernel]) -> list[KernelGroup]:
    grouped: dict[object, list[Kernel]] = {}
    for k in shown:
        name = (k.class_name or "").partition("<")[0]
        name = re.sub(ENUM_IN_NAME, "", name) if "DT_" in name else name
        state = (k.in_runtime, None if k.in_runtime else k.guard)
        grouped.setdefault((k.family, k.label, name, k.method_id, k.on_host, state), []).append(k)
    groups = [_group(kernels, members) for members in grouped.values()]
    return sorted(groups, key=_reading_order)


def _group(kernels: Kernels, members: list[Kernel]) -> KernelGroup:
    reader = kernels.reader
    typical = next((k for k in members if "float32" in k.constraints.get(kernels.attr or "", ())), members[0])
    others: dict[str, set[str]] = {}
    for kernel in members:
        for attr, values in kernel.constraints.items():
            if attr != kernels.attr:
                others.setdefault(attr, set()).update(values)
    first_lines = {kernel.path: kernel.line for kernel in reversed(members)} | {typical.path: typical.line}
    places = (reader.place(path, first_lines[path]) for path in dict.fromkeys(k.path for k in [typical, *members]))
    return KernelGroup(
        device=typical.family,
        class_name=_common_spelling(typical.class_name, {kernel.class_name or "" for kernel in members}),
        dtypes=kernels.dtypes_of(members),
        constraints={attr: sorted(values, key=display_order) for attr, values in others.items()},
        registered=[place for place in places if place],
        method=reader.symbol(typical.method_id),
        logic=reader.symbol(typical.logic_id),
        functor=reader.symbol(typical.functor_id),
        cuda=reader.place(typical.cuda_path, typical.cuda_line),
        label=None if typical.label == kernels.usual_label else typical.label,
        guard=typical.guard,
        in_runtime=None if typical.in_runtime is None else bool(typical.in_runtime),
        on_host=bool(typical.on_host),
        libraries=libraries_of(reader, typical),
        certainty=Grade.KNOWN,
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
        return re.sub(ENUM_IN_NAME, "*", typical).replace("**", "*")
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
