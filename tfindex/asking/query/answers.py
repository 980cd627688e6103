"""The answer to `query`, and the records that other answers share. Field names are the keys of `--json`."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tfindex.common.grades import Grade
from tfindex.common.gradients import Registry


class Readable:
    """An answer that IPython and Jupyter show as the terminal does."""

    worded_by: Callable[[object], str] = repr  # The package's `__init__` sets it, since only a face can word one.

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """Not `_repr_pretty_`: IPython prefers the `__repr__` that a dataclass gets to an inherited one."""
        return {"text/plain": Readable.worded_by(self)}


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
class RepositoryFile(_Record):
    """A file that the atlas names, with no line. It can be read in TensorFlow's repository."""

    path: str
    url: str  # At the installed release's tag.
    certainty: Grade  # `known` for the atlas's own release, else `likely`.
    line: int | None = None  # Only where the user or a log gave one.
    full_path: str | None = None  # Only of a header that is on this machine.

    def __str__(self) -> str:
        return self.full_path or self.url


Place = Location | RepositoryFile


@dataclass(repr=False, eq=False)
class Symbol(_Record):
    """A definition in either language, an op or a file."""

    name: str  # The public name if it was reached by one, else the qualified name.
    kind: str
    language: str
    location: Place | None
    signature: str | None = None
    summary: str | None = None
    qualified_name: str | None = None
    aliases: list[str] = field(default_factory=list)
    deprecation: str | None = None  # The notice; empty if it gives no advice.
    declaration: bool = False  # A function whose body is elsewhere.
    end_line: int | None = None
    column: int | None = None  # Of its name, from 1.
    key: str | None = None  # As in SQL.
    unusable: str | None = None  # The error that any call of it raises.


@dataclass(repr=False, eq=False)
class Parameter(_Record):
    """An op's input, output or attr."""

    name: str
    type: str
    description: str | None
    default: str | None = None
    allowed: list[str] | None = None


@dataclass(repr=False, eq=False)
class Library(_Record):
    """Where a kernel's arithmetic ends. It is read from the code, and so only likely."""

    name: str  # As in SQL's `kernel_libraries`.
    location: Place | None
    certainty: Grade = field(kw_only=True)


@dataclass(repr=False, eq=False)
class Determinism(_Record):
    """What `enable_op_determinism` does to an op on one device. It is read from the code, and so only likely."""

    op: str
    device: str
    effect: str  # `refuses`, or `changes` (its path).
    condition: str | None
    message: str | None
    location: Place | None
    avoided_by: str | None = None  # A Python function that then does not run the op.
    certainty: Grade = field(kw_only=True)


@dataclass(repr=False, eq=False)
class Rewrite(_Record):
    """A rule that makes other ops of some. It is read from the code, and so only likely."""

    rewriter: str  # As in SQL's `op_rewrites`.
    ops: list[str]  # For a fusion, all that may take part.
    becomes: list[str]  # For Lite, the builtins; none if the op is dropped.
    condition: str | None
    location: Place | None
    needs_onednn: bool = False
    certainty: Grade = field(kw_only=True)

    @property
    def is_fusion(self) -> bool:
        return len(self.ops) > 1 or self.rewriter == "remapper"


@dataclass(repr=False, eq=False)
class KernelGroup(_Record):
    """The kernels of one op on one device that share their code."""

    device: str  # XLA stands for XLA_CPU_JIT and XLA_GPU_JIT.
    class_name: str | None  # With `T`, `U`... where the kernels' classes differ.
    dtypes: list[str] | None  # Of the op's main type attr; None for any that the op allows.
    constraints: dict[str, list[str]]  # On its other attrs.
    registered: list[Place]  # One for each registering file.
    method: Symbol | None
    logic: Symbol | None
    functor: Symbol | None
    cuda: Place | None
    label: str | None
    guard: str | None
    in_runtime: bool | None
    on_host: bool = False  # It keeps every input and output in host memory, and so computes on the CPU.
    libraries: list[Library] = field(default_factory=list)  # Shapes and flags choose among them.
    runs_as: str | None = None  # The oneDNN op that has this kernel, and takes the place of the op that was asked for.
    runs_here: bool = True  # False if it takes another setting of oneDNN, or what `condition` says.
    condition: str | None = None  # What that replacement needs besides oneDNN.
    rule: Place | None = None  # Of that replacement.
    certainty: Grade = field(kw_only=True)  # `likely` for a replacement that this installation was not seen to make.
    replaced_for: list[str] = field(default_factory=list)  # The dtypes for which a oneDNN kernel runs here instead.


@dataclass(repr=False, eq=False)
class Gradient(_Record):
    """One gradient registration of an op."""

    language: str
    function: str | None  # None if the op is declared not differentiable.
    location: Location | None
    ops: list[str]
    registry: Registry | None  # None in an index that is too old to tell.
    gives_none: bool = False  # The function returns None for every input, so no gradient flows.


@dataclass(repr=False, eq=False)
class Check(_Record):
    """One thing that an op requires."""

    stage: str
    condition: str | None
    message: str | None
    location: Location | None
    only_when: str | None = None


