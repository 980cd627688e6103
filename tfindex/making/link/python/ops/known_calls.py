"""What a call gives by its name alone: Python's builtins, and the plumbing that need not be followed."""

from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import PythonStep
from tfindex.making.link.python.frames import Frame
from tfindex.making.link.python.ops import branches, knowledge
from tfindex.making.link.python.ops.arguments import arguments_of
from tfindex.making.link.python.ops.branches import A_DTYPE, THE_DTYPE, answer
from tfindex.making.link.python.ops.tensors import A_VARIABLE, converted, tensor_in
from tfindex.making.link.python.program import PythonProgram
from tfindex.making.link.python.values import (
    NONE,
    Arguments,
    Constant,
    Items,
    TensorValue,
    Value,
    function_of,
    string_of,
)

NOT_A_KNOWN_CALL = Constant("untold", kinds.UNKNOWN)  # The name does not tell.
GIVE_A_DTYPE = ("standardize_dtype", "as_dtype", "result_type")
LOOK_UP, CHANGE_CASE, TEST_FOR_A_TENSOR = ("get", "pop"), ("lower", "upper"), ("is_tensor", "is_tf_type")
SHAPE_TEST, OLD_ARGUMENT = "is_fully_defined", "deprecated_argument_lookup"
KNOWN_NAMES = frozenset(
    {*GIVE_A_DTYPE, *LOOK_UP, *CHANGE_CASE, *TEST_FOR_A_TENSOR, SHAPE_TEST, OLD_ARGUMENT}
    | {*knowledge.DEFAULT_STRING_RESULTS, *knowledge.PASS_THROUGH_FUNCTIONS, *knowledge.RESULTS_FOR_A_NUMBER}
    | {name.rpartition(".")[2] for name in knowledge.TRUE_SINCE_2}
)


def _may_be_known(name: str) -> bool:
    """Most names are not, and this spares them the tests below."""
    return name in KNOWN_NAMES or knowledge.is_not_followed(name)


def known_call(frame: Frame, callee: PythonStep, given: tuple[int, ...], is_version_2: bool) -> Value:
    name, holder = callee.text, callee.operands
    if not _may_be_known(name):
        return NOT_A_KNOWN_CALL
    if name in knowledge.DEFAULT_PREDICATE_RESULTS:
        return answer(knowledge.DEFAULT_PREDICATE_RESULTS[name])
    holder_name = frame.steps[holder[0]].name if holder else ""
    if name in knowledge.TRUE_SINCE_2 or f"{holder_name}.{name}" in knowledge.TRUE_SINCE_2:
        return answer(is_version_2)
    if name in knowledge.DEFAULT_STRING_RESULTS and all(frame.value(step) == NONE for step in given):
        return Constant(knowledge.DEFAULT_STRING_RESULTS[name], kinds.STRING)
    if name == SHAPE_TEST:
        return branches.truth_for_float32(True)
    if name in CHANGE_CASE and holder and (text := string_of(frame.value(holder[0]))) is not None:
        return Constant(text.lower() if name == "lower" else text.upper(), kinds.STRING)
    if knowledge.MAKES_VARIABLE.fullmatch(name):
        return A_VARIABLE
    if not given:
        return NOT_A_KNOWN_CALL
    if knowledge.is_conversion(name):
        return converted(frame.program, arguments_of(frame, given))
    if name in knowledge.PASS_THROUGH_FUNCTIONS:
        return frame.value(given[0])
    if name in GIVE_A_DTYPE:
        values = {frame.value(step) for step in given}
        is_settled = len(values) == 1 and (THE_DTYPE in values or branches.dtype_bit(frame.program, *values))
        return values.pop() if is_settled else A_DTYPE
    if name in TEST_FOR_A_TENSOR and type(frame.value(given[0])) is TensorValue:
        return branches.YES
    if name in knowledge.RESULTS_FOR_A_NUMBER and branches.number(frame.value(given[0])) is not None:
        return Constant(knowledge.RESULTS_FOR_A_NUMBER[name])
    if name == OLD_ARGUMENT and len(given) == 4:
        _new_name, new, _old_name, old = given
        return frame.value(new if frame.value(old) == NONE else old)
    if name in LOOK_UP and holder:
        return _looked_up(frame.program, frame.value(holder[0]), [frame.value(step) for step in given])
    return NOT_A_KNOWN_CALL


def _looked_up(program: PythonProgram, holder: Value, given: list[Value]) -> Value:
    """`kwargs.pop("x", default)`, and Keras's `activations.get("relu")`."""
    name = string_of(given[0])
    if type(holder) is Arguments and holder.is_whole and name:
        return dict(holder.named).get(name, given[1] if len(given) > 1 else NONE)
    if type(holder) is not str or "keras" not in holder:
        return NOT_A_KNOWN_CALL
    if given[0] == NONE:
        return program.attribute(holder, "linear") if "activations" in holder else NONE
    return program.attribute(holder, name) if name else None


def known_builtin(frame: Frame, name: str, given: tuple[int, ...]) -> Value:
    first = frame.value(given[0]) if given and name != "super" else None
    if name == "isinstance" and len(given) == 2:
        return branches.is_instance(frame.program, first, _class_names(frame, frame.steps[given[1]]))
    if name == "callable":
        if function_of(first):
            return branches.YES
        return branches.NO if type(first) is Constant else branches.EITHER_WAY
    if name in ("list", "tuple", "bool", "int", "float") and type(first) in (Items, Constant):
        return first
    if name in ("list", "tuple", "reversed", "enumerate", "zip") and (tensor := tensor_in(first)):
        return Items((tensor,), is_whole=False)
    return NOT_A_KNOWN_CALL


def _class_names(frame: Frame, classes: PythonStep) -> list[str]:
    steps = [frame.steps[item] for item in classes.operands] if classes.kind == kinds.ITEMS else [classes]
    return [step.text if step.kind in (kinds.NAME, kinds.ATTRIBUTE) else "" for step in steps]
