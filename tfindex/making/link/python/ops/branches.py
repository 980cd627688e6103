"""Decides the tests of `if` statements, as far as default arguments and the dtype in question settle them."""

from tfindex.common import dtypes
from tfindex.making.extract.python import facts as kinds
from tfindex.making.link.python.ops.knowledge import ANY_DTYPE, TENSOR_CLASS, TYPICAL, UNUSUAL_CLASS
from tfindex.making.link.python.program import PythonProgram, ResolvedObject
from tfindex.making.link.python.values import (
    FALSE,
    NONE,
    PLAIN,
    TRUE,
    Arguments,
    Constant,
    Instance,
    Items,
    MaybeValue,
    TensorValue,
    Truth,
    Value,
    string_of,
)

YES, NO, EITHER_WAY = Truth(ANY_DTYPE, 0), Truth(0, ANY_DTYPE), Truth(ANY_DTYPE, ANY_DTYPE)
THE_DTYPE = Constant("the dtype", kinds.UNKNOWN)  # Of the argument that a verdict is about.
A_DTYPE = Constant("a dtype", kinds.UNKNOWN)  # Of another.
FALSY = frozenset({NONE, FALSE, Constant("0"), Constant("0.0"), Constant("0."), Constant("", kinds.STRING)})
UNSPECIFIC = frozenset({PLAIN, THE_DTYPE, A_DTYPE, Constant("", kinds.SOME_STRING)})
DTYPE_BITS = {name: 1 << bit for bit, name in enumerate(dtypes.KNOWN)}
DTYPE_BITS["float32"] |= TYPICAL


def answer(holds: bool) -> Truth:
    return YES if holds else NO


def truth_for_float32(holds: bool) -> Truth:
    """A test result that is `holds` for the typical case (float32, known shape), and undecided for any other."""
    return Truth(ANY_DTYPE, ANY_DTYPE & ~TYPICAL) if holds else Truth(ANY_DTYPE & ~TYPICAL, ANY_DTYPE)


def of_dtype(dtype: Value, bits: int) -> Truth:
    """Whether it is one of these."""
    return Truth(bits, ANY_DTYPE & ~bits) if dtype == THE_DTYPE else truth_for_float32(bool(bits & TYPICAL))


def negated(truth: Truth) -> Truth:
    return Truth(truth.fails, truth.holds)


def truth_of(value: Value) -> Truth:
    if type(value) is Truth:
        return value
    if type(value) is Constant:
        return EITHER_WAY if value in UNSPECIFIC else answer(value not in FALSY)
    if type(value) is Items:
        return answer(bool(value.values)) if value.is_whole else EITHER_WAY
    if type(value) is Arguments:
        return answer(bool(value.named)) if value.is_whole else EITHER_WAY
    if (
        value is None
        or type(value) in (TensorValue, MaybeValue)
        or (type(value) is ResolvedObject and not value.kind and not value.bound)
    ):
        return EITHER_WAY
    return YES


def compared(program: PythonProgram, sign: str, left: Value, right: Value) -> Truth:
    if sign in ("!=", "is not", "not in"):
        return negated(compared(program, {"!=": "==", "is not": "is", "not in": "in"}[sign], left, right))
    if sign == "in":
        if type(right) is not Items or not right.is_whole:
            return (
                truth_for_float32(False)
                if left == NONE or (right in (THE_DTYPE, A_DTYPE) and string_of(left) != "float")
                else EITHER_WAY
            )
        each = [compared(program, "==", left, item) for item in right.values]
        holds, fails = 0, ANY_DTYPE
        for truth in each:
            holds, fails = holds | truth.holds, fails & truth.fails
        return Truth(holds, fails)
    if left is None or right is None or type(left) is MaybeValue or type(right) is MaybeValue:
        return EITHER_WAY
    if sign in ("==", "is"):
        return _equal(program, left, right) if right not in (THE_DTYPE, A_DTYPE) else _equal(program, right, left)
    a, b = number(left), number(right)
    if a is None or b is None:
        return EITHER_WAY
    return answer({"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}[sign])


def _equal(program: PythonProgram, left: Value, right: Value) -> Truth:
    if NONE in (left, right):
        return truth_for_float32(False) if PLAIN in (left, right) else answer(left == right)
    if left in (THE_DTYPE, A_DTYPE):
        if right in (THE_DTYPE, A_DTYPE):
            return YES if left == right == THE_DTYPE else truth_for_float32(True)
        return of_dtype(left, bits) if (bits := dtype_bit(program, right)) else EITHER_WAY
    if type(left) is ResolvedObject and type(right) is ResolvedObject:
        return answer(left.id == right.id)
    if type(left) is Constant and type(right) is Constant and UNSPECIFIC.isdisjoint((left, right)):
        a, b = number(left), number(right)
        return answer(left == right if a is None or b is None else a == b)
    return EITHER_WAY


def dtype_bit(program: PythonProgram, value: Value) -> int:
    """For `dtypes.float32` or `"float32"`; else 0."""
    if type(value) is ResolvedObject and program.file_of[value.id].module.endswith(".dtypes"):
        return DTYPE_BITS.get(dtypes.python_name(program.definitions[value.id].name), 0)
    return DTYPE_BITS.get(string_of(value) or "", 0)


def number(value: Value) -> float | None:
    try:
        return float(value.text) if type(value) is Constant and value.kind == kinds.LITERAL else None
    except ValueError:
        return None


def is_instance(program: PythonProgram, value: Value, classes: list[str]) -> Truth:
    """`classes` are as the test spells them."""
    if all(map(UNUSUAL_CLASS.fullmatch, classes)) and type(value) is not Instance:
        return NO
    if type(value) is TensorValue:
        if any(map(TENSOR_CLASS.fullmatch, classes)):
            return YES
        return EITHER_WAY if value.presumed or value.is_variable or "" in classes else NO
    if type(value) is Instance:
        own = {program.definitions[cls].name for cls in program.mro_of(value.cls)}
        if own.intersection(classes):
            return YES
        return EITHER_WAY if value.arguments is None else NO
    if type(value) is Constant and value not in (PLAIN, THE_DTYPE, A_DTYPE):
        own_class = _class_of(value)
        if own_class in classes:
            return YES
        is_abstract = own_class in ("int", "float", "bool") and any(
            name[:1].isupper() and not TENSOR_CLASS.fullmatch(name) for name in classes
        )
        return EITHER_WAY if is_abstract or "" in classes else NO
    return truth_for_float32(False) if value == PLAIN and all(map(TENSOR_CLASS.fullmatch, classes)) else EITHER_WAY


def _class_of(constant: Constant) -> str:
    if constant.kind in (kinds.STRING, kinds.SOME_STRING):
        return "str"
    if constant in (TRUE, FALSE):
        return "bool"
    if constant == NONE:
        return "NoneType"
    return "int" if constant.text.lstrip("-").isdecimal() else "float"
