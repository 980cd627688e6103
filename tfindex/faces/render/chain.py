"""Shows the answer to `query`, on one screen unless all of it is asked for."""

from itertools import groupby

from tfindex.asking.query.answers import Answer, KernelGroup, Op, Support, Symbol
from tfindex.asking.query.ops.definitions import signature_of
from tfindex.common.grades import Grade
from tfindex.common.kernels import GENERATED
from tfindex.faces.render.brief import show_example, show_op_in_brief, show_op_warnings
from tfindex.faces.render.kernel_details import format_kernel_location, show_libraries, show_rewrites
from tfindex.faces.render.rewrites import dtypes_shown, libraries_in_words, onednn_note, ops_evidence_text
from tfindex.faces.render.screen import Screen, counted, place, styled
from tfindex.faces.render.symbols import (
    class_of,
    runs_several_ops,
    show_candidates,
    show_definition,
    show_missing,
    show_not_found,
    show_notes,
    show_title,
)
from tfindex.faces.render.wording import marked

FULL_GROUPS = {"CPU": 2, "GPU": 2}  # On other devices one group is shown in full.
BRIEF_GROUPS, MAX_TAKERS = 2, 4
MARGIN = " " * 10
VERDICTS = {True: ("green", "Yes"), False: ("red", "No"), None: ("yellow", "Unknown")}
STAGES = {
    "python": "in Python",
    "shape": "when the graph is built",
    "kernel": "in the kernel",
    "gpu": "on GPU",
    "xla": "under XLA",
}


def show_answer(screen: Screen, answer: Answer, everything: bool) -> None:
    if answer.taken_by:
        _show_argument(screen, answer, everything)
    elif answer.stands_for:
        show_title(screen, "string", answer.query, answer.version)
        screen.prose(" ".join(answer.notes), 2)
        show_candidates(screen, "Stands for", answer.stands_for)
    elif not (answer.definition or answer.op):
        show_not_found(screen, answer)
        show_candidates(screen, "Today", answer.alternatives)
    else:
        _Chain(screen, answer, everything).show()
    show_missing(screen, answer.missing)


def _show_argument(screen: Screen, answer: Answer, everything: bool) -> None:
    show_title(screen, "argument", answer.query, answer.version)
    shown = answer.taken_by[: None if everything else MAX_TAKERS]
    for symbol in shown:
        screen.line("  of ", styled("name", symbol.name), "   ", place(symbol.location))
        screen.prose(symbol.summary or "Its docstring does not describe it.", 6, most=0 if everything else 4)
    if rest := answer.taken_by[len(shown) :]:
        screen.flow([styled("dim", "  also of ")], [symbol.name for symbol in rest], most=3)
    show_candidates(screen, "Others with this name", answer.alternatives)


