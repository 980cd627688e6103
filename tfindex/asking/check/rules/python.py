"""What stops old code before TensorFlow does: Python 2, and names that NumPy has dropped."""

from collections.abc import Iterator
from functools import cache, lru_cache, partial

from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.code.values import ThirdPartyName
from tfindex.asking.check.edits.editing import Editor
from tfindex.asking.check.faults import Fault, fault_at
from tfindex.asking.check.rules.rule import CodeRule, RuleInput
from tfindex.common.history.releases import numbers_of
from tfindex.common.tables import read_rows
from tfindex.making.extract.facts import place_of
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import MODULE

# Each was another name of the builtin, or of the one in NumPy, that follows it.
BUILTINS_IN_NUMPY = {"float": "float", "int": "int", "complex": "complex", "object": "object", "str": "str"}
BUILTINS_IN_NUMPY |= {"bool": "bool", "unicode": "str", "long": "int"}
ALIASES_IN_NUMPY = {"float_": "float64", "complex_": "complex128", "string_": "bytes_", "unicode_": "str_"}
ALIASES_IN_NUMPY |= {"Inf": "inf", "Infinity": "inf", "infty": "inf", "PINF": "inf", "NaN": "nan", "NAN": "nan"}
ALIASES_IN_NUMPY |= {"product": "prod", "cumproduct": "cumprod", "round_": "round", "mat": "asmatrix"}
OF_PYTHON_2 = {"xrange": "range", "unicode": "str", "basestring": "str", "raw_input": "input", "unichr": "chr"}


@cache
def _dropped_by(version: tuple[int, ...]) -> list[str]:
    rows = read_rows(__file__, "numpy_names.txt")
    lacking = (names for first, back, names in rows if numbers_of(first) <= version < (numbers_of(back) or (99,)))
    return [name for names in lacking for name in names.split()]


def dropped_from_numpy(release: str) -> list[str]:
    """By that very release, and for good."""
    rows = read_rows(__file__, "numpy_names.txt")
    return [name for first, back, names in rows if first == release and not back for name in names.split()]


def _numpy_names(subject: RuleInput) -> Iterator[Fault]:
    for old in _dropped_by(subject.installed.numpy):
        for module, at in subject.program.foreign.get(f"numpy.{old}", ()):
            if module.step(at).kind != kinds.NAME and old not in subject.program.evaluation.stored:
                yield _numpy_fault(subject.program, StepSite(module, at), old)


def _numpy_fault(program: UserProgram, site: StepSite, old: str) -> Fault:
    builtin, alias = BUILTINS_IN_NUMPY.get(old), ALIASES_IN_NUMPY.get(old)
    fault = fault_at(*site, "missing", f"The installed NumPy has no numpy.{old}.")
    fault.name, fault.is_unrelated_to_version = f"numpy.{old}", True
    fault.replacement = f"numpy.{alias}" if alias else builtin
    fault.message += f" Write {fault.replacement}." if fault.replacement else ""
    if site.step.kind == kinds.ATTRIBUTE and alias:
        fault.fix, fault.remedy = alias, partial(Editor.rename_last_name, at=site.at, name=alias)
    elif site.step.kind == kinds.ATTRIBUTE and builtin and _is_the_builtin(program, site, builtin):
        fault.remedy = partial(Editor.replace_name, at=site.at, name=builtin)
    return fault


def _is_the_builtin(program: UserProgram, site: StepSite, name: str) -> bool:
    is_global = program.evaluation.global_name(site.module, name) == ThirdPartyName(f"builtins.{name}")
    return is_global and not site.module.rebinds_name(name, site.at.scope)


def _python_2(subject: RuleInput) -> Iterator[Fault]:
    for module in subject.program.modules if subject.judge else ():
        if line := module.python_2_line:
            message = "This file is Python 2 code. Convert it to Python 3 first, for example with 2to3."
            fault = Fault(StepSite(module, StepRef(MODULE, 0)), place_of(line, 1), "", "Python 2", "unusable", message)
            fault.is_unrelated_to_version = True
            yield fault
    for old, new in OF_PYTHON_2.items() if subject.judge else ():
        for module, at in subject.program.foreign.get(f"builtins.{old}", ()):
            if module.step(at).text == old and not module.python_2_line:
                yield _builtin_fault(subject.program, StepSite(module, at), old, new)


def _builtin_fault(program: UserProgram, site: StepSite, old: str, new: str) -> Fault:
    fault = fault_at(*site, "missing", f"Python 3 has no {old}. Write {new}.")
    fault.replacement, fault.is_unrelated_to_version = new, True
    if others := _changed_with_python_3(site.module):
        fault.message += (
            f" Then look at each {' and '.join(others)} in this file, which meant something else in Python 2."
        )
    elif old in ("xrange", "raw_input") and _is_the_builtin(program, site, new):
        fault.fix, fault.remedy = new, partial(Editor.replace_name, at=site.at, name=new)
    return fault


@lru_cache(8)
def _changed_with_python_3(module: Module) -> list[str]:
    found: list[str] = [name for name in ("round", "map", "filter") if name in module.calls_by_name]
    operands = {
        operand for sign in ("+", "*") for at in module.operators.get(sign, ()) for operand in module.operands(at)
    }
    if not operands.isdisjoint(module.calls_by_name.get("range", ())):
        found.append("range")
    return ["/", *found] if _may_divide_whole_numbers(module) else found


def _may_divide_whole_numbers(module: Module) -> bool:
    def is_a_float(at: StepRef) -> bool:
        step = module.step(at := module.origin(at))
        is_a_cast = step.kind == kinds.CALL and module.step(module.operand(at)).name == "float"
        return is_a_cast or (step.kind == kinds.LITERAL and "." in step.text)

    divisions = () if module.imports_future("division") else module.operators.get("/", ())
    return not all(any(map(is_a_float, module.operands(at))) for at in divisions)


RULES = (
    CodeRule("numpy-name", "A name that the installed NumPy has dropped, such as `np.float`.", _numpy_names),
    CodeRule("python-2", "A statement or a builtin of Python 2, such as `xrange`.", _python_2),
)
