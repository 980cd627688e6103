"""Shows the answer to `trace`."""

import linecache
import math
import os
import re
import sys

from tfindex.asking.trace.running import Trace, Traced
from tfindex.faces.render.explanation import show_explanation
from tfindex.faces.render.kernel_details import show_determinism_errors
from tfindex.faces.render.rewrites import listed
from tfindex.faces.render.screen import Screen, complain, counted, place, styled
from tfindex.faces.render.tables import cell_of, write_table

COLUMNS = ["op", "count", "dtypes", "device", "within", "user_line", "library_line", "class_name", "location", "shapes"]
COLUMNS += ["runs_as", "made_from"]


MAX_LINES, MAX_OPS_A_LINE, MAX_FUNCTIONS = 26, 6, 6


def show_trace(screen: Screen, answer: Trace, table_format: str, everything: bool = False) -> None:
    if table_format == "table":
        (_show_ops if everything else _show_summary)(screen, answer.ops)
        _show_foot(screen, answer, everything)
    else:
        rows = ([cell_of(getattr(op, column)) for column in COLUMNS] for op in answer.ops)
        write_table(screen, COLUMNS, rows, table_format)
        screen = Screen(sys.stderr)
    if answer.interrupted:
        complain("note", "Interrupted. That is what had run so far.")
    if answer.unseen_children:
        complain("note", "The script started other processes. Their ops are not seen: trace their code by itself.")
    if answer.error:  # Python has printed the traceback itself.
        screen.heading("The script failed, after the ops above" if answer.ops else "The script failed")
        if not answer.explanation:
            screen.line("  ", answer.error)
    if answer.explanation:
        show_explanation(screen, answer.explanation)
    has_notes = bool(answer.explanation and answer.explanation.notes)  # Those have the next step.
    for lack in answer.missing if answer.ops and not has_notes else ():
        complain("note", lack)


def _show_summary(screen: Screen, ops: list[Traced]) -> None:
    """Under each of the user's lines, the ops with the largest tensors."""
    by_line: dict[str | None, dict[str, list[Traced]]] = {}
    for op in [op for op in ops if not op.is_plumbing] or ops:
        by_line.setdefault(op.user_line, {}).setdefault(op.runs_as or op.op, []).append(op)
    most = max(min(MAX_LINES // max(len(by_line), 1) - 1, MAX_OPS_A_LINE), 1) if len(by_line) > 1 else MAX_LINES
    for line, groups in by_line.items():
        heaviest = sorted(groups, key=lambda name: -_weight(groups[name][0]))
        shown, rest = [name for name in groups if name in heaviest[:most]], heaviest[most:]
        path, _, number = (line or ":0").rpartition(":")
        screen.line(
            styled("bold", os.path.basename(line or "Not from a line of your code")),
            "  ",
            linecache.getline(path, int(number)).strip()[:80],
        )
        for name in shown:
            alike = groups[name]
            count = f"{sum(op.count for op in alike):,}{' ' if any(op.certain for op in alike) else '?'}"
            others = styled("dim", f"   and {len(rest)} more" if rest and name == shown[-1] else "")
            about = f"  {' '.join(alike[0].dtypes[:1]):<8} {alike[0].shapes or ''}"
            screen.line(f"{count:>8} ", styled("name", name.ljust(22)), about, styled("dim", _origin(alike[0])), others)


def _origin(op: Traced) -> str:
    if op.made_from:
        return f"   fuses {listed(op.made_from, MAX_OPS_A_LINE)}"
    return f"   {'likely ' if op.as_written else ''}for {op.op}" if op.runs_as else ""


def _weight(op: Traced) -> int:
    """How many numbers it takes and gives, with a product counted as many times more work."""
    sizes = (re.findall(r"\d+", shape) for shape in (op.shapes or "").split())
    is_product = re.search(r"MatMul|Conv|Einsum|Pool|Norm|RNN|Softmax", op.op)
    numbers = sum(math.prod(map(int, shape)) for shape in sizes if shape)
    return 1000 * (numbers + 1) if is_product else numbers


def _show_ops(screen: Screen, ops: list[Traced]) -> None:
    by_line: dict[str | None, dict[tuple[str, ...], list[Traced]]] = {}
    for op in ops:
        key = op.runs_as or op.op, " ".join(op.dtypes), op.device, "" if op.certain else "?"
        by_line.setdefault(op.user_line, {}).setdefault(key, []).append(op)
    for line, groups in by_line.items():
        screen.line(styled("bold", line or "Not from a line of your code"))
        widths = [max(len(key[i]) for key in groups) for i in range(3)]
        for (name, dtypes, device, doubt), alike in groups.items():
            count = f"{sum(op.count for op in alike):,}{doubt or ' '}"
            asker = max(alike, key=lambda op: op.count).library_line or ""
            others = len({op.library_line for op in alike}) - 1
            screen.line(
                f"{count:>8} ",
                styled("name", name.ljust(widths[0])),
                f"  {dtypes[:24]:<{min(widths[1], 24)}}  {device:<{widths[2]}}  ",
                styled("dim", re.sub(r"^.*-packages[/\\]", "", asker) + (f" and {others} more" if others else "")),
                styled("dim", _origin(alike[0])),
            )
    kernels = dict.fromkeys((op.runs_as or op.op, str(op.location)) for op in ops if op.location)
    if kernels:
        screen.heading("Kernels")
    for name, location in kernels:
        screen.line("  ", name.ljust(max(len(other) for other, _ in kernels) + 2), place(location))


def _show_foot(screen: Screen, answer: Trace, everything: bool) -> None:
    ops = answer.ops
    show_determinism_errors(screen, answer.refusing)
    if functions := sorted(answer.traced_functions.items(), key=lambda pair: -pair[1]):
        screen.line()
        times = (
            f"{name} {counted(count, 'time')}" for name, count in functions[: None if everything else MAX_FUNCTIONS]
        )
        screen.flow([styled("bold", "Traced  ")], ", ".join(times).split())
    notes = [
        f"{counted(len({op.op for op in ops if op.certain}), 'kind')} of op ran."
        if ops
        else "No op ran in this process."
    ]
    if any(op.as_written and not op.is_plumbing for op in ops):
        notes.append("Some, such as those of a dataset's function, are as traced; TensorFlow may fold or fuse them.")
    if any(not op.certain for op in ops):
        notes.append(
            "An op marked ? is in a branch, a loop or a dataset's function, and may have run more often or not at all."
        )
    if ops and not everything:
        notes.append("--all lists every op, with its kernel.")
    if ops:
        screen.line()
    screen.prose(" ".join(notes), style="dim")