class _Chain:
    def __init__(self, screen: Screen, answer: Answer, everything: bool) -> None:
        self.screen = screen
        self.answer = answer
        self.everything = everything
        # Who asks by a Python name wants its use. Who asks about a device or a dtype wants the kernels.
        is_public = answer.definition is not None and answer.definition.name.startswith("tf.")
        self.is_brief = is_public and not everything and not answer.support and ".raw_ops." not in answer.query

    def most(self, lines: int) -> int:
        return 0 if self.everything else lines

    def show(self) -> None:
        screen, answer = self.screen, self.answer
        show_notes(screen, answer.notes)
        if answer.support:
            self.support(answer.support)
        if answer.notes or answer.support:
            screen.line()
        if answer.definition:
            self.definition(answer.definition)
        if answer.op and self.is_brief:
            show_op_in_brief(screen, answer, answer.op)
        elif op := answer.op:
            self.op(op)
            if not answer.definition or answer.definition.language == "cpp" or not answer.ops_run or self.everything:
                self.python(op)
            self.kernels(op)
            self.gradients(op)
            self.checks(op)
        if answer.family and answer.family.derived:
            from tfindex.faces.render.related_code import show_derived

            show_derived(screen, answer, self.everything)
        show_candidates(screen, "Read in", answer.read_in, with_places=True)
        show_candidates(screen, "Others with this name", answer.alternatives)
        if self.is_brief and answer.definition and answer.definition.kind != "module":
            name, screen_of_op = answer.definition.name, answer.op and f"tfindex query {answer.op.name}"
            screen.line()
            steps = [f"tfindex doc {name}", screen_of_op or f"tfindex source {name}"]
            screen.flow([styled("dim", "More: ")], [styled("dim", f"{steps[0]},"), styled("dim", steps[1])])

    def support(self, support: Support) -> None:
        colour, word = VERDICTS[support.supported]
        word += ", likely" if support.certainty is Grade.LIKELY else ""
        self.screen.flow([styled(colour, f"{word}: ")], f"{support.reason}.".split(), indent=2)
        for alternative in support.alternatives:
            self.screen.flow(["  would work  "], alternative.split())

    def definition(self, symbol: Symbol) -> None:
        from tfindex.faces.render import related_code

        screen, answer = self.screen, self.answer
        show_title(screen, symbol.kind.replace("_", " ").replace("lite", "Lite"), symbol.name, answer.version)
        if answer.lite_op:
            related_code.show_lite_op(screen, answer.lite_op)
        if answer.lite_op or answer.read_in:
            return
        if symbol.summary:
            screen.prose(symbol.summary, 2, most=self.most(2))
        show_definition(screen, symbol, self.most(5), answer.since)
        related_code.show_relatives(screen, answer, symbol, self.everything)
        is_unlisted = symbol.kind == "module" or (symbol.kind == "class" and not answer.family)
        if is_unlisted and symbol.language == "python" and not answer.relations:
            screen.line(styled("dim", "  members     "), f"tfindex list {symbol.name}")
        for relation, ops in answer.relations.items():
            count = [styled("dim", f"({len(ops)})")] if len(ops) > 8 else []
            screen.flow([styled("dim", f"  {relation.replace('_', ' '):<10}  ")], [*count, *ops], most=self.most(4))
        for location in answer.related_files[: None if self.everything else 4]:
            screen.line(styled("dim", "  declared in "), place(location))
        if answer.ops_run and not answer.work:
            self.ops_run()
        elif not answer.work and symbol.language == "python" and symbol.kind in ("function", "method"):
            self.no_op(symbol)
        if answer.example and self.is_brief:
            show_example(screen, answer.example)
        if answer.work:
            related_code.show_work(
                screen, answer.work, {run.op for run in answer.ops_run if run.inferred}, self.everything
            )
            self.work_key()

    def no_op(self, symbol: Symbol) -> None:
        answer = self.answer
        if not (answer.op or symbol.declaration):
            others = f"; other arguments may run {answer.other_ops}: --all" if answer.other_ops else ""
            self.screen.line(styled("dim", "  runs        "), f"no op that can be found without running it{others}")

    def work_key(self) -> None:
        answer = self.answer
        parts = [ops_evidence_text(answer, self.everything)]
        if any(run.inferred and run.op in call.ops for run in answer.ops_run for call in answer.work):
            parts.append("An op marked ? is a guess from a Python operator.")
        if more := answer.other_ops + len(answer.ops_run) - sum(len(call.ops) for call in answer.work):
            parts.append(f"--all shows {counted(more, 'more op')}: minor ones, and those for other arguments.")
        self.screen.prose(" ".join([*parts, "`tfindex trace` gives the exact ops."]), 2, "dim")

    def ops_run(self) -> None:
        screen, runs = self.screen, self.answer.ops_run
        names = [marked(run.op, run.inferred) for run in runs if run.usual]
        shown = names if self.everything or len(names) <= 9 else names[:8]
        more = len(names) - len(shown) + self.answer.other_ops
        keys = ["(? marks a guess)"] if any(name.endswith("?") for name in shown) else []
        if more:
            keys.append(f"({more} more: --all)")
        label = "  may run     "
        if self.answer.observed_on:
            label = "  seen to run "
            keys.append(f"(on Keras {self.answer.observed_on})")
        if shown and not (self.is_brief and self.answer.op and len(shown) == 1 and not more):
            screen.flow(
                [styled("dim", label)],
                [styled("bold", shown[0]), *shown[1:], *(styled("dim", key) for key in keys)],
            )
        if unusual := [marked(run.op, run.inferred) for run in runs if not run.usual]:
            screen.flow([styled("dim", "  otherwise   ")], unusual)
        for run in [] if self.is_brief else runs:
            if len(run.via) > 1:
                steps = [f"{step} ->" for step in run.via]
                screen.flow([styled("dim", "  through     ")], [*steps, run.op], most=self.most(3))

    def op(self, op: Op) -> None:
        screen = self.screen
        if self.answer.definition:
            screen.line()
        show_title(screen, "op", op.name, None if self.answer.definition else self.answer.version)
        if self.answer.definition and runs_several_ops(self.answer):
            screen.line(styled("dim", "  This is only the likeliest of the ops above. The rest describes this op."))
        if op.summary and not (self.answer.definition and self.answer.definition.summary == op.summary):
            screen.prose(op.summary, 2, most=self.most(2))
        settings = [
            f"{a.name}={a.default}" if a.default else f"{a.name}: {a.type}"
            for a in op.attrs
            if not _is_implied(a.name, op)
        ]
        parts = signature_of(op).replace(", ", ",\n").replace(" -> ", "\n-> ").splitlines()
        if settings:
            parts += ("   " + ",\n".join(settings)).split("\n")
        screen.flow(["  "], parts, indent=6, most=self.most(3))
        show_op_warnings(screen, op)
        screen.line(styled("dim", "  defined     "), place(op.location) or op.unplaced or "")
        show_rewrites(screen, op, self.everything, with_places=self.everything or not self.answer.definition)

    def python(self, op: Op) -> None:
        self.screen.heading("Python")
        names = [
            ", ".join([symbol.name, *[a for a in symbol.aliases if ".compat." not in a][:1]]) for symbol in op.python
        ]
        column = min(max(map(len, names), default=0), 44) + 3
        for name, symbol in zip(names, op.python, strict=True):
            self.screen.line("  ", name, " " * max(column - len(name), 3), place(symbol.location))
        self.screen.line(
            styled("dim", f"  and more: tfindex callers {op.name}") if names else "  no Python wrapper is indexed"
        )

    def kernels(self, op: Op) -> None:
        screen = self.screen
        screen.heading("Kernels")
        for device, same_device in groupby(op.kernels, key=lambda group: group.device):
            groups = list(same_device)
            others = [] if self.everything else [group for group in groups if not group.runs_here]
            groups = [group for group in groups if group not in others]
            full = len(groups) if self.everything else 1 if self.answer.definition else FULL_GROUPS.get(device, 1)
            for position, group in enumerate(groups[: full + BRIEF_GROUPS]):
                is_main = position < full and not group.replaced_for and (device != "DEFAULT" or len(op.kernels) < 3)
                self.kernel_group(op, group, in_full=self.everything or is_main)
            for group in others:
                self.kernel_group(op, group, in_full=False)
            if rest := groups[full + BRIEF_GROUPS :]:
                dtypes = dict.fromkeys(dtype for group in rest for dtype in group.dtypes or ())
                screen.flow([f"  {device:<8}"], [*dtypes, styled("dim", f"({len(rest)} more classes: --all)")], most=2)
        for device, absence in op.absent.items():
            screen.flow([f"  {device:<7} "], [styled("yellow", word) for word in absence.split()])
        if op.unimplemented:
            screen.flow(
                ["  These fail on every device, because no kernel supports them: "],
                op.unimplemented,
                indent=4,
                most=self.most(2),
            )
        if op.disallowed:
            screen.flow(["  These fail, because the op rejects them: "], op.disallowed, indent=4, most=self.most(1))

    def kernel_group(self, op: Op, group: KernelGroup, in_full: bool) -> None:
        screen = self.screen
        words = dtypes_shown(group).copy()
        words += [
            styled("dim", f"[{attr}: {' '.join(values)}]")
            for attr, values in group.constraints.items()
            if len(values) < 5
        ]
        marks = [f"label {group.label}"] if group.label else []
        if when := onednn_note(op, group):
            marks.append(when)
        if group.in_runtime is False:
            marks.append("not in this installation")
        if group.guard and not group.in_runtime:
            marks.append(f"#if {group.guard}")
        if group.on_host:
            marks.append("all in host memory: it computes on the CPU")
        elif group.device == "DEFAULT":
            marks.append("on any device with no kernel of its own")
        style = "yellow" if group.in_runtime is False else "dim"
        words += [styled(style, word) for mark in marks for word in f"({mark})".split()]
        screen.flow([styled("bold", f"  {group.device:<7} ")], words, indent=len(MARGIN), most=self.most(3))
        name = class_of(group)
        main = group.logic or group.method
        libraries = f"  ({libraries_in_words(group)})" if group.libraries else ""
        if not in_full:
            where = main.location if main else next(iter(group.registered), None)
            if name or where:
                screen.line(
                    MARGIN, styled("name", f"{name}   " if name else ""), place(where), styled("dim", libraries)
                )
            return
        is_generated = [library.name for library in group.libraries] == [GENERATED]  # Its place is the registration.
        is_first = group is next(one for one in op.kernels if one.device == group.device)
        has_own_line = bool(group.libraries) and not is_generated and (is_first or self.everything)
        if name:
            screen.line(MARGIN, styled("name", name), styled("dim", "" if has_own_line else libraries))
        for method in filter(None, (group.method, group.logic)):
            *_, owner, own_name = ["", *method.name.split("::")]
            inherited = (
                f"  (from {owner})"
                if method.kind == "method" and owner not in (name or "").partition("<")[0].split("::")
                else ""
            )
            declared = "  (declaration only)" if method.declaration else ""
            screen.line(MARGIN, f"{own_name:<11} ", place(method.location), styled("dim", inherited + declared))
        if group.functor:
            screen.line(
                MARGIN,
                "functor     ",
                place(group.functor.location),
                styled("dim", f"  ({group.functor.name.removesuffix('::operator()').rpartition('::')[2]})"),
            )
        if group.cuda:
            screen.line(MARGIN, "CUDA        ", place(group.cuda))
        if has_own_line:
            show_libraries(screen, MARGIN, group, self.everything)
        if group.rule and self.everything:
            screen.line(MARGIN, "rewritten   ", place(group.rule))
        if group.registered:
            self.registrations(group)

    def registrations(self, group: KernelGroup) -> None:
        screen = self.screen
        first, *others = group.registered
        first_line = [MARGIN, "registered  ", format_kernel_location(first, group)]
        names = [other.path.rpartition("/")[2] for other in others]
        if self.everything or not others:
            screen.line(*first_line)
            for other in others:
                screen.line(MARGIN, "registered  ", place(other))
        elif len(others) == 1:
            screen.line(*first_line, styled("dim", f"  (and in {names[0]})"))
        else:
            screen.line(*first_line)
            screen.flow([MARGIN, " " * 12], [styled("dim", word) for word in ["and in", *names]], most=1)

    def gradients(self, op: Op) -> None:
        screen = self.screen
        screen.heading("Gradient")
        python = [gradient for gradient in op.gradients if gradient.language == "python"]
        if not python:
            screen.line(styled("yellow", "  no gradient in Python" if op.gradients else "  no gradient"))
        for gradient in op.gradients if self.everything or not python else python:
            readers = f"C++, read only by {gradient.registry.read_by}" if gradient.registry else "C++"
            language = styled("dim", f"  ({readers})" if gradient.language == "cpp" else "")
            screen.line(
                "  ", gradient.function or "declared not differentiable", "   ", place(gradient.location), language
            )
            if gradient.gives_none:
                screen.line(styled("yellow", "  It returns None, so no gradient flows through this op."))
            if gradient.ops:
                screen.flow([styled("dim", "  may run     ")], gradient.ops, most=self.most(1))

    def checks(self, op: Op) -> None:
        for stage, checks in groupby(op.checks, key=lambda check: check.stage):
            self.screen.heading(f"Requires, {STAGES[stage]}")
            for check in checks:
                self.screen.line(
                    "  ", check.condition or "(under a condition that is not known)", "   ", place(check.location)
                )
                if check.only_when:
                    self.screen.prose(f"only when {check.only_when}", 6, most=2)
                self.screen.prose(check.message or "", 6, "dim", most=2)


def _is_implied(attr: str, op: Op) -> bool:
    """An attr such as `T` or `N` follows from the inputs and already stands in the signature."""
    return any(attr in parameter.type.replace("Ref(", "").rstrip(")").split() for parameter in op.inputs)
