"""The answer to `query`, and the records that other answers share. Field names are the keys of `--json`."""

from dataclasses import dataclass, field


class _Record:
    """Generating these methods and a docstring for each class would take a tenth of a whole query's time."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)


@dataclass(repr=False, eq=False)
class Location(_Record):
    """A line of an indexed file."""

    path: str  # Relative to its root, as in SQL.
    line: int
    full_path: str

    def __str__(self) -> str:
        return f"{self.full_path}:{self.line}"


@dataclass(repr=False, eq=False)
class Symbol(_Record):
    """A definition in either language, an op or a file."""

    name: str  # The public name if it was reached by one, else the qualified name.
    kind: str
    language: str
    location: Location | None
    signature: str | None = None
    summary: str | None = None
    qualified_name: str | None = None
    aliases: list[str] = field(default_factory=list)
    deprecation: str | None = None  # The notice; empty if it gives no advice.
    declaration: bool = False  # A C++ function whose body is elsewhere.


@dataclass(repr=False, eq=False)
class Parameter(_Record):
    """An op's input, output or attr."""

    name: str
    type: str
    description: str | None
    default: str | None = None
    allowed: list[str] | None = None


@dataclass(repr=False, eq=False)
class KernelGroup(_Record):
    """The kernels of one op on one device that share their code."""

    device: str  # XLA stands for XLA_CPU_JIT and XLA_GPU_JIT.
    class_name: str | None  # With `T`, `U`... where the kernels' classes differ.
    dtypes: list[str] | None  # Of the op's main type attr; None for any that the op allows.
    constraints: dict[str, list[str]]  # On its other attrs.
    registered: list[Location]  # One for each registering file.
    method: Symbol | None
    logic: Symbol | None
    functor: Symbol | None
    cuda: Location | None
    label: str | None
    guard: str | None
    in_runtime: bool | None


@dataclass(repr=False, eq=False)
class Gradient(_Record):
    """One gradient registration of an op."""

    language: str
    function: str | None  # None if the op is declared not differentiable.
    location: Location | None
    ops: list[str]


@dataclass(repr=False, eq=False)
class Check(_Record):
    """One thing that an op requires."""

    stage: str
    condition: str | None
    message: str | None
    location: Location | None


@dataclass(repr=False, eq=False)
class Op(_Record):
    """An op with its Python names, kernels and gradients."""

    name: str
    summary: str | None
    category: str | None
    in_runtime: bool | None
    deprecation: str | None
    location: Location | None
    inputs: list[Parameter]
    outputs: list[Parameter]
    attrs: list[Parameter]
    python: list[Symbol] = field(default_factory=list)
    kernels: list[KernelGroup] = field(default_factory=list)
    absent: dict[str, str] = field(default_factory=dict)  # For each device with no kernel, what that means.
    unimplemented: list[str] = field(default_factory=list)  # Allowed dtypes with no CPU or GPU kernel.
    disallowed: list[str] = field(default_factory=list)  # Dtypes with a kernel that the op rejects.
    gradients: list[Gradient] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)  # Filled by `all=True`.


@dataclass(repr=False, eq=False)
class OpRun(_Record):
    """An op that a function may run."""

    op: str
    inferred: bool
    via: list[str]  # The call path. Given for the first op, and for all with `all=True`.


@dataclass(repr=False, eq=False)
class Support(_Record):
    """Whether something runs on a device with a dtype."""

    device: str | None
    dtype: str | None
    supported: bool | None  # None if this index cannot tell.
    reason: str
    alternatives: list[str]


@dataclass(repr=False, eq=False)
class Answer(_Record):
    """The chain from one name. If the name means nothing, only the notes and suggestions are filled."""

    query: str
    found: bool
    version: str | None
    notes: list[str] = field(default_factory=list)  # How the name was read: a rename, another letter case.
    definition: Symbol | None = None
    ops_run: list[OpRun] = field(default_factory=list)  # The one that does the work first.
    related_ops: dict[str, list[str]] = field(default_factory=dict)  # `implements`, `declares`, `gradient of`...
    related_files: list[Location] = field(default_factory=list)
    op: Op | None = None
    support: Support | None = None
    alternatives: list[Symbol] = field(default_factory=list)  # Other things of that name.
    suggestions: list[Symbol] = field(default_factory=list)  # Guesses.
    missing: list[str] = field(default_factory=list)  # What the index lacks, and how to add it.
    warnings: list[str] = field(default_factory=list)
