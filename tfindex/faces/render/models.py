"""Shows the answer to `model`."""

from collections.abc import Sequence

from tfindex.asking.query.model.answers import KerasModel, Need, Needs, Port
from tfindex.faces.render.kernel_details import show_determinism_errors
from tfindex.faces.render.rewrites import additions_in_words
from tfindex.faces.render.screen import Screen, complain, counted, styled
from tfindex.faces.render.tables import cell_of, write_table

# For each outcome but the good one: its heading and its colour.
TROUBLES = {
    "falls_back": ("Falls back to the CPU (by soft placement, which TensorFlow 2 has on)", "yellow"),
    "unknown": ("Unknown", "yellow"),
    "fails": ("Cannot run", "red"),
}
MAX_PORTS = 10
SET_APART = {
    "saver": "Only for saving and loading, on the CPU",
    "unused": "In the file, but not used by any serving signature",
}


def show_needs(screen: Screen, answer: Needs, table_format: str) -> None:
    for model in answer.keras_models:
        _show_keras_model(screen, model, table_format)
    if len(answer.keras_models) == len(answer.files):
        return
    if table_format != "table":
        columns = ["op", "nodes", "device", "status", "class_name", "location", "reason", "outcome", "part", "runs_as"]
        if any(need.version for need in answer.ops):
            columns += ["kind", "version", "types"]
        rows = ([cell_of(getattr(need, column)) for column in columns] for need in answer.ops)
        write_table(screen, columns, rows, table_format)
        return
    files = ", ".join(f"{name} ({kind})" for name, kind in answer.files.items())
    ops = {need.op for need in answer.ops}
    screen.line(styled("bold", files), f": {counted(answer.nodes, 'node')}, {counted(len(ops), 'op')}")
    _show_ports(screen, answer.ports)
    if lite := [need for need in answer.ops if need.version is not None]:
        _show_lite(screen, lite)
    own = [need for need in answer.ops if need.part == "model" and need.version is None]
    if fine := [need for need in own if need.outcome == "runs"]:
        screen.line()
        reasons = list(dict.fromkeys(need.reason for need in fine if need.reason))
        kernels = ((n.op, n.nodes, n.device, _kernel(n, reasons), n.location) for n in fine)
        write_table(screen, ["op", "nodes", "device", "kernel", "location"], kernels, table_format)
        for reason in reasons:
            screen.prose(f"{_marks(reason, reasons)} {reason[0].upper()}{reason[1:]}.", style="dim")
    for part, title in SET_APART.items():
        if apart := dict.fromkeys(need.op for need in answer.ops if need.part == part):
            screen.heading(title)
            screen.flow(["  "], apart)
    _show_what_becomes_of_them(screen, answer)
    for outcome, (title, colour) in TROUBLES.items():
        _show_troubles(screen, title, colour, [need for need in own if need.outcome == outcome])
    if answer.outcome == "runs" and not lite:
        devices = " or ".join(sorted({need.device for need in own}))
        screen.line(f"\nEvery node that the model runs has a kernel on {devices}." if own else "\nIt runs no node.")
    for lack in answer.missing:
        complain("note", lack)


def _show_what_becomes_of_them(screen: Screen, answer: Needs) -> None:
    if answer.may_add:
        screen.heading("The optimiser may add")
        for line in additions_in_words(answer.may_add):
            screen.flow(["  "], line.split(), indent=6)
    show_determinism_errors(screen, answer.refusing)
    if answer.no_builtin:
        screen.heading("No builtin in Lite, unless the converter folds or fuses them")
        screen.flow(["  "], answer.no_builtin)
    elif answer.no_builtin is not None:
        screen.line("\nThe Lite converter has a pattern for every op.")


def _tuple(shape: Sequence[object] | None) -> str:
    return "" if shape is None else str(tuple(shape))


def _show_keras_model(screen: Screen, model: KerasModel, table_format: str) -> None:
    if table_format == "table":
        title = f"{model.class_name}, {counted(len(model.layers), 'layer')}, written by Keras {model.keras_version}"
        screen.line(styled("bold", model.path), f": {title}")
        screen.line()
    rows = (
        ("  " * one.depth + one.name, one.class_name, _tuple(one.input_shape), " ".join(map(_tuple, one.weights)))
        for one in model.layers
    )
    write_table(screen, ["name", "class", "input_shape", "weights"], rows, table_format)
    if table_format == "table":
        screen.line()
        screen.prose(
            "It holds no graph. `tfindex check` says whether it loads; `tfindex trace` lists its ops.", 0, "dim"
        )


def _show_ports(screen: Screen, ports: list[Port]) -> None:
    for port in ports[:MAX_PORTS]:
        notes = [port.signature and f"of {port.signature}", None if port.certain else "likely: nothing reads it"]
        about = " ".join(filter(None, [port.dtype, _tuple(port.shape)]))
        screen.line(f"  {port.direction:<8}{port.name}  {about}  ", styled("dim", " ".join(filter(None, notes))))
    if ports[MAX_PORTS:]:
        screen.line(styled("dim", f"  and {len(ports) - MAX_PORTS} more: --json"))


def _show_lite(screen: Screen, needs: list[Need]) -> None:
    screen.line()
    rows = ((need.op, need.nodes, need.version, " ".join(need.types), need.location) for need in needs)
    write_table(screen, ["op", "nodes", "version", "types", "location"], rows, "table")
    noted = [need for need in needs if need.reason]
    _show_troubles(screen, "Not among the builtin ops", "yellow", [need for need in noted if need.outcome != "fails"])
    _show_troubles(screen, *TROUBLES["fails"], [need for need in noted if need.outcome == "fails"])
    if any(need.outcome == "unknown" and not need.reason for need in needs):
        screen.line("\nWhich versions of these ops the interpreter takes is unknown without the C++ sources.")
    elif not noted:
        screen.line("\nEvery op is a builtin one, in a version that this TensorFlow's interpreter takes.")


def _marks(reason: str, reasons: list[str]) -> str:
    return "*" * (reasons.index(reason) + 1)


def _kernel(need: Need, reasons: list[str]) -> str:
    return " ".join(
        filter(
            None,
            [need.class_name, need.runs_as and f"(as {need.runs_as})", need.reason and _marks(need.reason, reasons)],
        )
    )


def _show_troubles(screen: Screen, title: str, colour: str, needs: list[Need]) -> None:
    if not needs:
        return
    screen.heading(title)
    if len(needs) > 1 and len({need.reason for need in needs}) == 1:
        screen.flow(["  "], [styled(colour, op) for op in dict.fromkeys(need.op for need in needs)])
        screen.prose(needs[0].reason or "", 6)
        return
    for need in needs:
        count = f" ({counted(need.nodes, 'node')})  "
        screen.flow(["  ", styled(colour, need.op), count], (need.reason or "").split(), indent=6)
