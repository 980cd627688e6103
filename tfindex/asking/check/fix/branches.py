"""Tests of the release that would come out otherwise after the translation than they did."""

from collections.abc import Iterator
from functools import partial

from tfindex.asking.check.code.guards import Reachability
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.setups import Runtime, Setup
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import VersionDependent
from tfindex.asking.check.dating.sources import setups_in_words
from tfindex.asking.check.edits.editing import Editor
from tfindex.asking.check.faults import Fault, fault_at
from tfindex.asking.check.rules.catalog import VERSION_TEST

JOINING = ("and", "or", "not")
COMPARING = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
ASKING = ("startswith", "hasattr")
VERSIONS = ("tf.__version__", "tf.VERSION", "tf.version.VERSION", "keras.__version__")


def changed_branches(
    program: UserProgram, setups: list[Setup], runtime: Runtime, has_v1_names: bool
) -> Iterator[Fault]:
    """Such a test is given the old version in writing, and so takes the branch that is translated."""
    olds = [Runtime(setup, is_graph_mode=program.runtime.is_graph_mode) for setup in setups]
    after = program.guards.conditions(runtime, has_v1_names)
    for module in program.modules:
        for at in (
            at for at in _tests_in(module) if program.evaluation.value(module, at) == VersionDependent(module, at)
        ):
            was, now = program.guards.conditions(olds[-1]).truth(module, at), after.truth(module, at)
            if None in (was, now) or was == now or program.guards.reach(module, at, olds[-1]) is Reachability.NEVER:
                continue
            agreeing = [old.setup for old in olds if program.guards.conditions(old).truth(module, at) == was]
            message = f"This condition was {was} in {setups_in_words(agreeing)}, and would now be {now}."
            fault = fault_at(module, at, "changed", message)
            fault.rule, fault.name, fault.is_release_dependent = (
                VERSION_TEST,
                "a test of the release",
                agreeing != setups,
            )
            if versions := _versions_in(program, module, at):
                fault.remedy = partial(_write_out, versions=versions, setup=setups[-1])
            yield fault


def _tests_in(module: Module) -> list[StepRef]:
    """Whole ones, and not their parts."""
    joined = [at for sign in JOINING for at in module.operators.get(sign, ())]
    tests = joined + [at for sign in COMPARING for at in module.operators.get(sign, ())]
    tests += [at for name in ASKING for at in module.calls_by_name.get(name, ())]
    parts = {operand for at in joined for operand in module.operands(at)}
    return [at for at in tests if at not in parts]


def _versions_in(program: UserProgram, module: Module, test: StepRef) -> list[ApiUse]:
    """None of them if the test asks something else too."""
    parts = set(module.parts_of(test))
    uses = [use for use in program.every_use if use.module is module and use.at in parts and not use.is_import]
    return uses if all(use.name.startswith(VERSIONS) and use.root_at != use.at for use in uses) else []


def _write_out(editor: Editor, versions: list[ApiUse], setup: Setup) -> None:
    for use in versions:
        release = setup.release_of(use.name) or setup.tensorflow
        name = next(name for name in VERSIONS if use.name.startswith(name))
        at = use.at
        for _ in range(use.name.count(".") - name.count(".")):
            at = use.module.operand(at)
        quote = editor.quote_at(editor.module.layout.offset(use.start))
        editor.replace_name(at, quote + release.version + quote)
        editor.replaced.add(use)
