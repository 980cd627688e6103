"""Calls whose positional arguments no longer mean what they meant."""

from collections.abc import Iterator
from functools import partial

from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import InferredTensor
from tfindex.asking.check.dating.constraints import effective_setup
from tfindex.asking.check.dating.shifts import (
    PositionalShift,
    has_two_kernel_sizes,
    may_have_two_kernel_sizes,
    shift_of,
)
from tfindex.asking.check.dating.sources import SourceReleases, setups_in_words
from tfindex.asking.check.edits.editing import Editor
from tfindex.asking.check.faults import CompatMeasure, Fault, fault_of, keyword_fault
from tfindex.asking.check.rules.rule import CodeRule, MeaningRule, RuleInput
from tfindex.common.history.names import ROOTS, NameRecord
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.layout import CharSpan

# Up to 0.12 these took the axis first. A number in that place gives such a call away.
AXIS_FIRST = {"tf.concat": ["axis", "values", "name"], "tf.split": ["axis", "num_or_size_splits", "value", "name"]}
KERAS_1_KEYWORDS = frozenset({"border_mode", "subsample", "nb_filter", "nb_epoch", "dim_ordering", "init"})
TWO_SIZES = "Keras 1 took a kernel's rows and columns as two arguments. Now the second would be the stride."
LAST_TO_PAIR = "2.3"


def _axis_first(subject: RuleInput) -> Iterator[Fault]:
    program = subject.program
    for use in (use for use in program.uses if use.name in AXIS_FIRST and use.positional):
        first, last = (use.module.step(use.module.origin(use.positional[place])) for place in (0, -1))
        keywords = AXIS_FIRST[use.name]
        if first.kind == kinds.LITERAL and use.positional[1:] and not use.keywords.keys() - {"name"}:
            message = (
                f"{use.name} took the axis first only up to 0.12. "
                f"Pass the arguments by keyword: {', '.join(keywords[:-1])}."
            )
            fault = fault_of(use, "argument", message, partial(Editor.name_arguments, use=use, keywords=keywords))
            fault.tensorflow, fault.fixed_by = "0.12", CompatMeasure.TWINS
            yield fault
        elif first.kind == kinds.ITEMS or last.kind == kinds.LITERAL or _is_a_tensor(program, use):
            fault = fault_of(use, "argument", "")
            fault.tensorflow = "1.0-"
            yield fault


def _is_a_tensor(program: UserProgram, use: ApiUse) -> bool:
    return isinstance(program.value(use, use.positional[0]), InferredTensor)


def _reversed_dimensions(subject: RuleInput) -> Iterator[Fault]:
    for use in (use for use in subject.program.uses if use.name == "tf.reverse"):
        given = use.argument("dims", 1)
        listed = use.module.origin(given) if given else None
        is_a_list = listed and use.module.step(listed).kind == kinds.ITEMS
        words = [use.module.step(at).text for at in use.module.operands(listed)] if listed and is_a_list else []
        if words and set(words) <= {"True", "False"}:
            axes = str([axis for axis, word in enumerate(words) if word == "True"])
            fault = fault_of(use, "argument", f"tf.reverse took a flag for each axis only up to 0.12. Pass {axes}.")
            fault.tensorflow = "0.12"
            if given == listed:
                fault.remedy = partial(_write_axes, use=use, axes=axes)
            yield fault
        elif words:
            fault = fault_of(use, "argument", "")
            fault.tensorflow = "1.0-"
            yield fault


def _write_axes(editor: Editor, use: ApiUse, axes: str) -> None:
    editor.replace(editor.argument(use, "dims", 1).span, axes)


def _two_kernel_sizes(subject: RuleInput) -> Iterator[Fault]:
    program = subject.program
    sizes_a_dense = any("output_dim" in use.keywords for use in program.uses_named("Dense"))
    is_keras_1 = sizes_a_dense or not KERAS_1_KEYWORDS.isdisjoint(program.keywords)
    for use in filter(may_have_two_kernel_sizes, program.uses):
        if is_keras_1:
            fault = two_kernel_sizes_fault(use, "argument")
            fault.keras = "-" + LAST_TO_PAIR
            yield fault
        elif _is_square(use):
            yield fault_of(use, "deprecated", f"{TWO_SIZES} If this is Keras 1 code, make them one pair.")


def _is_square(use: ApiUse) -> bool:
    """`Convolution2D(32, 3, 3)`, as Keras 1 had it."""
    _, rows, columns, *_ = (use.module.step(at) for at in use.positional)
    return "Convolution" in use.name and (rows.kind, rows.text) == (columns.kind, columns.text)


def two_kernel_sizes_fault(use: ApiUse, kind: str) -> Fault:
    def pair(editor: Editor) -> None:
        rows, columns = editor.argument(use, "nb_row", 1), editor.argument(use, "nb_col", 2)
        editor.wrap(CharSpan(rows.span.start, columns.span.end), "(", ")")

    fault = fault_of(use, kind, f"{TWO_SIZES} Make them one pair.", pair)
    fault.fixed_by = CompatMeasure.TWINS
    return fault


def shift_fault(use: ApiUse, shift: PositionalShift, now: NameRecord) -> Fault:
    remedy = partial(Editor.name_arguments, use=use, keywords=shift.keywords, first=shift.first)
    fault = keyword_fault(use, shift.parameter, shift.message, remedy if shift.keywords else None)
    still_runs = len(use.positional) <= len(now.positional()) and now.positional()[0] != "_sentinel"
    fault.kind, fault.fixed_by = "changed" if still_runs else "argument", CompatMeasure.TWINS
    return fault


def _moved_arguments(subject: RuleInput, source: SourceReleases) -> Iterator[Fault]:
    program, unmoved = subject.program, set[object]()
    for use in (use for use in program.uses if use.positional and use.name.partition(".")[0] in ROOTS):
        if use.kind in unmoved or (now := program.runtime.entry(use.name)) is None:
            continue
        reaching = program.setups_reaching(use, source.setups)
        shifts = {setup: shift_of(use, effective_setup(use, setup), now) for setup in reaching}
        if setups := [setup for setup in reaching if has_two_kernel_sizes(use, setup)]:
            fault = two_kernel_sizes_fault(use, "changed")
        elif setups := [setup for setup, shift in shifts.items() if shift]:
            fault = shift_fault(use, next(filter(None, reversed(shifts.values()))), now)
        else:
            if reaching == source.setups and len(use.positional) < 3:  # With three, their values may matter too.
                unmoved.add(use.kind)
            continue
        if setups != reaching:
            fault.message, fault.remedy = f"If it ran on {setups_in_words(setups)}: {fault.message}", None
        yield fault


RULES = (
    CodeRule("axis-first", "`tf.concat` or `tf.split` is given the axis first, as in 0.12.", _axis_first),
    CodeRule("reverse-flags", "`tf.reverse` is given a flag for each axis, as in 0.12.", _reversed_dimensions),
    CodeRule("kernel-size", "A kernel's rows and columns are two arguments, as in Keras 1.", _two_kernel_sizes),
    MeaningRule("moved-argument", "A positional argument now has another meaning.", _moved_arguments),
)
