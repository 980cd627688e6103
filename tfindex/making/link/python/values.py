"""What can be known of a Python value without running the code. None stands for "nothing"."""

from typing import NamedTuple, Protocol

from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import Definition
from tfindex.making.link.python.program import ResolvedObject


class EnclosingFrame(Protocol):
    """What a nested function sees of the frame that defined it."""

    scope: int
    definition: Definition

    def value(self, position: int) -> "Value": ...

    def enclosing(self, function: int) -> "EnclosingFrame": ...


class Arguments(NamedTuple):
    """Of a call. `is_whole` is false after a `*` or `**` whose content is not known."""

    positional: tuple["Value", ...] = ()
    named: tuple[tuple[str, "Value"], ...] = ()
    is_whole: bool = True

    def values(self) -> list["Value"]:
        return [*self.positional, *[value for _, value in self.named]]


class Instance(NamedTuple):
    cls: int
    arguments: Arguments | None = None  # Of its constructor.


class Method(NamedTuple):
    function: ResolvedObject
    receiver: "Value"


class Closure(NamedTuple):
    function: int
    outer: EnclosingFrame


class Super(NamedTuple):
    receiver: "Value"
    after: int  # The class in whose method `super()` is written.


class Constant(NamedTuple):
    text: str
    kind: int = kinds.LITERAL  # That of its step. UNKNOWN if it is not written, and `text` only labels it.


class Items(NamedTuple):
    values: tuple["Value", ...]
    is_whole: bool
    kind: str = "items"  # Keeps it from being equal to another record of two fields.


class MaybeValue(NamedTuple):
    """This value, or else None; with `doubt`, or else anything."""

    value: "Value"
    doubt: bool


class TensorValue(NamedTuple):
    """The first three are sets of dtypes, as bits. They tell how it relates to the argument that a verdict is about."""

    given: int = 0  # For these dtypes, it is that very argument.
    after: int = 0  # For these, it surely comes from an op that was given the argument.
    touched: int = 0  # For these, it may come from the argument in some way.
    presumed: bool = False  # A parameter, which a caller could also fill with something else.
    is_variable: bool = False


class Truth(NamedTuple):
    """The dtypes of that argument for which a test may hold, and may fail."""

    holds: int
    fails: int


Value = (
    ResolvedObject
    | str
    | Arguments
    | Instance
    | Method
    | Closure
    | Super
    | Constant
    | Items
    | MaybeValue
    | TensorValue
    | Truth
    | None
)

NONE, TRUE, FALSE = Constant("None"), Constant("True"), Constant("False")
PLAIN = Constant("plain", kinds.UNKNOWN)  # Some value of Python's own, and no tensor.


def unwrap_maybe(value: Value) -> Value:
    return value.value if type(value) is MaybeValue else value


def string_of(value: Value) -> str | None:
    return value.text if type(value) is Constant and value.kind == kinds.STRING else None


def function_of(value: Value) -> int | None:
    """The definition that a call of this value begins with."""
    if type(value) is ResolvedObject:
        return value.id
    if type(value) is Method:
        return value.function.id
    return value.function if type(value) is Closure else None
