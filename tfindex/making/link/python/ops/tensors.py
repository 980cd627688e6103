"""Follows the dtypes of a function's argument through lists, conversions, branches and ops."""

from tfindex.common.kernels import CARRIERS
from tfindex.making.extract.python.facts import NO_POSITION
from tfindex.making.link.python.ops import knowledge
from tfindex.making.link.python.ops.branches import dtype_bit, truth_of
from tfindex.making.link.python.ops.knowledge import ANY_DTYPE
from tfindex.making.link.python.program import PythonProgram
from tfindex.making.link.python.values import (
    FALSE,
    PLAIN,
    TRUE,
    Arguments,
    Items,
    MaybeValue,
    TensorValue,
    Truth,
    Value,
)

A_TENSOR, PRESUMED, A_VARIABLE = TensorValue(), TensorValue(presumed=True), TensorValue(is_variable=True)


def tensor_in(value: Value) -> TensorValue | None:
    """The tensor that a value is, or one that stands for those in a list."""
    if type(value) is MaybeValue:
        inner = tensor_in(value.value)
        return inner and (TensorValue(touched=inner.touched, presumed=True) if value.doubt else inner)
    if type(value) is Items:
        return next(filter(None, map(tensor_in, value.values)), None)
    return value if type(value) is TensorValue else None


def either(one: TensorValue, other: TensorValue) -> TensorValue:
    return TensorValue(
        given=one.given & other.given,
        after=one.after & other.after,
        touched=one.touched | other.touched,
        presumed=one.presumed or other.presumed,
        is_variable=one.is_variable and other.is_variable,
    )


def element(holder: Value, position: int) -> Value:
    """With NO_POSITION, any of its elements."""
    has_position = position != NO_POSITION
    if type(holder) is Items and holder.is_whole and has_position and position < len(holder.values):
        return holder.values[position]
    if (tensor := tensor_in(holder)) is None:
        return PLAIN if holder == PLAIN else None
    is_one_of_many = type(holder) is Items or tensor.presumed or has_position
    return tensor._replace(presumed=True) if is_one_of_many else TensorValue(touched=tensor.touched)


def converted(program: PythonProgram, arguments: Arguments) -> TensorValue:
    """What `convert_to_tensor(value, dtype)` gives."""
    tensor = tensor_in(arguments.positional[0] if arguments.positional else dict(arguments.named).get("value"))
    if tensor is None:
        return A_TENSOR
    wanted = arguments.positional[1] if len(arguments.positional) > 1 else dict(arguments.named).get("dtype")
    given = tensor.given & (dtype_bit(program, wanted) or ANY_DTYPE)
    return tensor._replace(given=given, presumed=False)


def output(op: str, given: Arguments) -> TensorValue:
    if op in knowledge.SHAPE_READERS:
        return A_TENSOR
    entered = after = touched = 0
    for tensor in filter(None, map(tensor_in, given.values())):
        entered, after, touched = entered | tensor.given, after | tensor.after, touched | tensor.touched
    if op in CARRIERS:
        return TensorValue(given=entered, after=after, touched=touched)
    return TensorValue(after=entered | after, touched=touched)


def restrict_to_dtypes(value: Value, dtypes: int) -> Value:
    """Restricts a value to a branch that only these dtypes take.

    For the other dtypes its bits are set so that merging with another branch keeps that branch's facts.
    """
    if type(value) is TensorValue and dtypes != ANY_DTYPE:
        others = ANY_DTYPE & ~dtypes
        return value._replace(given=value.given | others, after=value.after | others, touched=value.touched & dtypes)
    if dtypes != ANY_DTYPE and (type(value) is Truth or value in (TRUE, FALSE)):
        truth = truth_of(value)
        return Truth(truth.holds & dtypes, truth.fails & dtypes)
    return value
