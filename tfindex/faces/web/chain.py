"""The chain of a name's page, as stages of boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from tfindex.asking.query.answers import Answer, Op, Place, Symbol
from tfindex.asking.query.ops.grid import Grid
from tfindex.faces.render.screen import short_location
from tfindex.faces.render.symbols import bare_class_of, runs_several_ops
from tfindex.faces.web.addresses import of_name, of_place, of_symbol, short

MAX_NAMES = 3


@dataclass
class Box:
    label: str
    address: str | None
    detail: str = ""
    is_absent: bool = False
    library: str = ""  # In which a kernel likely computes.


@dataclass
class Stage:
    title: str
    boxes: list[Box] = field(default_factory=list)


def chain_of(answer: Answer, grid: Grid | None) -> list[Stage]:
    op = answer.op
    if op is None or grid is None or _only_passes_through(answer, grid):
        stages = _up_to_the_op(answer, None) + _in_place_of_an_op(answer)
    elif op.deprecation is not None:
        removed = Box("none", None, "the op is removed", is_absent=True)
        stages = [*_up_to_the_op(answer, op), _op(answer, op), Stage("Its kernels", [removed])]
    else:
        stages = [*_up_to_the_op(answer, op), _op(answer, op), _kernels(op, grid.unknown_devices), _gradients(op)]
    return [stage for stage in stages if stage.boxes]


def _only_passes_through(answer: Answer, grid: Grid) -> bool:
    """The op is one of several, and decides for no device and dtype whether the function runs."""
    return runs_several_ops(answer) and not (grid.of_op if grid.of_function is None else grid.of_function)


def _address(location: Place | None) -> str | None:
    return of_place(location) if location else None


def _code(symbol: Symbol) -> Box:
    at = symbol.location
    return Box(short(symbol.qualified_name or symbol.name), _address(at), short_location(at) if at else "compiled")


def _up_to_the_op(answer: Answer, op: Op | None) -> list[Stage]:
    own = answer.definition
    python = [own] if own and own.language == "python" and not answer.relations.get("gradient_of") else []
    of_the_op = op.python if op else []
    generated = [one for one in python + of_the_op if one.location and "/gen_" in one.location.path]
    wrappers = generated[:1]
    python = python or of_the_op[:1]
    names = [name for symbol in python for name in [symbol.name, *symbol.aliases] if name.startswith("tf.")]
    names = [name for name in names if ".compat." not in name] or names
    wrapping = {symbol.key for symbol in wrappers}
    stages = [
        Stage("Public name", [Box(name, of_name(name)) for name in names[:MAX_NAMES]]),
        Stage("Definition", [_code(symbol) for symbol in python if symbol.key not in wrapping]),
        Stage("Wrapper", [_code(symbol) for symbol in wrappers]),
        Stage("Binding", [Box(short(s.name), of_symbol(s)) for s in answer.bound_as[:MAX_NAMES]]),
    ]
    if own and own.language == "cpp" and (answer.runs or answer.bound_as):
        stages.append(Stage("Binding" if answer.runs else "C++", [_code(own)]))
    return stages


def _in_place_of_an_op(answer: Answer) -> list[Stage]:
    calls = [Box(short(call.name), _address(call.location)) for call in answer.work if call.ops]
    compiled = [_code(symbol) for symbol in [answer.runs, *(call.compiled for call in answer.work)] if symbol]
    ops = [Box(run.op, of_name(run.op), "inferred" if run.inferred else "") for run in answer.ops_run]
    return [
        Stage("Works in", calls[:MAX_NAMES]),
        Stage("C++", compiled[:MAX_NAMES]),
        Stage("Likely ops", ops[:MAX_NAMES]),
    ]


def _op(answer: Answer, op: Op) -> Stage:
    address = of_place(op.location) if op.location and not answer.definition else of_name(op.name)
    box = Box(op.name, address, short_location(op.location) if op.location else "")
    return Stage("Likely op" if runs_several_ops(answer) else "Op", [box])


def _kernels(op: Op, unknown_devices: Sequence[str]) -> Stage:
    boxes = []
    for device, groups in groupby(op.kernels, key=lambda group: group.device):
        group = next(groups)
        code = group.logic or group.method
        at = code.location if code else next(iter(group.registered), None)
        name = "on the CPU" if group.on_host else short(bare_class_of(group))
        boxes.append(Box(device, _address(at), name, library=group.libraries[0].name if group.libraries else ""))
    for device in op.absent:
        boxes.append(Box(device, None, "unknown" if device in unknown_devices else "no kernel", is_absent=True))
    return Stage("Its kernels", boxes)


def _gradients(op: Op) -> Stage:
    """They are the op's. A function that runs an op with no gradient may well have one."""
    boxes = [
        Box(short(gradient.function), _address(gradient.location), "gives None" if gradient.gives_none else "")
        if gradient.function
        else Box("none", _address(gradient.location), f"declared for {op.name}", is_absent=True)
        for gradient in op.gradients
        if gradient.language == "python"
    ]
    return Stage("Its gradient", boxes or [Box("none", None, f"in Python, for {op.name}", is_absent=True)])
