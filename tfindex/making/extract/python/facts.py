"""The records that describe one Python file."""

import marshal
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import NamedTuple

from tfindex.making.extract.facts import ErrorSite, Records, Setting, records_of

MODULE = 0  # The module is its own first definition.

# The kinds of step. The numbers only tell them apart.
UNKNOWN = 0
NAME = 1  # Its operand, if it has one, is the value that this scope last gave it.
ATTRIBUTE = 2
CALL = 3  # The callee, then the arguments.
IMPORT = 4  # `import text`, or `from text import member`.
STORE = 5  # `a.text = b`
KEYWORD = 6  # An argument with a name, or with `*` or `**`.
PARAMETER = 7  # With its default and its annotation.
LITERAL = 8  # `None`, `True`, `False` or a number.
STRING = 9  # Its text is its value.
SOME_STRING = (
    10  # Its value is not kept: it is long, or has a prefix, an escape or several parts. Its text may be its end.
)
OPERATOR = 11  # Also comparisons, `and`, `or`, `not`, and the subscripts `[]` and `[:]`.
CHOICE = 12  # A test, the value if it holds, and the value if not.
ITEMS = 13  # `all` of a list or a tuple; else some of what a collection holds or a lambda gives.
ELEMENT = 14  # Of a loop, or the one at `position` of an unpacked value.
ENTERED = 15  # The `b` of `with a as b`.
DEFINED = 16  # A `def` or a `class`.
OUTER = 17  # A variable of an enclosing function: the step at `position` of `definition`.
RETURN = 18
RAISE = 19
# The branches, each with the one around it as its first operand.
WHEN = 20  # This and the next have a test.
UNLESS = 21  # `else`, or what is left after the other branch's `return` or `raise`.
EITHER = 22  # Where branches meet again.
TRYING = 23  # With the exceptions that are caught.
HANDLING = 24
# These branches are kept only for the user's code.
INSIDE = 25  # The block of a `with`. What it enters follows its first operand.
LATER = 26  # The body of a lambda, whose ITEMS step has this branch as its `position`.
NEVER = 27  # An annotation that Python does not evaluate.

CONSTANTS = frozenset({LITERAL, STRING, SOME_STRING})
NAMED = frozenset({NAME, ATTRIBUTE, PARAMETER})
REFERRING = frozenset({NAME, ATTRIBUTE, IMPORT, STORE})  # They spell a name that may lead to a definition.
NO_POSITION = -1


class PythonStep(NamedTuple):
    """One operation of a module, a class or a function, as written.

    Steps refer to earlier ones of their definition by position. Position 0 is "not known" as a value, and "always" as
    a branch. A local variable makes no step: it stands for that of its value.
    """

    kind: int
    text: str = ""
    operands: tuple[int, ...] = ()  # The steps that it works on.
    place: int = 0
    branch: int = 0  # The step of the branch that it stands in.
    member: str = ""  # Of an IMPORT: the name, or `*`, that it takes from the module.
    definition: int = NO_POSITION  # Of DEFINED and OUTER: a position among the file's definitions.
    position: int = NO_POSITION  # Of ELEMENT, OUTER and a lambda.

    @property
    def name(self) -> str:
        """The last name by which the code calls this value, if any. The string `"environ"` has none."""
        return self.text if self.kind in NAMED else ""

    @property
    def is_self(self) -> bool:
        return self.kind == PARAMETER and self.text == "self"


NO_STEP = PythonStep(UNKNOWN)


class NameBinding(NamedTuple):
    """`name = value` in any of Python's spellings: assignment, import, def, class or setattr."""

    scope: int
    name: str  # Dotted when it patches another object; `*` for a star import; empty for a bare call.
    value: int  # Its step in that scope.
    line: int
    constant: int | None = None  # The definition that the name means when `value` leads nowhere.
    fallback: bool = False  # In an `else` or `except`, so an earlier binding that resolves wins.


@dataclass(slots=True)
class Definition:
    kind: str  # module, class, function, method, property, attribute or constant.
    name: str
    qualified_name: str  # Within the module.
    parent: int
    line: int
    end_line: int
    signature: str | None = None
    doc: str | None = None
    bases: tuple[int, ...] = ()  # Their steps, in the scope around it.
    exports: tuple[str, ...] = ()  # The names in @tf_export, the preferred one first.
    v1_exports: tuple[str, ...] = ()
    deprecated_exports: tuple[str, ...] = ()
    deprecation: str | None = None
    op: str | None = None  # Set for a generated wrapper.
    returns: int = 0  # The step of what it last returns by name, for telling what a factory makes.
    copies_metadata: bool = False  # Uses functools.wraps or its kin, so it is a decorator.
    column: int = 1
    parameters: tuple[int, ...] = ()  # Their steps.
    result: int = 0  # The step of the annotation after `->`.
    _packed: bytes = b""  # The steps, as they come off the shelf. So they take a tenth of the memory.
    _steps: list[PythonStep] | None = None

    @property
    def steps(self) -> list[PythonStep]:
        """Empty if it has no body, as a constant has none."""
        if self._steps is None:
            self._steps = self.steps_uncached()
        return self._steps

    @steps.setter
    def steps(self, steps: list[PythonStep]) -> None:
        self._steps = steps

    @property
    def is_function(self) -> bool:
        """Of a definition that has a body: whether that is a function's, and not a module's or a class's."""
        return self.kind not in ("module", "class")

    @property
    def has_steps(self) -> bool:
        return bool(self._packed or self._steps)

    def steps_uncached(self) -> list[PythonStep]:
        """Returns the steps. If they have to be unpacked, the result is not cached."""
        if self._steps is not None:
            return self._steps
        return records_of(PythonStep, marshal.loads(self._packed)) if self._packed else []

    def keep_only_packed(self) -> None:
        if self._packed:
            self._steps = None

    def add_step(self, step: PythonStep) -> int:
        self.steps += [step] if self.steps else [NO_STEP, step]
        return len(self.steps) - 1

    def __reduce__(self) -> tuple[object, ...]:
        packed = marshal.dumps(tuple(zip(*self.steps, strict=True)), 4) if self.steps else b""
        return Definition, (*_PLAIN_FIELDS(self), packed)


_PLAIN_FIELDS = attrgetter(*(one.name for one in fields(Definition) if not one.name.startswith("_")))


class Store(NamedTuple):
    """`self.name = ...` in a method."""

    attribute: int  # The definition that the first such statement of the class made.
    method: int
    step: int


class PythonGradient(NamedTuple):
    op: str
    scope: int
    function: int | None  # Its step in that scope. None when the op is declared not differentiable.
    line: int


@dataclass(slots=True)
class PythonFacts:
    definitions: list[Definition] = field(default_factory=list)
    bindings: list[NameBinding] = field(default_factory=Records)
    stores: list[Store] = field(default_factory=Records)
    assigned: dict[str, list[int]] = field(default_factory=dict)  # The module's steps for each of its variables.
    bound: dict[int, set[str]] = field(default_factory=dict)  # In the user's code: by scope, all but its imports.
    checks: list[ErrorSite] = field(default_factory=Records)
    log_lines: list[ErrorSite] = field(default_factory=Records)
    settings: list[Setting] = field(default_factory=list)
    gradients: list[PythonGradient] = field(default_factory=list)
    renames: dict[str, str] = field(default_factory=dict)
    listed_names: dict[str, list[str]] = field(default_factory=dict)  # __all__ and its kin.
    argument_renames: dict[str, dict[str, str | None]] = field(default_factory=dict)  # By function; None if dropped.
    problem: str | None = None
    first_error: int = 0  # The place of a syntax error.
