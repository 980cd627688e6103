"""The chain behind a Python name in a few lines: its example, its op, one line a device, and the gradient."""

from tfindex.asking.query.answers import Answer, KernelGroup, Op
from tfindex.asking.query.ops.onednn import SWITCH
from tfindex.faces.render.code import highlighted
from tfindex.faces.render.kernel_details import show_rewrites
from tfindex.faces.render.rewrites import dtypes_shown, libraries_in_words, onednn_note
from tfindex.faces.render.screen import Screen, place, row_label, styled
from tfindex.faces.render.symbols import bare_class_of

MAX_EXAMPLE_LINES = 9


def show_example(screen: Screen, example: str) -> None:
    screen.heading("Example")
    lines = highlighted(screen, example, "pycon" if ">>> " in example else "python")
    for line in lines[:MAX_EXAMPLE_LINES]:
        screen.write(f"  {line}".rstrip() + "\n")
    if len(lines) > MAX_EXAMPLE_LINES:
        screen.line(styled("dim", "  ..."))


def show_op_warnings(screen: Screen, op: Op, most: int = 0) -> None:
    if op.deprecation is not None:
        screen.flow(["  ", styled("yellow", "deprecated  ")], op.deprecation.split(), most=most)
    if op.in_runtime is False:
        screen.line(styled("yellow", "  Importing tensorflow does not load this op here."))


def show_op_in_brief(screen: Screen, answer: Answer, op: Op) -> None:
    screen.line()
    screen.line(styled("dim", "op "), styled("name", op.name), "   ", place(op.location) or styled("dim", op.unplaced))
    show_op_warnings(screen, op, most=2)
    for device in dict.fromkeys(group.device for group in op.kernels):
        if device != "DEFAULT" or not any(group.device == "GPU" for group in op.kernels):
            _show_device(screen, op, device)
    for device, absence in op.absent.items():
        screen.flow([row_label(device)], [styled("yellow", word) for word in absence.split()])
    show_rewrites(screen, op, everything=False, with_places=False)
    _show_gradient(screen, op, stands_alone=answer.differentiable is not None)
    for form in answer.forms:
        screen.line(
            styled("dim", "with other arguments, it may run op "),
            styled("name", form.name),
            "   ",
            place(form.location),
        )
        _show_gradient(screen, form, stands_alone=True)


def _show_device(screen: Screen, op: Op, device: str) -> None:
    first, *others = (group for group in op.kernels if group.device == device)
    _show_kernel(screen, row_label(device), first)
    other = next((group for group in others if group.runs_as or group.replaced_for), None)
    margin = len(row_label(""))
    if first.runs_as:
        otherwise = f" For other dtypes, or with {SWITCH}=0:" if other else ""
        screen.prose(
            f"That is for {' '.join(dtypes_shown(first))}, {onednn_note(op, first)}.{otherwise}", margin, "dim"
        )
    elif other:
        screen.prose(f"For {' '.join(dtypes_shown(other))}, {onednn_note(op, other)}:", margin, "dim")
    if other:
        _show_kernel(screen, row_label(""), other)


def _show_kernel(screen: Screen, label: str, group: KernelGroup) -> None:
    method, name = group.logic or group.method, bare_class_of(group)
    called = f"{name}::{method.name.rpartition('::')[2]}" if method and method.kind == "method" and name else name
    where = place(method.location if method else next(iter(group.registered), None))
    remark = ""
    if group.in_runtime is False:
        remark = "  (not in this installation)"
    elif group.on_host:
        remark = "  (computes on the CPU)"
    libraries = f"  ({libraries_in_words(group)})" if group.libraries else ""
    screen.line(label, called or "has a kernel", "   ", where, styled("yellow", remark), styled("dim", libraries))


def _show_gradient(screen: Screen, op: Op, stands_alone: bool) -> None:
    gradient = next((one for one in op.gradients if one.language == "python"), None)
    if gradient and gradient.function and not gradient.gives_none:
        screen.line(row_label("gradient"), gradient.function, "   ", place(gradient.location))
        return
    if gradient and gradient.function:
        lack = f"gives None, by {gradient.function}"
    else:
        lack = "is declared not differentiable" if gradient else "has no gradient"
    limit = "" if stands_alone else "; the function may run others that have one"
    screen.line(row_label("gradient"), styled("yellow", f"this op {lack}"), styled("dim", limit))
