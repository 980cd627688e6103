"""What an operator gives in one call, and the op that it stands for between tensors."""

from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import NO_POSITION
from tfindex.making.link.python.frames import Frame
from tfindex.making.link.python.ops import knowledge
from tfindex.making.link.python.ops.branches import compared, negated, truth_of
from tfindex.making.link.python.ops.tensors import element
from tfindex.making.link.python.values import PLAIN, Constant, Items, TensorValue, Truth, Value, unwrap_maybe

COMPARISONS = frozenset({"==", "!=", "is", "is not", "in", "not in", "<", "<=", ">", ">="})


def operator_value(frame: Frame, sign: str, operands: tuple[int, ...]) -> Value:
    left = frame.value(operands[0])
    if sign == "not":
        return negated(truth_of(left))
    if sign in ("and", "or"):
        return _logical(frame, sign == "and", left, operands[-1])
    if sign in (":", "base", "chain"):
        return left if sign == ":" else None
    right = frame.value(operands[1]) if len(operands) > 1 else None
    if sign == "[]":
        return element(left, _position(right))
    tensors = [tensor for tensor in map(unwrap_maybe, (left, right)) if type(tensor) is TensorValue]
    if tensors and operator_op(frame, sign, operands):
        return TensorValue(touched=tensors[0].touched | tensors[-1].touched, presumed=all(t.presumed for t in tensors))
    if sign in COMPARISONS:
        return compared(frame.program, sign, left, right)
    return PLAIN if type(left) is Constant and (type(right) is Constant or len(operands) == 1) else None


def operator_op(frame: Frame, sign: str, operands: tuple[int, ...]) -> str | None:
    """The op behind an operator, if an operand is a tensor and none is a list."""
    op = (knowledge.UNARY_OPS if len(operands) == 1 else knowledge.OPERATOR_OPS).get(sign)
    if op is None:
        return None
    deciding = operands[:1] if sign == "[:]" else operands
    classes = [type(unwrap_maybe(frame.value(step))) for step in deciding]
    return op if TensorValue in classes and Items not in classes else None


def _position(subscript: Value) -> int:
    """The first element stands for one whose subscript is computed."""
    if type(subscript) is not Constant:
        return 0
    return int(subscript.text) if subscript.kind == kinds.LITERAL and subscript.text.isdecimal() else NO_POSITION


def _logical(frame: Frame, is_and: bool, left: Value, right_step: int) -> Value:
    first = truth_of(left)
    if not (first.holds if is_and else first.fails):
        return left
    right = frame.value(right_step)
    if not (first.fails if is_and else first.holds):
        return right
    if not is_and and type(right) is not Truth and type(left) is not Truth:
        return frame.frames.joined([left, right])
    second = truth_of(right)
    if is_and:
        return Truth(first.holds & second.holds, first.fails | second.fails)
    return Truth(first.holds | second.holds, first.fails & second.fails)
