"""The records that describe one Python file."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from tfindex.extract.facts import Check, Records

MODULE = 0  # The module is its own first definition.


class Imported(NamedTuple):
    module: str  # With leading dots when the import is relative.
    attribute: str | None = None


class Reference(NamedTuple):
    dotted: str


class Defined(NamedTuple):
    position: int


class Text(NamedTuple):
    value: str


class Applied(NamedTuple):
    function: "Expression"
    arguments: tuple["Expression", ...]
    keywords: tuple[tuple[str, "Expression"], ...] = ()


# None stands for every expression that name resolution has no use for.
Expression = Imported | Reference | Defined | Text | Applied | None


class Binding(NamedTuple):
    """`name = value` in any of Python's spellings: assignment, import, def, class or setattr."""

    scope: int
    name: str  # Dotted when it patches another object; `*` for a star import; empty for a bare call.
    value: Expression
    line: int
    constant: int | None = None  # The definition that the name means when `value` leads nowhere.
    fallback: bool = False  # In an `else` or `except`, so an earlier binding that resolves wins.


@dataclass
class Definition:
    kind: str  # module, class, function, method, property or constant.
    name: str
    qualified_name: str  # Within the module.
    parent: int
    line: int
    end_line: int
    signature: str | None = None
    doc: str | None = None
    bases: tuple[Expression, ...] = ()
    exports: tuple[str, ...] = ()  # The names in @tf_export, the preferred one first.
    v1_exports: tuple[str, ...] = ()
    deprecated_exports: tuple[str, ...] = ()
    deprecation: str | None = None
    op: str | None = None  # Set for a generated wrapper.
    returns: Expression = None  # The last `return`, for telling what a factory makes.
    copies_metadata: bool = False  # Uses functools.wraps or its kin, so it is a decorator.


class Use(IntEnum):
    CALL = 0
    VALUE = 1  # Named without being called, as when it is passed to another function.
    OPERATOR = 2
    OP = 3  # An op that is created by its name.


class Call(NamedTuple):
    caller: int
    target: str  # Dotted; starts with `?` for an unknown receiver; an op's name for an operator.
    line: int
    cost: float  # How far the call is from the caller's main work; see bodies.py.
    use: int


class Gradient(NamedTuple):
    op: str
    function: Expression  # None when the op is declared not differentiable.
    line: int


@dataclass(slots=True)
class PythonFacts:
    definitions: list[Definition] = field(default_factory=list)
    bindings: list[Binding] = field(default_factory=Records)
    calls: list[Call] = field(default_factory=Records)
    checks: list[Check] = field(default_factory=Records)
    gradients: list[Gradient] = field(default_factory=list)
    renames: dict[str, str] = field(default_factory=dict)
    listed_names: dict[str, list[str]] = field(default_factory=dict)  # __all__ and its kin.
    problem: str | None = None
