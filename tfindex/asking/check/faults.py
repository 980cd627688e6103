"""A finding in the making: with the edit that mends it, and the releases that it rules out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tfindex.asking.check.answers import FAILING, Finding
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.program import StepSite
from tfindex.asking.check.code.setups import LAST_OF_KERAS_2
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.edits.editing import Editor
from tfindex.making.extract.facts import line_and_column, place_of
from tfindex.making.extract.python import facts as kinds

Remedy = Callable[[Editor], object]


class CompatMeasure(Enum):
    """What the compat route can do about a fault."""

    TWINS = auto()  # It finds names, arguments and their meanings anew.
    KERAS_2 = auto()
    GRAPH_MODE = auto()
    V1_TENSORS = auto()  # Their shapes, and what `==` does.


@dataclass
class Fault:
    site: StepSite
    place: int
    written: str
    name: str
    kind: str
    message: str  # Empty if it only tells the code's age.
    rule: str = ""
    replacement: str | None = None
    fix: str | None = None
    remedy: Remedy | None = None
    old_form: str | None = None
    # The releases that do take it, as spans, where the history of names does not tell.
    tensorflow: str = "-"
    keras: str = "-"
    fixed_by: CompatMeasure | None = None
    is_unrelated_to_version: bool = False  # It says nothing of TensorFlow's age, as a misspelling does not.
    is_release_dependent: bool = False  # It holds for only some of the releases that the code fits.
    is_nondeterministic: bool = False  # It differs, but only as two runs may. That is listed, and holds no edit back.
    requirements: Sequence[str] = ()  # Installing these is all that it takes.
    use: ApiUse | None = None
    is_repeat: bool = False  # It is reported at another place: an import and its uses are one fault.

    @property
    def module(self) -> Module:
        return self.site.module

    @property
    def fails(self) -> bool:
        return self.kind in FAILING

    @property
    def line(self) -> int:
        return line_and_column(self.place)[0]

    def finding(self) -> Finding:
        line, column = line_and_column(self.place or place_of(1, 1))
        is_as_written = self.module.lines[line - 1].startswith(self.written, column - 1)  # Not spread over lines.
        cell, line = self.module.script.cell_and_line(line)
        return Finding(
            path=self.module.path,
            cell=cell,
            line=line,
            column=column,
            name=self.name,
            rule=self.rule,
            kind=self.kind,
            message=f"{self.message} The old API still has it as {self.old_form}." if self.old_form else self.message,
            for_the_port=self.message,
            replacement=self.replacement,
            written=self.written if is_as_written else self.written.partition(".")[0],
            fix=self.fix if is_as_written and self.fix != self.written else None,
            is_mechanical=self.remedy is not None,
            old_form=self.old_form,
        )


def fault_of(use: ApiUse, kind: str, message: str, remedy: Remedy | None = None) -> Fault:
    site = StepSite(use.module, use.at)
    return Fault(site, use.start, use.written, use.name, kind, message, remedy=remedy, use=use)


def keyword_fault(use: ApiUse, keyword: str, message: str, remedy: Remedy | None = None) -> Fault:
    """At the keyword, or at the call if the argument is given without it."""
    fault = fault_of(use, "argument", message, remedy)
    fault.name = keyword
    if keyword in use.keywords:
        fault.place, fault.written = use.module.step(use.keywords[keyword]).place or use.start, keyword
    return fault


def fault_at(module: Module, at: StepRef, kind: str, message: str) -> Fault:
    """At a name, an attribute or a string that is no use of TensorFlow's."""
    step = module.step(at)
    if step.kind == kinds.STRING:
        return Fault(StepSite(module, at), step.place + 1, step.text, step.text, kind, message)
    return Fault(StepSite(module, at), step.place, step.name, step.name or step.text, kind, message)


def mark_keras_2_only(fault: Fault) -> Fault:
    fault.tensorflow = fault.keras = "-" + LAST_OF_KERAS_2
    fault.fixed_by = CompatMeasure.KERAS_2
    return fault


def findings_of(faults: list[Fault]) -> list[Finding]:
    """In the order of each file. Of two at one place, the first that fails, or else that changes a result."""
    shown = [fault for fault in faults if not fault.is_repeat]
    shown.sort(key=lambda fault: (not fault.fails, fault.kind == "deprecated"))
    by_place = {(fault.module.path, fault.place): fault for fault in reversed(shown)}
    return [by_place[place].finding() for place in sorted(by_place)]
