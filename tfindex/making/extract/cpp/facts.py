"""The records that describe one C++ file."""

from dataclasses import dataclass, field
from enum import Enum
from operator import attrgetter
from typing import NamedTuple

from tfindex.making.extract.facts import ErrorSite, Records, Role, Setting
from tfindex.making.extract.ops import KernelDef, OpDef

# Marks a registration's value that is a named constant, which only the linker can look up.
CONSTANT = "$"

# The kinds of step. The numbers only tell them apart.
UNKNOWN = 0
NAME = 1  # `x`
GLOBAL = 2  # `::x`
QUALIFIED = 3  # `a::x`
DOT = 4  # `a.x`
ARROW = 5  # `a->x`
THIS = 6
TEMPLATE = 7  # `a<b, c>`
PARAMETER = 8  # Of a template.
BUILTIN = 9  # `int`, a literal or a lambda; with no name, a class that is local to a function.
TARGET = 10  # `*a`
ITEM = 11  # `a[i]`
ELEMENT = 12  # The variable of `for (auto x : a)`.
APPLIED = 13  # `a(b)`, where `a` is an object.
CONSTRUCTED = 14  # `A a(b);`
SHAPED = 15  # `const A*`, `&a`, `std::move(a)`. Its name is the shape: `const*`, `*`, `&&`.
COPIED = 16  # The variable of `auto x = a`.
COMBINED = 17  # `c ? a : b`; and `a + b` or `-a`, as an argument. Its name is the sign.
TAGGED = 18  # The `A` of `typedef struct A B`, which can only be a class.

SCOPED = frozenset({NAME, GLOBAL, QUALIFIED})  # Names that are looked up in a scope.
MEMBERS = frozenset({DOT, ARROW})  # Names that are looked up in an object's class.


class CppStep(NamedTuple):
    """One operation of an expression or a type, as written.

    Steps refer to others of their file by position, and position 0 is "not known". Locals and parameters make
    no step: they stand for that of their type.
    """

    kind: int
    name: str = ""
    via: int = 0  # The step that it applies to.
    place: int = 0
    owner: int = -1  # The enclosing symbol's position; -1 at file level.
    role: int = int(Role.USE)
    argument_count: int = 0  # Of a call.
    template_arguments: tuple[int, ...] = ()  # Their steps.
    arguments: tuple[int, ...] = ()  # The steps of a call's arguments, which follow it; or of two operands.


PLACELESS_STEP = attrgetter(*(name for name in CppStep._fields if name != "place"))


ANY_NUMBER = 99  # Of arguments.


class CppSymbol(NamedTuple):
    kind: str  # As in the schema's `symbols.kind`.
    name: str
    scope: str  # `tensorflow::functor`, with no template arguments.
    signature: str | None
    line: int
    end_line: int
    doc: str | None = None
    has_body: bool = True
    bases: tuple[str, ...] = ()  # For an alias, the type that it names.
    parameters: tuple[str, ...] = ()  # Of its template.
    specialization: tuple[str, ...] = ()  # Template arguments written after the class's name.
    inside: int | None = None  # For a method that is written in its class: that class's position.
    templates: tuple[str, ...] = ()  # The templates that a class's fields or a function's body name, as written.
    column: int = 1
    type: int = 0  # The step of what it holds, returns or stands for.
    home: int = 0  # The step of `A` in `void A::Run()`.
    base_steps: tuple[int, ...] = ()
    arity: tuple[int, int] = (0, 0)  # The fewest and the most arguments.
    parameter_types: str = ""  # The last word of each, as written.
    parameter_steps: tuple[int, ...] = ()  # Of their types.
    virtual: bool = False
    is_const: bool = False  # A method that leaves its object as it is.
    is_template: bool = False  # It follows `template <...>`.
    is_dead: bool = False  # It stands in an `#if` branch that the Linux wheel leaves out.
    converts: bool = False  # A class with an operator that turns it into another type.

    @property
    def is_variadic(self) -> bool:
        return self.arity[1] == ANY_NUMBER

    @property
    def is_specialised(self) -> bool:
        """`template <> void F<float>(...)`, which is a body of `F` and no overload."""
        return self.is_template and not self.parameters

    @property
    def is_conditional(self) -> bool:
        """A template that `enable_if` may switch off."""
        return "" in self.parameters or "enable_if" in (self.signature or "")

    @property
    def is_static(self) -> bool:
        return self._starts_with("static")

    @property
    def is_explicit(self) -> bool:
        return self._starts_with("explicit")

    @property
    def is_mutable(self) -> bool:
        return self._starts_with("mutable")

    @property
    def is_scoped_enum(self) -> bool:
        return (self.signature or "").startswith(("enum class", "enum struct"))

    def _starts_with(self, keyword: str) -> bool:
        return keyword in (self.signature or "").split(maxsplit=3)[:3]


PLACELESS_SYMBOL = attrgetter(
    *(f for f in CppSymbol._fields if f not in ("line", "end_line", "column", "doc", "templates"))
)