@dataclass(repr=False, eq=False)
class Op(_Record):
    """An op with its Python names, kernels and gradients."""

    name: str
    summary: str | None
    category: str | None
    in_runtime: bool | None
    deprecation: str | None
    location: Place | None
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
    flex: bool | None = None  # Whether it is on the allow-list of Lite's Flex delegate.
    determinism: list[Determinism] = field(default_factory=list)  # Having none does not prove it deterministic.
    fusions: list[Rewrite] = field(default_factory=list)  # Each one's `ops` begin with this op.
    made_from: list[Rewrite] = field(default_factory=list)
    lite: list[Rewrite] | None = None  # Empty if no pattern converts it. None if those are not indexed.
    onednn: bool | None = None  # Whether it is on here. None where that makes no difference to this op's kernel.
    unplaced: str | None = None  # Why it has no location.


@dataclass(repr=False, eq=False)
class OpRun(_Record):
    """An op that a function may run."""

    op: str
    inferred: bool
    via: list[str]  # The call path. Given for the first op, and for all with `all=True`.
    usual: bool = True  # False if only other arguments lead to it. Those are given with `all=True`.
    observed: bool = False  # A run of this layer, loss, optimizer or activation showed it.


@dataclass(repr=False, eq=False)
class Work(_Record):
    """A call in which a composite's work is done."""

    name: str  # One that `query` takes.
    location: Place | None
    depth: int  # In the tree of calls, from 0.
    ops: list[str]
    compiled: Symbol | None = None  # For a binding: the C++ function behind it.


@dataclass(repr=False, eq=False)
class Family(_Record):
    """How a class or a method stands to others."""

    members: list[Symbol]
    bases: list[Symbol]  # The nearest first. For a method, those that it overrides.
    derived: list[Symbol]  # Its subclasses or its overrides, at any depth.


@dataclass(repr=False, eq=False)
class LiteOp(_Record):
    """An op of TensorFlow Lite."""

    name: str
    code: int | None  # None for a custom op.
    min_version: int | None
    max_version: int | None
    registered: Place | None
    registration: Symbol | None
    prepare: Symbol | None
    eval: Symbol | None
    dtypes: list[str] = field(default_factory=list)  # Of its data. Empty where it takes any, or that is not known.
    made_from: list[str] = field(default_factory=list)  # The ops that become this one and no other.
    part_of: list[str] = field(default_factory=list)  # The ops that are lowered to it and others.


@dataclass(repr=False, eq=False)
class Support(_Record):
    """Whether something runs on a device with a dtype."""

    device: str | None
    dtype: str | None
    supported: bool | None  # None if this index cannot tell.
    reason: str
    alternatives: list[str]
    certainty: Grade = field(kw_only=True)  # `reason` gives the grounds of a `likely`.
    on_host: bool = False  # It can be placed on the device, but computes on the CPU.


@dataclass(repr=False, eq=False)
class Since(_Record):
    """The release from which a name has been there."""

    package: str  # tensorflow, or keras for what came with a Keras 3.
    release: str


@dataclass(repr=False, eq=False)
class Answer(Readable, _Record):
    """The chain from one name. If the name means nothing, only the notes and suggestions are filled."""

    query: str
    found: bool
    version: str | None
    notes: list[str] = field(default_factory=list)  # How the name was read: a rename, another letter case.
    definition: Symbol | None = None
    ops_run: list[OpRun] = field(default_factory=list)  # The one that does the work first.
    related_files: list[Place] = field(default_factory=list)
    op: Op | None = None
    support: Support | None = None
    alternatives: list[Symbol] = field(default_factory=list)  # Others with this name.
    suggestions: list[Symbol] = field(default_factory=list)  # Guesses.
    missing: list[str] = field(default_factory=list)  # What the index lacks, and how to add it.
    warnings: list[str] = field(default_factory=list)
    successor: str | None = None  # What to write today, for a name that is old.
    relations: dict[str, list[str]] = field(default_factory=dict)  # Ops: `implements`, `gradient_of`...
    other_ops: int = 0  # How many more ops `all=True` would list.
    work: list[Work] = field(default_factory=list)
    declarations: list[Location] = field(default_factory=list)
    overloads: list[Symbol] = field(default_factory=list)
    family: Family | None = None
    runs: Symbol | None = None  # For a binding: the C++ function behind it.
    bound_as: list[Symbol] = field(default_factory=list)  # For a C++ function: the bindings that run it.
    read_in: list[Symbol] = field(default_factory=list)  # For a setting, each at the line that reads it.
    lite_op: LiteOp | None = None
    since: Since | None = None  # Where that is not the beginning.
    example: str | None = None  # The first in its docstring.
    differentiable: bool | None = None  # Of the function. None where that takes more than one op to tell.
    forms: list[Op] = field(default_factory=list)  # The ops that do its work in place of `op`, with other arguments.
    observed_on: str | None = None  # Where the observed ops were seen: `3.16.0 with TensorFlow 2.21.0`.
    taken_by: list[Symbol] = field(default_factory=list)  # For an argument. Each summary is its paragraph there.
    stands_for: list[Symbol] = field(default_factory=list)  # For a string that Keras turns into one of these.
