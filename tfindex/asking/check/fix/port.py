"""The port: today's names and arguments, use by use. It is for code whose every use is known to mean the same."""

from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import InferredTensor, Object
from tfindex.asking.check.dating.behaviour_changes import DEFAULT, FORMULA, Difference, differences, is_minor_difference
from tfindex.asking.check.dating.compared_calls import calls_to_compare
from tfindex.asking.check.dating.constraints import effective_setup
from tfindex.asking.check.faults import Fault
from tfindex.asking.check.review import Review
from tfindex.asking.check.rules import catalog
from tfindex.asking.check.rules.changed import fault_of_meaning, in_words
from tfindex.common.history.twins import entry_in

# With these, code of TensorFlow 1 gets values out of a graph, or looks at its nodes.
RUNS_A_GRAPH = (
    "Session",
    "InteractiveSession",
    "eval",
    "get_value",
    "batch_get_value",
    "function",
    "Graph",
    "Variable",
)
OF_A_NODE = ("eval", "name", "op", "graph", "shape", "get_shape", "consumers")


def edits_of(review: Review) -> tuple[list[Fault], list[Fault]]:
    """The faults that the port mends, and those that it leaves. An import is mended with its uses."""
    edits = [fault for fault in review.faults_to_fix if fault.remedy]
    mended = {fault.use for fault in edits}
    unmended = {use.name for use in review.program.uses if not (use.is_import or use in mended)}

    def goes_with_its_uses(fault: Fault) -> bool:
        if not (fault.use and fault.use.is_import and fault.rule == "missing-name"):
            return False
        return not any((name + ".").startswith(fault.use.name + ".") for name in unmended)

    return edits, [fault for fault in review.faults_to_fix if not (fault.remedy or goes_with_its_uses(fault))]


def _new_names(review: Review) -> dict[ApiUse, str]:
    renamed = (fault for fault in review.code_faults if fault.fails and fault.remedy and fault.rule.endswith("-name"))
    return {
        one.use: one.replacement + one.use.name.removeprefix(one.name) for one in renamed if one.use and one.replacement
    }


def doubts(review: Review, setups: list[Setup]) -> list[Fault]:
    """The uses that would not mean after the port what they meant on one of those releases."""
    program, new_names, found = review.program, _new_names(review), []
    for meant in calls_to_compare(program, program.every_use):
        target = meant.call.name if meant.lookup else new_names.get(meant.use, meant.call.name)
        own: dict[Setup, tuple[Difference, ...]] = {}
        for setup in program.setups_reaching(meant.use, setups):
            of_setup = differences(meant.call, effective_setup(meant.use, setup), target, program.runtime)
            own[setup] = tuple(one for one in of_setup if setup == setups[-1] or not is_minor_difference(one))
        if differing := [setup for setup in own if own[setup]]:
            last = own[differing[-1]]
            message = in_words(list(last), [setup for setup in differing if own[setup] == last])
            found.append(fault_of_meaning(meant, last[0].rule, message))
    others = (fault for fault in review.changes_since(review.source) if fault.rule not in (DEFAULT, FORMULA))
    found[:0] = [fault for fault in others if fault.remedy is None or review.source.may_target_installed]
    flow = review.subject.flow
    heeded = (fault for fault in found if not catalog.is_silenced(fault, review.asked.ignored))
    return [fault for fault in heeded if not flow.is_dead(*fault.site) or not review.source.may_target_installed]


def is_rest_safe_to_port(review: Review) -> bool:
    """Whether the unedited code keeps its behaviour.

    False if Keras 2 objects would run on Keras 3, or if TensorFlow 1 code relies on graphs.
    """
    program, setups = review.program, review.source.setups
    if program.has_keras_3 and not all(setup.has_keras_3 for setup in setups) and any(map(_is_of_keras, program.uses)):
        return False
    if program.has_v1_tensors or not any(setup.is_version_1 for setup in setups):
        return True
    if review.source.is_version_1 and program.uses_named(*RUNS_A_GRAPH):
        return False
    holders = (program.evaluation.operand(*site) for site in program.attributes_named(*OF_A_NODE))
    return not review.source.is_version_1 or not any(isinstance(holder, InferredTensor) for holder in holders)


def _is_of_keras(use: ApiUse) -> bool:
    """An object of Keras's, or what makes one. Its functions on tensors and arrays are all in the table."""
    if "keras" not in use.name or use.is_import:
        return False
    entry = entry_in(use.name, -1)
    is_a_function = entry is not None and entry.kind in ("function", "constant")
    is_in_the_table = any(
        part in use.name for part in (".backend.", ".activations.", ".losses.", "utils.", "preprocessing")
    )
    return isinstance(use.meant, Object) or not (is_a_function and is_in_the_table)