class PybindDef(NamedTuple):
    """One `.def(...)` of pybind11."""

    module: str | None  # The last part of its name; None if another file declares the module.
    name: str  # Within the module: `Class.method`.
    symbol: int  # The position of the symbol that holds its glue code.


class LiteRegistration(NamedTuple):
    """`AddBuiltin(...)` or `AddCustom(...)`."""

    name: str
    builtin: bool
    versions: tuple[int, int]
    line: int
    function: tuple[int, int]  # The places between which `Register_X` is named.


class LiteKernel(NamedTuple):
    """`TfLiteRegistration r = {init, free, prepare, eval}`, with the places between which the last two stand."""

    line: int
    prepare: tuple[int, int]
    evaluate: tuple[int, int]


class LitePattern(NamedTuple):
    """One rule of the Lite converter. Its ops have MLIR's names: `TF_GatherNd`, `TFL_GatherNd`."""

    matched: str
    makes: tuple[str, ...]
    condition: str | None
    line: int
    under: tuple[str, ...] = ()  # The ops that must stand before the matched one.


class TableGen(NamedTuple):
    """What one of the converter's `.td` files says."""

    patterns: list[LitePattern]
    dtypes: dict[str, list[str]]  # By builtin op: `TFL_Rsqrt`.


class GraphRule(NamedTuple):
    """One rule by which TensorFlow replaces an op, or fuses several."""

    rewriter: str  # As in `op_rewrites`.
    line: int
    ops: tuple[str, ...]
    becomes: tuple[str, ...]  # Empty where it is the op's oneDNN twin, whose name is not spelt out.
    condition: str | None
    needs_onednn: bool = True


class MarkKind(Enum):
    LIBRARY = "library"
    DETERMINISM = "determinism"
    LITE_TYPE = "Lite type"


class KernelCodeMark(NamedTuple):
    """A line of a function that tells something about each kernel that reaches it."""

    kind: MarkKind
    name: str  # The library, the dtype, or `GPU` where only that device asks about determinism.
    owner: int  # The function's position.
    line: int
    only_moves_data: bool = False  # The call copies or rearranges data, and computes nothing.


class Directive(NamedTuple):
    """What the preprocessor acts on. `call` is a macro call outside any function."""

    kind: str  # include, define, undef, if, elif, else, endif or call.
    line: int
    text: str = ""  # The included path, the macro's body, the condition or the call.
    name: str = ""
    parameters: tuple[str, ...] | None = None


class Branch(NamedTuple):
    """Of an `#if`."""

    lines: range
    is_compiled: bool | None  # Into the Linux wheel. None if the file alone does not tell.


class CppGradient(NamedTuple):
    op: str
    function: str | None
    line: int
    registry: str


class MacroClass(NamedTuple):
    """A class that a macro call defines. `path` and `line` lead into the macro's definition."""

    name: str
    bases: tuple[str, ...]
    path: str
    line: int
    end_line: int
    methods: tuple[tuple[str, int], ...]


@dataclass(slots=True)
class Registrations:
    ops: list[OpDef] = field(default_factory=list)
    kernels: list[KernelDef] = field(default_factory=Records)
    gradients: list[CppGradient] = field(default_factory=list)
    classes: list[MacroClass] = field(default_factory=list)
    problem: str | None = None


@dataclass(slots=True)
class CppFacts:
    symbols: list[CppSymbol] = field(default_factory=Records)
    steps: list[CppStep] = field(default_factory=Records)  # Of the declarations. Those of the bodies are kept apart.
    used_namespaces: list[int] = field(default_factory=list)  # The steps of `using namespace`.
    announced: list[str] = field(default_factory=list)  # The qualified name in each `class A;`.
    branches: list[Branch] = field(default_factory=list)
    dead_lines: frozenset[int] = frozenset()  # Those of the branches that are surely not compiled.
    checks: list[ErrorSite] = field(default_factory=Records)
    log_lines: list[ErrorSite] = field(default_factory=Records)
    settings: list[Setting] = field(default_factory=list)
    bindings: list[PybindDef] = field(default_factory=list)
    lite_registrations: list[LiteRegistration] = field(default_factory=list)
    lite_kernels: list[LiteKernel] = field(default_factory=list)
    lite_patterns: list[LitePattern] = field(default_factory=list)
    graph_rules: list[GraphRule] = field(default_factory=list)
    marks: list[KernelCodeMark] = field(default_factory=list)
    flex_ops: list[str] = field(default_factory=list)
    constants: dict[str, tuple[str, ...]] = field(default_factory=dict)  # A string, or a list of dtypes.
    gpu_mentions: dict[str, int] = field(default_factory=dict)  # In a CUDA file: functor -> line.
    c_api: Registrations = field(default_factory=Registrations)
    problem: str | None = None

    def interface(self) -> list[object]:
        """All that the references of other files can depend on: the declarations, wherever they stand."""
        order = sorted(range(len(self.symbols)), key=lambda position: self.symbols[position].line)
        steps = list(map(PLACELESS_STEP, self.steps))
        return [list(map(PLACELESS_SYMBOL, self.symbols)), order, steps, self.used_namespaces, self.announced]
