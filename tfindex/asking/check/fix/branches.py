"""Tests of the release that would come out otherwise after the translation than they did."""

from collections.abc import Iterator

from tfindex.asking.check.code.guards import Reach
from tfindex.asking.check.code.modules import At, Module
from tfindex.asking.check.code.program import Program
from tfindex.asking.check.code.setups import Runtime, Setup
from tfindex.asking.check.code.values import ByRelease
from tfindex.asking.check.dating.sources import setups_in_words
from tfindex.asking.check.faults import Fault, fault_at
from tfindex.asking.check.rules.catalog import VERSION_TEST

JOINING = ("and", "or", "not")
COMPARING = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
ASKING = ("startswith", "hasattr")


def changed_branches(program: Program, written_for: Setup, runtime: Runtime, has_v1_names: bool) -> Iterator[Fault]:
    old = Runtime(written_for, is_graph_mode=program.runtime.is_graph_mode)
    before, after = program.guards.conditions(old), program.guards.conditions(runtime, has_v1_names)
    for module in program.modules:
        for at in _tests_in(module):
            if program.evaluation.value(module, at) != ByRelease(module, at):
                continue
            was, now = before.truth(module, at), after.truth(module, at)
            if None not in (was, now) and was != now and program.guards.reach(module, at, old) > Reach.NEVER:
                releases = setups_in_words([written_for])
                fault = fault_at(
                    module, at, "changed", f"This test gave {was} in {releases}, and would now give {now}."
                )
                fault.rule, fault.name = VERSION_TEST, "a test of the release"
                yield fault


def _tests_in(module: Module) -> list[At]:
    """Whole ones, and not their parts."""
    joined = [at for sign in JOINING for at in module.operators.get(sign, ())]
    tests = joined + [at for sign in COMPARING for at in module.operators.get(sign, ())]
    tests += [at for name in ASKING for at in module.calls_by_name.get(name, ())]
    parts = {operand for at in joined for operand in module.operands(at)}
    return [at for at in tests if at not in parts]
